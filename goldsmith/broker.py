"""The embedded broker: a Kombu transport that keeps its messages in an SQLite file.

Kombu's own, through SQLAlchemy, keeps every delivered message and takes the write lock at every
poll. It also costs each process 20 MB, and its first job a third of a second. The tables are its.
"""

import sqlite3
from functools import cached_property
from queue import Empty
from typing import Any
from urllib.parse import unquote

from kombu.transport import virtual
from kombu.utils import json

_TABLES = """
    CREATE TABLE IF NOT EXISTS kombu_queue (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE);
    CREATE TABLE IF NOT EXISTS kombu_message (
        id INTEGER PRIMARY KEY AUTOINCREMENT, queue_id INTEGER, payload TEXT, version SMALLINT
    );
"""
_QUEUE = "(SELECT id FROM kombu_queue WHERE name = ?)"
_WAITING = f"FROM kombu_message WHERE queue_id = {_QUEUE}"


class Channel(virtual.Channel):
    @cached_property
    def _database(self) -> sqlite3.Connection:
        """Each statement is a transaction. Kombu passes a channel from thread to thread."""
        path = unquote(self.connection.client.hostname.removeprefix("sqlite:///"))
        database = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        database.executescript(_TABLES)
        return database

    def _rows(self, sql: str, *values: Any) -> list[Any]:
        return self._database.execute(sql, values).fetchall()

    def _new_queue(self, queue: str, **options: Any) -> None:
        if self._rows(f"SELECT {_QUEUE}", queue) == [(None,)]:
            self._rows("INSERT OR IGNORE INTO kombu_queue (name) VALUES (?)", queue)

    def _put(self, queue: str, message: dict[str, Any], **options: Any) -> None:
        self._new_queue(queue)
        add = f"INSERT INTO kombu_message (queue_id, payload, version) VALUES ({_QUEUE}, ?, 1)"
        self._rows(add, queue, json.dumps(message))

    def _get(self, queue: str, timeout: Any = None) -> dict[str, Any]:
        while oldest := self._rows(f"SELECT id, payload {_WAITING} ORDER BY id LIMIT 1", queue):
            ((key, payload),) = oldest
            # Of several workers that see a message, the one that deletes it has it.
            if self._rows("DELETE FROM kombu_message WHERE id = ? RETURNING id", key):
                return json.loads(payload)
        raise Empty

    def _size(self, queue: str) -> int:
        return int(self._rows(f"SELECT count(*) {_WAITING}", queue)[0][0])

    def _purge(self, queue: str) -> int:
        return len(self._rows(f"DELETE {_WAITING} RETURNING id", queue))

    def close(self) -> None:
        try:
            super().close()  # this puts back the messages that were taken and not acknowledged
        finally:
            if database := vars(self).pop("_database", None):
                database.close()


class Transport(virtual.Transport):
    Channel = Channel
    driver_type, driver_name = "sql", "sqlite3"
    can_parse_url = True
    connection_errors = (sqlite3.OperationalError,)
    polling_interval = 0.025
