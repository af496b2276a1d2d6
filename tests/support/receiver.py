"""A receiver of webhooks on loopback, which checks each message with the standard's library."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import standardwebhooks

NOWHERE = "https://hooks.invalid/goldsmith"  # for webhooks that no test sends to


@dataclass
class Message:
    path: str
    headers: dict
    body: bytes
    port: int  # the sender's, which tells one connection from another

    @property
    def id(self):
        return self.headers["webhook-id"]

    @property
    def type(self):
        return json.loads(self.body)["type"]

    def verified(self, secret):
        return standardwebhooks.Webhook(secret).verify(self.body, self.headers)


def reply(status, **headers):
    def answer(handler):
        handler.send_response(status)
        for name, value in ({"content_length": 2} | headers).items():
            handler.send_header(name.replace("_", "-"), str(value))
        handler.end_headers()
        handler.wfile.write(b"ok")

    return answer


def hang(handler):
    handler.server.receiver.released.wait()
    handler.close_connection = True


def endless(head, piece, pause=0.0):
    """Sends `head`, and then `piece` for as long as the sender listens."""

    def answer(handler):
        handler.close_connection = True
        with suppress(OSError):
            handler.wfile.write(head)
            while not handler.server.receiver.released.wait(pause):
                handler.wfile.write(piece)

    return answer


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        receiver = self.server.receiver
        body = self.rfile.read(int(self.headers["content-length"]))
        headers = {name.lower(): value for name, value in self.headers.items()}
        receiver.messages.append(Message(self.path, headers, body, self.client_address[1]))
        receiver.answer(self)

    def log_message(self, *words):
        pass


class Receiver:
    """Use as `with Receiver() as receiver:`. `answer` takes the request's handler."""

    def __init__(self, answer=None, tls=None):
        self.answer, self.messages, self.released = answer or reply(200), [], threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.receiver = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"
        self.address = f"{self.origin}/hook?token=in-the-address"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.released.set()
        self._server.shutdown()
        self._server.server_close()
