"""Keeps uploads and imports from taking the last of the disk, and gives back what one took.

On a full disk no answer can be saved, and even deleting rows fails, as SQLite first writes a log.
"""

import errno
import os
import shutil
import sqlite3
import time
from contextlib import suppress
from pathlib import Path

from django.db import OperationalError, connection

RESERVE_BYTES = 128 * 1024**2  # or a quarter of a smaller disk
_INCREMENTAL = 2
_PAGES_AT_ONCE = 1000  # each step is a transaction, for which annotators wait
_PAUSE_SECONDS = 0.05  # between steps, so that they get their turn


def require_room_for_file(folder: Path, size: int) -> None:
    if _spare(folder) < size:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def require_room_for_rows() -> None:
    """Fails as a full disk would, but while others can still save. PostgreSQL's disk is unknown."""
    if connection.vendor == "sqlite":
        spare = _spare(_database_folder())
        if spare < 0 and spare + _pragma("freelist_count") * _pragma("page_size") < 0:
            full = sqlite3.OperationalError("the disk is nearly full")
            full.sqlite_errorcode = sqlite3.SQLITE_FULL
            raise OperationalError(*full.args) from full


def has_room_for_long_log() -> bool:
    """On a small disk, a long log and its copy in the database would use up the reserve."""
    return _spare(_database_folder()) > RESERVE_BYTES


def prepare_database() -> None:
    """SQLite keeps the pages of deleted rows, unless its file is laid out to give them back.

    Changing the layout copies the file twice, so that waits for a start that has the room.
    """
    if connection.vendor == "sqlite" and _pragma("auto_vacuum") != _INCREMENTAL:
        used = (_pragma("page_count") - _pragma("freelist_count")) * _pragma("page_size")
        if _spare(_database_folder()) > 3 * used:
            with suppress(OperationalError):  # the temporary folder may lack the room
                _pragma(f"auto_vacuum = {_INCREMENTAL}")
                _run("VACUUM")
                empty_log()


def give_back() -> None:
    """Shrink the database's file by the pages that deleted rows have left. Not in a transaction."""
    if connection.vendor != "sqlite":
        return  # PostgreSQL's autovacuum does this
    if _pragma("auto_vacuum") == _INCREMENTAL:
        for _ in range(0, _pragma("freelist_count"), _PAGES_AT_ONCE):
            _run(f"PRAGMA incremental_vacuum({_PAGES_AT_ONCE})")
            time.sleep(_PAUSE_SECONDS)
    empty_log()


def empty_log() -> None:
    """Move SQLite's log into the database, and free its space. Writers wait for this."""
    if connection.vendor == "sqlite":
        patience = _pragma("busy_timeout")
        _pragma("busy_timeout = 1000")  # a backup may be reading, and that for minutes
        try:
            _pragma("wal_checkpoint(TRUNCATE)")
        finally:
            _pragma(f"busy_timeout = {patience}")


def _spare(folder: Path) -> int:
    """The free bytes beyond the reserve. The folder need not exist yet."""
    usage = shutil.disk_usage(next(each for each in (folder, *folder.parents) if each.exists()))
    return usage.free - min(RESERVE_BYTES, usage.total // 4)


def _database_folder() -> Path:
    return Path(connection.settings_dict["NAME"]).resolve().parent


def _pragma(words: str) -> int:
    with connection.cursor() as cursor:
        cursor.execute(f"PRAGMA {words}")
        return int((cursor.fetchone() or [0])[0])


def _run(statement: str) -> None:
    """As a script, since `execute` would take only the first step of a vacuum: one page."""
    with connection.wrap_database_errors:
        connection.connection.executescript(statement)
