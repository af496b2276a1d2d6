"""Encrypts stored secrets under the site's secret key, which no backup holds."""

import base64
import json
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac


def encrypt(purpose: str, value: Any) -> str:
    """Each `purpose` has a key of its own, so rewording one makes what is stored unreadable."""
    return _cipher(purpose).encrypt(json.dumps(value).encode()).decode()


def decrypt(purpose: str, token: str) -> Any:
    """None if the site's secret key has changed."""
    try:
        return json.loads(_cipher(purpose).decrypt(token))
    except InvalidToken:
        return None


def _cipher(purpose: str) -> Fernet:
    key = salted_hmac(purpose, "", algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(key))
