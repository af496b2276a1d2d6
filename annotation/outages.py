"""Tells a passing fault of the machine from a fault in our code, and says it in plain words."""

import errno
import sqlite3
from dataclasses import dataclass

from django.db import Error, InterfaceError, OperationalError


@dataclass(frozen=True)
class Outage:
    status: int
    title: str
    message: str


DATABASE_AWAY = Outage(
    503,
    "The database is away",
    "The server cannot reach its database just now. Saved work is safe. Try again in a moment.",
)
DATABASE_BUSY = Outage(
    503, "The database is busy", "The database is too busy just now. Try again in a moment."
)
DATABASE_FULL = Outage(
    507,
    "The disk is full",
    "The database's disk is full. Saved work is safe. Try again once an admin has freed space.",
)
DISK_FULL = Outage(
    507,
    "The disk is full",
    "The server's disk is full. Saved work is safe. Try again once an admin has freed space.",
)
STORAGE_AWAY = Outage(
    503,
    "Files cannot be reached",
    "The server cannot reach its store of files. Try again; if this lasts, its log says why.",
)


class StorageError(OSError):
    """What a storage on another machine raises when it fails."""


_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_SQLITE = {
    sqlite3.SQLITE_FULL: DATABASE_FULL,
    sqlite3.SQLITE_IOERR_WRITE: DATABASE_FULL,  # as it reports a quota
    sqlite3.SQLITE_IOERR_SHMSIZE: DATABASE_FULL,
    sqlite3.SQLITE_BUSY: DATABASE_BUSY,
}
_POSTGRESQL = {  # by the start of the SQLSTATE
    "08": DATABASE_AWAY,
    "57P": DATABASE_AWAY,  # stopping or starting
    "25006": DATABASE_AWAY,  # a standby, during a failover
    "40P01": DATABASE_BUSY,  # a deadlock
    "53300": DATABASE_BUSY,  # too many connections
    "53100": DATABASE_FULL,
}


def behind(error: BaseException | None) -> Outage | None:
    """The outage that led to this error. Cleaning up after one often fails in another way."""
    while error is not None:
        if outage := _named_by(error):
            return outage
        error = error.__context__
    return None


def _named_by(error: BaseException) -> Outage | None:
    if isinstance(error, StorageError):
        return STORAGE_AWAY
    if isinstance(error, OSError):
        # `tempfile` tries to write in each folder that it knows, and hides why it could not.
        full = error.errno in _NO_ROOM or "No usable temporary directory" in str(error)
        return DISK_FULL if full else None
    cause = (error.__cause__ or error) if isinstance(error, Error) else error
    if isinstance(cause, sqlite3.Error):
        return _SQLITE.get(getattr(cause, "sqlite_errorcode", 0))
    if not isinstance(error, Error):
        return None
    if state := getattr(cause, "sqlstate", None):
        return next((each for start, each in _POSTGRESQL.items() if state.startswith(start)), None)
    # With no SQLSTATE, the server never answered.
    return DATABASE_AWAY if isinstance(error, OperationalError | InterfaceError) else None
