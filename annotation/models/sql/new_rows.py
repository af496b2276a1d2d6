"""Inserts many rows with plain SQL, ten times quicker than `bulk_create`."""

import json
from collections.abc import Iterable, Mapping
from functools import partial
from itertools import chain
from typing import Any

from django.db import connection, transaction
from django.db.models import BooleanField, JSONField, Model

from annotation.models.sql.statements import Statement, execute

_MAX_VALUES = 32_766  # in a statement for SQLite
# Rows in one. The driver keeps each statement that it has prepared, so the rest go in small ones.
_MANY_ROWS, _FEW_ROWS = 1000, 50
_ROWS_WORTH_ANALYSING = 100


class NewRows:
    """Rows given column by column, and by keyword the values that all of them have.

    Give every required field, and plain values. Only `insert` needs the database and its lock.
    """

    def __init__(
        self, model: type[Model], columns: Mapping[str, Iterable[Any]], /, **shared: Any
    ) -> None:
        self._table = model._meta.db_table
        self._columns = dict(_column(model, *each) for each in columns.items())
        (self._count,) = {len(values) for values in self._columns.values()}
        self._columns.update(_column(model, n, [v] * self._count) for n, v in shared.items())

    def insert(self) -> None:
        target = f"{self._table} ({', '.join(self._columns)})"
        if self._count == 1:  # as after a key press, so it is worth preparing
            row = [value for (value,) in self._columns.values()]
            execute(Statement(f"INSERT INTO {target} VALUES :row", {"row": row}))
        elif self._count:
            with connection.cursor() as cursor, connection.wrap_database_errors:
                (self._insert_values if _is_sqlite() else self._copy)(cursor, target)

    def _insert_values(self, cursor: Any, target: str) -> None:
        """Many rows in a statement, with each value that all of them share passed only once."""
        selected, shared, varying = [], [], list[list[Any]]()
        for values in self._columns.values():
            if varying and values[0] == values[-1] and values.count(values[0]) == self._count:
                shared.append(values[0])
                selected.append("%s")
            else:
                varying.append(values)
                selected.append(f"column{len(varying)}")
        start = f"INSERT INTO {target} SELECT {', '.join(selected)} FROM (VALUES "
        row = f"({', '.join(['%s'] * len(varying))})"
        done = 0
        while left := self._count - done:
            size = min(_MANY_ROWS, _MAX_VALUES // len(self._columns))
            size = size if left >= size else min(_FEW_ROWS, left)
            firsts = range(done, self._count - size + 1, size)
            parts = ([values[first : first + size] for values in varying] for first in firsts)
            cursor.executemany(
                f"{start}{', '.join([row] * size)})",
                [[*shared, *chain.from_iterable(zip(*part, strict=True))] for part in parts],
            )
            done += size * len(firsts)

    def _copy(self, cursor: Any, target: str) -> None:
        with cursor.copy(f"COPY {target} FROM STDIN") as copy:
            for row in zip(*self._columns.values(), strict=True):
                copy.write_row(row)
        if self._count >= _ROWS_WORTH_ANALYSING:
            transaction.on_commit(partial(_keep_statistics, self._table))


def _column(model: type[Model], name: str, values: Iterable[Any]) -> tuple[str, list[Any]]:
    """A field's column, and its values as the database takes them."""
    field: Any = model._meta.get_field(name)
    if isinstance(field, JSONField):
        values = [None if value is None else json.dumps(value) for value in values]
    elif isinstance(field, BooleanField) and not field.null and _is_sqlite():
        values = map(int, values)  # for a bool, the driver would first look for an adapter
    return f'"{field.column}"', list(values)


def _is_sqlite() -> bool:
    return connection.vendor == "sqlite"


def _keep_statistics(table: str) -> None:
    """Once a table has grown by a quarter. Autovacuum would leave plans wrong for a minute."""
    grown = "pg_relation_size(oid) / current_setting('block_size')::int > 1.25 * relpages + 50"
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT 1 FROM pg_class WHERE oid = %s::regclass AND {grown}", [table])
        if cursor.fetchone():
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {table}")
