"""Finds, filters and excludes items."""

import time
from collections.abc import Sequence
from contextlib import nullcontext
from itertools import accumulate, pairwise
from typing import Any

from django.db import connection, transaction
from django.db.models import F, QuerySet

from annotation.access import Can
from annotation.errors import Invalid, NotFound
from annotation.formats.text.patterns import SlowPattern
from annotation.models import (
    Ambiguity,
    Annotator,
    EventKind,
    Item,
    Project,
)
from annotation.models.items import ItemQuerySet
from annotation.workflow.core import search_index
from annotation.workflow.core.transactions import acting, record
from annotation.workflow.filters import answers, predictions, texts
from annotation.workflow.filters.selection import Check, Conditions
from annotation.workflow.filters.selection import Selection as Selection
from annotation.workflow.gold import settling
from annotation.workflow.overlap import leases

STATUSES = answers.STATUSES
MAX_SECONDS = 20  # for the part of a filter that is tested here, item by item


def select(
    project: Project,
    selection: Selection,
    order: Sequence[Any] = ("pk",),
    enough: int = 0,
    first: Sequence[int] = (),
) -> ItemQuerySet:
    """The items that meet a filter. With `enough`, those after the first so many may be missing.

    `first` has the keys of the project's first items in that order, if the caller can tell them.
    When enough of those meet the filter, the others need no sorting.

    Part of the search is done at once, and a pattern's may take seconds. So call it before taking
    the project's lock.
    """
    conditions = Conditions()
    for part in (answers, predictions, texts):
        part.add(conditions, project, selection)
    items = Item.objects.of(project).filter(*conditions.where).order_by(*order)
    if selection.ids:
        items = items.filter(uid__in=selection.ids)
    try:
        head = items.filter(search_index.among(first)) if first and enough else None
        keys = [] if head is None else _passing(head, conditions.checks, enough)
        if not keys or len(keys) < enough:
            if not conditions.checks:
                return items
            keys = _passing(items, conditions.checks, enough)
    except SlowPattern as error:
        raise Invalid("pattern", str(error)) from None
    except TimeoutError:
        raise Invalid(
            "pattern" if selection.pattern else "words",
            f"This search was stopped after {MAX_SECONDS} seconds. Narrow it with another filter.",
        ) from None
    return Item.objects.of(project).filter(search_index.among(keys)).order_by(*order)


def _passing(items: ItemQuerySet, checks: Sequence[Check], enough: int) -> list[int]:
    keys: list[int] = []
    deadline = time.monotonic() + MAX_SECONDS
    reads = {f"read_{n}": each for n, each in enumerate(r for check in checks for r in check.reads)}
    named = {name: F(each) if isinstance(each, str) else each for name, each in reads.items()}
    ends = list(accumulate((len(check.reads) for check in checks), initial=1))
    tests = [(check.passes, slice(*at)) for check, at in zip(checks, pairwise(ends), strict=True)]
    # On PostgreSQL, a cursor outside a transaction would work out all its rows before the first.
    with transaction.atomic() if connection.vendor == "postgresql" else nullcontext():
        for row in items.annotate(**named).values_list("pk", *named).iterator(500):
            if all(passes(*row[own]) for passes, own in tests):
                keys.append(row[0])
                if len(keys) == enough:
                    break
            if time.monotonic() > deadline:
                raise TimeoutError
    return keys


def with_results(items: QuerySet[Item]) -> QuerySet[Item]:
    return items.prefetch_related("gold", "disputes", "annotations__annotator")


def access_item(project: Project, **lookup: object) -> Item:
    if item := Item.objects.of(project).filter(**lookup).first():
        return item
    raise NotFound("There is no such item in this project.")


def set_excluded(actor: Annotator, uid: str, excluded: bool, reason: str = "") -> Item:
    """An excluded item keeps its answers, but is not served, counted, trained on or released."""
    with acting(actor, Can.MANAGE) as project:
        item = access_item(project, uid=uid)
        if excluded:
            exclude_outright(actor, item, reason)
        else:
            apply_exclusion(actor, item, False, reason)
        return item


def exclude_outright(actor: Annotator, item: Item, reason: str) -> None:
    """Exclude an item from releases too, where one that is excluded as ambiguous still appears."""
    if Ambiguity.objects.filter(item=item).delete()[0] or item.replaced:
        item.excluded = False
    apply_exclusion(actor, item, True, reason)


def apply_exclusion(actor: Annotator, item: Item, excluded: bool, reason: str = "") -> None:
    """Exclude or restore an item. The caller has checked the permission and holds the lock."""
    if item.excluded == excluded:
        return
    item.excluded, item.replaced = excluded, False
    item.save(update_fields=["excluded", "replaced"])
    if not excluded:
        Ambiguity.objects.filter(item=item).delete()
    leases.follow_item(item)
    settling.settle(actor.project, [item.pk])
    happened = EventKind.ITEM_EXCLUDED if excluded else EventKind.ITEM_RESTORED
    record(actor, happened, item, reason=reason)
