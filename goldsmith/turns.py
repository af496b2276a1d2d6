"""Lets a few requests work at a time, and any number wait for their body to arrive.

The web server gives each request a thread, which stands still for as long as its client does. So
threads are many, and what is scarce is a turn: one of a few connections to the database. A request
holds its turn only while it works, so stalled uploads keep nobody else from having one.
"""

import io
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from queue import LifoQueue
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.db import DEFAULT_DB_ALIAS, connections
from django.http import FileResponse

AT_ONCE = 8
_SMALL_BODY_BYTES = 64 * 1024


class TakingTurns:
    """WSGI middleware around Django."""

    def __init__(self, application: WSGIApplication) -> None:
        self._application = application
        # Last in, first out, so that a quiet site opens one connection and not all.
        self._free: LifoQueue[Any] = LifoQueue()
        for _ in range(AT_ONCE):
            self._free.put(_shareable_connection())

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        stated = environ.get("CONTENT_LENGTH") or ""
        length = float(stated) if stated.isdecimal() else 0
        body = environ["wsgi.input"]
        if length > _SMALL_BODY_BYTES:
            # Read only as Django asks for it, so that a refused upload is never stored.
            environ["wsgi.input"] = _SlowBody(body, self)
        elif length:
            environ["wsgi.input"] = io.BytesIO(body.read(int(length)))
        environ["goldsmith.waiting"] = self.waiting  # for a view that waits for another server
        self._take()
        try:
            response: Any = self._application(environ, start_response)
            if not response.streaming:
                with closing(response):
                    return list(response)
            if isinstance(response, FileResponse):
                return response
            # An export reads the database at its client's pace, so it keeps this connection.
            own = connections[DEFAULT_DB_ALIAS]
            connections[DEFAULT_DB_ALIAS] = _shareable_connection()
            return _streamed(response, own)
        finally:
            self._give_back()

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Lets another request have the turn meanwhile, unless a transaction is open."""
        if connections[DEFAULT_DB_ALIAS].in_atomic_block:
            yield
            return
        self._give_back()
        try:
            yield
        finally:
            self._take()

    def _take(self) -> None:
        connections[DEFAULT_DB_ALIAS] = self._free.get()

    def _give_back(self) -> None:
        self._free.put(connections[DEFAULT_DB_ALIAS])
        del connections[DEFAULT_DB_ALIAS]


def _shareable_connection() -> Any:
    """A connection that any thread may use. It connects at its first query."""
    made = connections.create_connection(DEFAULT_DB_ALIAS)
    made.inc_thread_sharing()
    return made


def _streamed(response: Any, own: Any) -> Iterator[bytes]:
    connections[DEFAULT_DB_ALIAS] = own
    with closing(own), closing(response):
        yield from response


class _SlowBody:
    def __init__(self, body: Any, turns: TakingTurns) -> None:
        self._body, self._turns = body, turns

    def read(self, size: int) -> bytes:
        with self._turns.waiting():
            return bytes(self._body.read(size))

    def readline(self, size: int) -> bytes:
        with self._turns.waiting():
            return bytes(self._body.readline(size))
