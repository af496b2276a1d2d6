"""Queries that are compiled once, for the few that run at every key press.

Django takes about ten times as long to build a query as SQLite takes to answer it. These helpers
keep the ORM's wording and its handling of values, and skip the building.
"""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from datetime import datetime
from functools import lru_cache, wraps
from itertools import count, islice
from typing import Any, ParamSpec, TypeVar

from django.core.exceptions import EmptyResultSet
from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import Expression, Field, Model, QuerySet
from django.db.models.base import ModelState
from django.db.models.query import ModelIterable

from annotation.models.statements import Statement, execute

P = ParamSpec("P")
M = TypeVar("M", bound=Model)
Row = TypeVar("Row")

LONGEST_LIST = 8  # each length is a statement of its own, and a long list outweighs the building
MOST_KEPT = 500
# Each value of a call has a number from here on, by which it is found among a query's parameters.
FIRST_SLOT = 4 * 10**18
_SLOT = re.compile(r"\b40{15}\d{3}\b")

_kept: dict[Hashable, "_Query"] = {}


class _Slot(Expression):
    """Passes a slot's number through a field of any type. A list of keys takes them bare."""

    def __init__(self, number: int) -> None:
        super().__init__(output_field=Field())
        self.number = number

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[int]]:
        return "%s", (self.number,)


class _Query:
    """A query set, compiled. Threads share it."""

    def __init__(self, rows: Any) -> None:
        self._compiler = compiler = rows.query.get_compiler(DEFAULT_DB_ALIAS)
        self._sql, self._parameters = compiler.as_sql()
        if connection.vendor == "postgresql":
            self._write_constants_in()
        self._converters = compiler.get_converters([column[0] for column in compiler.select])
        self._make: Callable[[Any], Any] = tuple
        if rows._iterable_class is ModelIterable:
            self._make = _maker(compiler.klass_info, compiler.select, compiler.annotation_col_map)

    def _write_constants_in(self) -> None:
        """A plan that is kept can use a partial index only if it sees the query's constants."""
        whole = self._compiler.connection.ops.compose_sql(self._sql, self._parameters)
        self._parameters = [int(number) for number in _SLOT.findall(whole)]
        self._sql = _SLOT.sub("%s", whole.replace("%", "%%"))

    def run(self, values: Sequence[Any]) -> list[Any]:
        slots = dict(enumerate(values, FIRST_SLOT))
        filled = [slots.get(p, p) if type(p) is int else p for p in self._parameters]
        rows = execute(Statement(self._sql, filled))
        return list(map(self._make, self._compiler.apply_converters(rows, self._converters)))


def _maker(info: dict[str, Any], select: list[Any], extra: dict[str, int]) -> Callable[[Any], Any]:
    """Makes a row's object and those selected with it, as `from_db` does but with no `__init__`."""
    model = info["model"]
    places = {select[n][0].target.attname: n for n in info["select_fields"]} | extra
    key = places[model._meta.pk.attname]
    related = [(each, _maker(each, select, {})) for each in info.get("related_klass_infos", ())]

    def make(row: Sequence[Any]) -> Any:
        if row[key] is None:
            return None
        made = object.__new__(model)
        vars(made).update({name: row[n] for name, n in places.items()}, _state=ModelState())
        made._state.adding, made._state.db = False, DEFAULT_DB_ALIAS
        for relation, make_other in related:
            relation["local_setter"](made, other := make_other(row))
            if other is not None:
                relation["remote_setter"](other, made)
        return made

    return make


def prepared(build: Callable[P, QuerySet[Any, Row]]) -> Callable[P, list[Row]]:
    """Make a function that builds a query set return its rows instead, and quickly.

    Positional arguments are numbers, strings, times, or lists of keys, never None. The function
    may only compare fields with them. Keyword arguments may shape the query, as a limit does.
    The rows are objects, or the tuples of `values_list`.
    """

    @wraps(build)
    def run(*arguments: P.args, **shape: P.kwargs) -> list[Row]:
        lengths = tuple(len(each) if isinstance(each, list) else None for each in arguments)
        if any(length is not None and not 0 < length <= LONGEST_LIST for length in lengths):
            return list(build(*arguments, **shape))
        key = (build, connection.vendor, lengths, *shape.items())
        if not (query := _kept.get(key)):
            if len(_kept) >= MOST_KEPT:
                _kept.clear()
            slots: Any = _slots(lengths)
            try:
                query = _kept[key] = _Query(build(*slots, **shape))
            except EmptyResultSet:  # as with a limit of 0
                return []
        return query.run(list(_flat(arguments)))

    return run


def _slots(lengths: Sequence[int | None]) -> list[_Slot | list[int]]:
    numbers = count(FIRST_SLOT)
    return [_Slot(next(numbers)) if n is None else list(islice(numbers, n)) for n in lengths]


def _flat(arguments: Sequence[Any]) -> Iterator[Any]:
    for argument in arguments:
        for value in argument if isinstance(argument, list) else (argument,):
            is_time = isinstance(value, datetime)
            yield connection.ops.adapt_datetimefield_value(value) if is_time else value


def change(row: Model, *names: str) -> Statement:
    """What `row.save(update_fields=names)` would do, for plain values."""
    sql, fields = _update(type(row), names)
    return Statement(sql, [*_values(row, fields), row.pk])


def count_up(row: Model, name: str) -> None:
    """Add one to a column in the database, whatever `row` holds."""
    sql = f'UPDATE "{row._meta.db_table}" SET "{name}" = "{name}" + 1 WHERE "id" = %s'
    execute(Statement(sql, [row.pk]))


def create(
    row: M,
    along: Sequence[Statement] = (),
    unique: tuple[str, ...] = (),
    anew: tuple[str, ...] = (),
) -> M:
    """Like `row.save()` for a new row with plain values and a counted key.

    The changes `along` go in the same trip. If a row with the same `unique` fields is there
    already, that one gets the fields `anew`.
    """
    sql, fields = _insert(type(row), unique, anew)
    ((row.pk,),) = execute(Statement(sql, _values(row, fields)), along)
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
