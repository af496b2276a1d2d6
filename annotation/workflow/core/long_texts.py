"""Reads items so that long texts cost no more memory or time than they must."""

from collections.abc import Iterator
from typing import Any, TypeVar

from django.db.models import Func, QuerySet
from django.db.models.functions import Length

from annotation.kinds import kind_of
from annotation.models import Project
from annotation.workflow.core import specs
from annotation.workflow.core.transactions import BATCH

Rows = TypeVar("Rows", bound=QuerySet[Any])

BATCH_CHARACTERS = 500_000


def batches(
    rows: QuerySet[Any], size: int = BATCH, text: str | Func = "text"
) -> Iterator[list[int]]:
    """The rows' keys in rising order, at most `size` at a time, and fewer if the texts are long.

    No cursor stays open, so the caller may write between.
    """
    last, lengths = 0, rows.order_by("pk").values_list("pk", Length(text))
    while found := list(lengths.filter(pk__gt=last)[:size]):
        keys: list[int] = []
        characters = 0
        last = found[-1][0]
        for key, length in found:
            if keys and characters + length > BATCH_CHARACTERS:
                yield keys
                keys, characters = [], 0
            keys.append(key)
            characters += length
        yield keys


def for_listing(rows: Rows, project: Project, tokens: str = "tokens") -> Rows:
    """The rows without their items' tokens, unless `Item.shown_passage` will ask for those."""
    needed = any(kind_of(each).counts_tokens for each in specs.questions(project))
    return rows if needed else rows.defer(tokens)
