"""Runs SQL that comes again and again, with as little work around it as can be.

On PostgreSQL, planning a statement and a trip to the server each outlast its work.
"""

import select
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from django.db import DEFAULT_DB_ALIAS, connections

TRUSTED_SECONDS = 1


class Statement(NamedTuple):
    sql: str
    values: Sequence[Any]


def execute(statement: Statement, along: Sequence[Statement] = ()) -> list[Any]:
    """Its rows, if it gives any. Those `along` are updates of other rows, in no order."""
    database: Any = connections[DEFAULT_DB_ALIAS]
    sql, values = statement
    if database.vendor == "sqlite":
        with database.cursor() as cursor:
            for each in (*along, statement):
                cursor.execute(*each)
            return list(cursor.fetchall())
    if along:
        updates = ", ".join(f"step{n} AS ({each.sql})" for n, each in enumerate(along))
        sql = f"WITH {updates} {sql}"
        values = [value for each in (*along, statement) for value in each.values]
    sql, cursor = _cursor_for(sql, database)
    database._prepare_cursor(cursor).execute(sql, values)  # so that tests can count it
    database.worked_at = time.monotonic()
    return list(cursor.fetchall()) if cursor.pgresult.nfields else []


def _cursor_for(sql: str, database: Any) -> tuple[str, Any]:
    """Django's cursor writes the values into the text, so no two of its statements are alike.

    This one sends them apart. It keeps its converters while it is given the very same string.
    """
    if not database.health_check_done and _seems_alive(database):
        database.health_check_done = True
    database.close_if_health_check_failed()
    database.ensure_connection()
    kept: dict[str, tuple[str, Any]] = vars(database.connection).setdefault("kept_cursors", {})
    if sql not in kept:
        if len(kept) >= database.connection.prepared_max:
            kept.clear()
        with database.wrap_database_errors:
            kept[sql] = sql, database.Database.Cursor(database.connection)
    return kept[sql]


def _seems_alive(database: Any) -> bool:
    """It worked a moment ago, and the server has not hung up since. This saves a trip."""
    lately = time.monotonic() - getattr(database, "worked_at", 0) < TRUSTED_SECONDS
    if not lately or database.connection is None or database.connection.closed:
        return False
    news = select.poll()
    news.register(database.connection, select.POLLIN)
    return not news.poll(0)
