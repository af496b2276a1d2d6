"""How the workflow writes: under one lock per project, and never for long."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from django.core.files import locks
from django.db import connection, transaction
from django.db.models import Model, Q, QuerySet
from django.db.models.expressions import RawSQL

from annotation.access import Can, require, require_open
from annotation.announcements import HAS_WEBHOOKS
from annotation.errors import NotFound
from annotation.models import Annotator, Event, EventKind, Item, Project
from annotation.models.sql.new_rows import NewRows
from annotation.models.sql.rows import select
from annotation.models.sql.statements import Statement, for_update

T = TypeVar("T")

# Rows per transaction in long work. Annotators wait for the lock, so this bounds their delay.
BATCH = 1000
PROJECT_LOCKS = 0x676F6C64  # PostgreSQL's advisory locks: any number that no other program uses

_is_shared = ContextVar("is_shared", default=False)


class NeedsExclusiveLock(Exception):
    """The work shares the project's lock, and has come to a step that must hold it alone."""


def require_exclusive_lock() -> None:
    """Call before a step that `sharing` does not allow, so that the work starts again unshared."""
    if _is_shared.get():
        raise NeedsExclusiveLock


@contextmanager
def shared() -> Iterator[None]:
    _is_shared.set(True)
    try:
        yield
    finally:
        _is_shared.set(False)


@contextmanager
def locked(project: Project) -> Iterator[Project]:
    """A transaction in which nobody else writes to this project, which is read afresh.

    On SQLite the transaction itself is the lock. The queue's counts and gold rely on it.
    """
    require_exclusive_lock()
    with in_turn():
        key = {"project": project.pk}
        lock = Statement(f"SELECT pg_advisory_xact_lock({PROJECT_LOCKS}, :project)", key)
        before = [lock] if connection.vendor == "postgresql" else []
        own = f"WHERE id = :project {for_update('project')}"
        found = select(Project, own, key, extra=HAS_WEBHOOKS, before=before)
        if not found or found[0].deleted_at:
            raise NotFound("This project has been deleted.")
        vars(project).update(vars(found[0]))  # with `_state`, go the relations that it had loaded
        yield project


@contextmanager
def in_turn() -> Iterator[None]:
    """A transaction. On SQLite its turn comes through a file lock, which wakes whoever waits.

    SQLite's own waiters sleep for up to 100 ms between tries, so they miss the short gaps between
    a job's batches. Nothing but speed depends on the file lock.
    """
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        with transaction.atomic():
            yield
        return
    with Path(f"{connection.settings_dict['NAME']}-turn").open("ab", buffering=0) as turn:
        locks.lock(turn, locks.LOCK_EX)
        with transaction.atomic():
            transaction.on_commit(turn.close)  # before any other hook talks to the broker
            yield


@contextmanager
def acting(actor: Annotator, action: Can) -> Iterator[Project]:
    require(actor, action)
    with locked(actor.project) as project:
        require_open(project)
        yield project


def record(actor: Annotator, kind: EventKind, item: Item | None = None, /, **fields: Any) -> None:
    """Add to the project's activity. The fields are those that the kind's sentence names."""
    Event.add(kind, fields, project=actor.project, actor=actor, item=item)


def batched(values: Iterable[T], size: int = BATCH) -> Iterator[list[T]]:
    remaining = iter(values)
    while batch := list(islice(remaining, size)):
        yield batch


def bare(values: Sequence[int | str]) -> Any:
    """For an `__in` lookup. Django would convert each value, which outlasts the query itself."""
    return RawSQL(", ".join(["%s"] * len(values)), values) if values else ()


def among_rising(field: str, keys: Sequence[int]) -> Q:
    """Matches these rising keys. Most often they have no gaps, and a range is quicker to read."""
    if keys[-1] - keys[0] + 1 == len(keys):
        return Q((f"{field}__gte", keys[0]), (f"{field}__lte", keys[-1]))
    return Q((f"{field}__in", bare(keys)))


def key_batches(rows: QuerySet[Any], size: int = BATCH) -> Iterator[list[int]]:
    """The rows' keys in rising order. No cursor stays open, so the caller may write between."""
    last = 0
    while keys := keys_after(rows, last, size):
        yield keys
        last = keys[-1]


def keys_after(rows: QuerySet[Any], last: int, most: int) -> list[int]:
    """`rows` must have no lower bound on the key, or SQLite scans from that one every time."""
    return list(rows.filter(pk__gt=last).order_by("pk").values_list("pk", flat=True)[:most])


def insert(model: type[Model], rows: Sequence[dict[str, Any]]) -> None:
    """Insert rows that give every required column: several times quicker than `bulk_create`."""
    if rows:
        NewRows(model, {name: [row[name] for row in rows] for name in rows[0]}).insert()
