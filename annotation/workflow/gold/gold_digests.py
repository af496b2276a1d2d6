"""A digest of a question's gold that can be added up in any order, and in batches."""

import json
from collections.abc import Callable, Iterable
from hashlib import blake2b

from annotation.kinds import Stored

MODULUS = 2**63  # so that it fits a signed 64-bit column
_to_json = json.JSONEncoder(sort_keys=True).encode  # PostgreSQL reorders the keys of an object


def of(rows: Iterable[tuple[int, Stored]]) -> int:
    """The digest of rows that each hold an item's key and its gold."""
    return sum(of_value(value)(key) for key, value in rows) % MODULUS


def of_value(value: Stored) -> Callable[[int], int]:
    """A function that gives the digest of any item with this gold, from the item's key."""
    written = _to_json(value).encode()
    return lambda key: int.from_bytes(blake2b(b"[%d, %b]" % (key, written), digest_size=8).digest())
