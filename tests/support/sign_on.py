"""oidc-provider-mock on loopback, with a client registered, and ways to make it misbehave."""

import html
import re
import threading
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlsplit

import flask
import jwt
import oidc_provider_mock
import pytest
import requests
from werkzeug.serving import make_server

TOKEN, USERINFO, DISCOVERY = "/oauth2/token", "/userinfo", "/.well-known/openid-configuration"


class MockProvider:
    """It is at `localhost`, which for a browser is another site than 127.0.0.1."""

    def __init__(self):
        app = oidc_provider_mock.app(require_client_registration=True, require_nonce=True)
        app.after_request(self._alter)
        self.server = make_server("127.0.0.1", 0, app, threaded=True)
        self.issuer = f"http://localhost:{self.server.server_port}"
        self.faults = {}  # by path: a function of the reply, which may return another
        self.forms = {}  # by path: what was last posted

    def _alter(self, reply):
        self.forms[flask.request.path] = flask.request.form.to_dict()
        if reply.mimetype == "text/html":  # its style sheet would come from the internet
            reply.data = re.sub(rb"<link[^>]*>", b"", reply.data)
        fault = self.faults.get(flask.request.path)
        return (fault and fault(reply)) or reply

    def register(self, redirect_address):
        body = {"redirect_uris": [redirect_address]}
        client = requests.post(f"{self.issuer}/oauth2/clients", json=body).json()
        return {
            "OIDC_ISSUER": self.issuer,
            "OIDC_CLIENT_ID": client["client_id"],
            "OIDC_CLIENT_SECRET": client["client_secret"],
            "OIDC_NAME": "Example University",
        }

    def know(self, subject, **claims):
        requests.put(f"{self.issuer}/users/{subject}", json=claims).raise_for_status()

    def change(self, path, **fields):
        """Alter the JSON at this path. None removes a field."""
        self.faults[path] = lambda reply: flask.jsonify(_changed(reply.json, fields))

    def change_id_token(self, key=None, algorithm="RS256", **claims):
        """Alter the ID token, and sign it again with the provider's key or another."""

        def fault(reply):
            said = jwt.decode(reply.json["id_token"], options={"verify_signature": False})
            own = flask.g.oidc_provider_mock_storage.jwk.get_private_key()
            signer = None if algorithm == "none" else key or own
            token = jwt.encode(_changed(said, claims), signer, algorithm)
            return flask.jsonify(reply.json | {"id_token": token})

        self.faults[TOKEN] = fault

    def authorize(self, leaving, **form):
        """Fill in the provider's form for a page that leaves for it, and return the way back."""
        reply = requests.post(destination(leaving), form, allow_redirects=False)
        assert reply.status_code == 302, reply.text
        return reply.headers["Location"]


def _changed(fields, changes):
    return {name: value for name, value in (fields | changes).items() if value is not None}


def destination(leaving):
    return html.unescape(re.search(r'content="0; url=([^"]+)"', leaving.text)[1])


def asked(leaving):
    return dict(parse_qsl(urlsplit(destination(leaving)).query))


@contextmanager
def running_provider():
    provider = MockProvider()
    thread = threading.Thread(target=provider.server.serve_forever, args=[0.01])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        patch.setenv("no_proxy", "localhost,127.0.0.1")
        thread.start()
        try:
            yield provider
        finally:
            provider.server.shutdown()
            thread.join()
            provider.server.server_close()
