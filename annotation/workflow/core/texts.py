"""The digest by which duplicate texts are found."""

import hashlib
import unicodedata


def digest(text: str) -> int:
    """A 64-bit key that texts share if they differ only in letter case, spacing or composition."""
    plain = unicodedata.normalize("NFC", text).casefold().strip()
    if "  " in plain or not plain.isprintable():  # of all spaces, only the usual one is printable
        plain = " ".join(plain.split())
    return int.from_bytes(hashlib.blake2b(plain.encode(), digest_size=8).digest(), signed=True)
