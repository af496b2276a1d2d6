"""Queries that are compiled once, for the few that run at every key press.

Django takes about ten times as long to build a query as SQLite takes to answer it. These helpers
keep the ORM's wording and its handling of values, and skip the building.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from datetime import datetime
from functools import lru_cache, wraps
from itertools import count, islice
from typing import Any, ParamSpec, TypeVar

from django.core.exceptions import EmptyResultSet
from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import Expression, Field, Model, QuerySet

P = ParamSpec("P")
M = TypeVar("M", bound=Model)
Row = TypeVar("Row")

LONGEST_LIST = 8  # each length is a statement of its own, and a long list outweighs the building
MOST_KEPT = 500
# Each value of a call has a number from here on, by which it is found among a query's parameters.
FIRST_SLOT = 2**62


class _Slot(Expression):
    """Passes a slot's number through a field of any type. A list of keys takes them bare."""

    def __init__(self, number: int) -> None:
        super().__init__(output_field=Field())
        self.number = number

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[int]]:
        return "%s", (self.number,)


class _Statement:
    """A query set whose compiler repeats its first answer. It belongs to one connection."""

    def __init__(self, rows: Any) -> None:
        compiler = rows.query.get_compiler(DEFAULT_DB_ALIAS)
        sql, self._parameters = compiler.as_sql()
        self._rows, self._filled = rows, self._parameters
        converters = compiler.get_converters([column[0] for column in compiler.select])
        compiler.as_sql = lambda: (sql, self._filled)
        compiler.get_converters = lambda columns: converters
        rows.query.get_compiler = lambda *args, **options: compiler

    def run(self, values: Sequence[Any]) -> list[Any]:
        slots = dict(enumerate(values, FIRST_SLOT))
        self._filled = [slots.get(p, p) if type(p) is int else p for p in self._parameters]
        return list(self._rows._iterable_class(self._rows))


def prepared(build: Callable[P, QuerySet[Any, Row]]) -> Callable[P, list[Row]]:
    """Make a function that builds a query set return its rows instead, and quickly.

    Positional arguments are numbers, strings, times, or lists of keys, never None. The function
    may only compare fields with them. Keyword arguments may shape the query, as a limit does.
    """

    @wraps(build)
    def run(*arguments: P.args, **shape: P.kwargs) -> list[Row]:
        lengths = tuple(len(each) if isinstance(each, list) else None for each in arguments)
        if any(length is not None and not 0 < length <= LONGEST_LIST for length in lengths):
            return list(build(*arguments, **shape))
        kept: dict[Hashable, _Statement] = vars(connections[DEFAULT_DB_ALIAS]).setdefault(
            "prepared", {}
        )
        key = (build, lengths, *shape.items())
        if key not in kept:
            if len(kept) >= MOST_KEPT:
                kept.clear()
            slots: Any = _slots(lengths)
            try:
                kept[key] = _Statement(build(*slots, **shape))
            except EmptyResultSet:  # as with a limit of 0
                return []
        return kept[key].run(list(_flat(arguments)))

    return run


def _slots(lengths: Sequence[int | None]) -> list[_Slot | list[int]]:
    numbers = count(FIRST_SLOT)
    return [_Slot(next(numbers)) if n is None else list(islice(numbers, n)) for n in lengths]


def _flat(arguments: Sequence[Any]) -> Iterator[Any]:
    for argument in arguments:
        for value in argument if isinstance(argument, list) else (argument,):
            is_time = isinstance(value, datetime)
            yield connection.ops.adapt_datetimefield_value(value) if is_time else value


def store(row: Model, *names: str) -> None:
    """Like `row.save(update_fields=names)`, for plain values."""
    sql, fields = _update(type(row), names)
    with connection.cursor() as cursor:
        cursor.execute(sql, [*_values(row, fields), row.pk])


def count_up(row: Model, name: str) -> None:
    """Add one to a column in the database, whatever `row` holds."""
    with connection.cursor() as cursor:
        table = row._meta.db_table
        cursor.execute(f'UPDATE "{table}" SET "{name}" = "{name}" + 1 WHERE "id" = %s', [row.pk])


def create(row: M, unique: tuple[str, ...] = (), anew: tuple[str, ...] = ()) -> M:
    """Like `row.save()` for a new row with plain values and a counted key.

    If a row with the same `unique` fields is there already, that one gets the fields `anew`.
    """
    sql, fields = _insert(type(row), unique, anew)
    with connection.cursor() as cursor:
        cursor.execute(sql, _values(row, fields))
        (row.pk,) = cursor.fetchone()
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    return row


def _values(row: Model, fields: Sequence[Any]) -> list[Any]:
    database = connections[DEFAULT_DB_ALIAS]
    return [field.get_db_prep_save(getattr(row, field.attname), database) for field in fields]


@lru_cache
def _update(model: type[Model], names: tuple[str, ...]) -> tuple[str, list[Any]]:
    fields: list[Any] = [model._meta.get_field(name) for name in names]
    changes = ", ".join(f'"{field.column}" = %s' for field in fields)
    return f'UPDATE "{model._meta.db_table}" SET {changes} WHERE "id" = %s', fields


@lru_cache
def _insert(
    model: type[Model], unique: tuple[str, ...], anew: tuple[str, ...]
) -> tuple[str, list[Any]]:
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    columns = {field.name: f'"{field.column}"' for field in fields}
    marks = ", ".join(["%s"] * len(fields))
    sql = f'INSERT INTO "{model._meta.db_table}" ({", ".join(columns.values())}) VALUES ({marks})'
    if unique:
        changes = ", ".join(f"{columns[name]} = EXCLUDED.{columns[name]}" for name in anew)
        sql += (
            f" ON CONFLICT ({', '.join(map(columns.__getitem__, unique))}) DO UPDATE SET {changes}"
        )
    return f'{sql} RETURNING "id"', fields
