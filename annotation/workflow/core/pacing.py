"""Long writes go quickly while nobody is labeling, and step back when someone is.

Some indexes are in random order, as those of digests and ranks are. A transaction then writes a
page of the index for nearly each row, until it has so many rows that they share pages. So large
batches cost less, but annotators would wait longer for the lock.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from itertools import repeat

from django.db import connection
from django.utils import timezone

from annotation import disk_space
from annotation.models import Assignment

QUIET_AFTER = timedelta(minutes=5)
LARGER = 5  # how many usual batches make a large one
_BULK_PRAGMAS = {
    "cache_size": -4000,  # KiB, which hold what a batch changes
    # In memory. In a file, the journal that can undo one statement would be most of what is
    # written, and no recovery needs it.
    "temp_store": 2,
    # Pages in the log. One that several batches change is then copied to the database only once.
    "wal_autocheckpoint": 5000,
}


def labeled_within(period: timedelta) -> bool:
    """Whether an item was handed out that lately. In any project, as SQLite has one lock."""
    latest = Assignment.objects.order_by("-pk").values_list("leased_at", flat=True).first()
    return latest is not None and abs(timezone.now() - latest) < period


def batch_sizes(usual: int) -> Iterator[int]:
    """The size of each next batch. Work that is soon over keeps to the usual one."""
    yield from repeat(usual, LARGER)
    while True:
        yield usual if labeled_within(QUIET_AFTER) else LARGER * usual


@contextmanager
def bulk_writes() -> Iterator[None]:
    """Set up this connection to SQLite for many writes. It then sorts in memory, so sort little."""
    is_tunable = connection.vendor == "sqlite" and not connection.in_atomic_block
    if not (is_tunable and disk_space.has_room_for_long_log()):
        yield
        return
    connection.ensure_connection()
    run = connection.connection.execute
    before = {name: run(f"PRAGMA {name}").fetchone()[0] for name in _BULK_PRAGMAS}
    try:
        for name, value in _BULK_PRAGMAS.items():
            run(f"PRAGMA {name} = {value}")
        yield
    finally:
        for name, value in before.items() if connection.connection else ():  # unless it was lost
            connection.connection.execute(f"PRAGMA {name} = {value}")
