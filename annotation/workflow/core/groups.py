"""Finds clusters of dependent items, which a confidence interval must treat as one unit.

They are the ones that `define/splits.py` keeps in one split: items of one group, and copies of a
text. Each function takes one query, or one for each batch of keys.
"""

from collections.abc import Container, Iterable, Sequence
from typing import Any

from django.db.models import Case, Count, QuerySet, When
from django.db.models.functions import Coalesce

from annotation.models import Item
from annotation.stats.estimation.groups import connect
from annotation.workflow.core.transactions import batched

# The digest by which items count as copies. For a segment it is that of its whole document.
TYING = Coalesce("document_digest", "digest")
Tie = tuple[Any, str, int | None]  # an item's key or id, its group, and its text's digest


def by_key(items: QuerySet[Item]) -> dict[int, int]:
    """Cluster numbers by item key, for those of `items` that share a cluster with another."""
    return _tied(_rows(items, "pk"))


def of_annotated(annotations: QuerySet[Any]) -> dict[int, int]:
    """`by_key` for their items, which may be millions: only those that can be tied are loaded."""
    keys = annotations.values("item")
    items = Item.objects.filter(pk__in=keys, source__finished=True, stands_in_for=None)
    copies = items.values(tying=TYING).alias(n=Count("pk")).filter(n__gt=1).values("tying")
    # Not one query with OR, for which PostgreSQL may search all the copies again for each item.
    grouped = items.exclude(group="")
    copied = items.alias(tying=TYING).filter(group="", tying__in=copies)
    return _tied([*_rows(grouped, "pk"), *_rows(copied, "pk")])


def by_uid(items: QuerySet[Item]) -> dict[str, int]:
    return _tied(_rows(items, "uid"))


def ties_by_uid(items: QuerySet[Item]) -> list[Tie]:
    """What `among` needs, for clustering several subsets of these items with one query."""
    rows = list(_rows(items, "uid"))
    tied = _tied(rows)
    return [row for row in rows if row[0] in tied]


def among(ties: list[Tie], uids: Container[str]) -> dict[str, int]:
    return _tied(row for row in ties if row[0] in uids)


def of_keys(keys: Sequence[int | None]) -> list[int | None]:
    """The cluster number for each key, or None for an item that is in no cluster."""
    batches = (Item.objects.filter(pk__in=some) for some in batched([k for k in keys if k]))
    tied: dict[Any, int] = _tied(row for items in batches for row in _rows(items, "pk"))
    return [tied.get(key) for key in keys]


def _rows(items: QuerySet[Item], name: str) -> Iterable[Tie]:
    # Items without a text all have the same digest, but are not duplicates.
    known = Case(When(text="", then=None), default=TYING)
    return items.order_by().values_list(name, "group", known)


def _tied(rows: Iterable[Tie]) -> dict[Any, int]:
    if not (columns := list(zip(*rows, strict=True))):
        return {}
    names, groups, digests = columns
    found = connect([group or None for group in groups], digests)
    return {name: group for name, group in zip(names, found, strict=True) if group is not None}
