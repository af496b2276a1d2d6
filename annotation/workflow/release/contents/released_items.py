"""Loads a project's items for a release, in batches, with their gold and annotations.

Rows are plain records, since building model objects would take longer than all the rest. JSON is
kept as the database has written it until it is needed, so equal answers can be told by their text.
"""

from collections.abc import Iterator, Sequence
from itertools import starmap
from math import ceil
from typing import Any

import msgspec
from django.db import connection
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast, Concat

from annotation.formats.release.layout import IN_DOCUMENT, Row
from annotation.kinds import Passage
from annotation.models import (
    Ambiguity,
    Annotation,
    Dispute,
    Entry,
    Gold,
    Item,
    Picked,
    Project,
    Redaction,
)
from annotation.workflow.agreement import reports
from annotation.workflow.core import long_texts, specs
from annotation.workflow.core.transactions import among_rising, batched, locked

# These two bound a batch's memory, and how long it keeps annotators waiting for the lock.
READ_BATCH = 2000  # items
MAX_ANSWERS = 8000  # one for each question, in each item's gold and in each annotation

Json = str
_ITEM_FIELDS = (
    *("pk", "uid", "text", "split", "group", "excluded", "bridge", "context", "tokens", "lemma"),
    *("target_start", "target_end", "document", "segment", "document_start", "document_end"),
    "differs_from_document",
)
_GOLD_FIELDS = ("question", "value", "method", "departure", "source")
# Clock times could be matched with a person's working hours, so a release leaves them out.
_ANNOTATION_FIELDS = (
    *("item", "annotator__pseudonym", "answers", "first_answers", "annotator__origin"),
    *("round__number", "standing", "reason", "picked", "assisted", "revision"),
    *("guideline_version", "seconds", "shown_order", "assignment__suggestion"),
)

StoredGold = tuple[str, Json, str, str, int | None]  # as in _GOLD_FIELDS


def decoded(written: Json | None) -> Any:
    return None if written is None else msgspec.json.decode(written)


class ReleasedAnnotation(msgspec.Struct):
    """Its fields are in the order of _ANNOTATION_FIELDS."""

    item: int
    annotator: str
    answers: Json
    first_answers: Json | None
    origin: str
    round: int
    standing: str
    left_out: str  # why it does not count for alpha
    picked: str
    assisted: bool
    revision: int
    guideline_version: int
    seconds: float | None
    shown_order: Json | None
    suggestion: Json | None


class ReleasedItem(msgspec.Struct):
    """One item, with all that a release says of it. It starts with the _ITEM_FIELDS."""

    key: int
    uid: str
    text: str
    split: str
    group: str
    excluded: bool
    bridge: bool
    context: Json | None
    tokens: Json | None
    lemma: str
    target_start: int | None
    target_end: int | None
    document: str
    segment: int | None
    document_start: int | None
    document_end: int | None
    differs_from_document: bool
    metadata: Json | None = None  # read only if some of it is released

    gold: tuple[StoredGold, ...] = ()
    disputed: tuple[str, ...] = ()  # ids of questions
    annotations: list[ReleasedAnnotation] = []  # msgspec makes a new list for each
    redacted: bool = False
    ambiguous: bool = False
    picked: str = ""  # "model" or "leftover" if it was not picked at random

    @property
    def left_out(self) -> str:
        """Why it is in no split, or "" if it is in one."""
        if self.excluded:
            return "ambiguous" if self.ambiguous else "excluded"
        if not self.text:
            return "without text"
        if self.bridge:
            return "bridging two splits"
        if self.gold:
            return ""
        return "disputed" if self.disputed else "without gold"

    @property
    def fields(self) -> tuple[tuple[str, str], ...]:
        return tuple((name, str(value)) for name, value in decoded(self.context) or ())

    @property
    def in_document(self) -> Row:
        """Where a segment stands, as `Item.in_document` has it."""
        place = self.document, self.segment, self.document_start, self.document_end
        return dict(zip(IN_DOCUMENT.names, (*place, self.differs_from_document), strict=True))

    @property
    def passage(self) -> Passage:
        start, end = self.target_start, self.target_end
        target = None if start is None or end is None else (start, end)
        tokens = tuple(map(tuple, decoded(self.tokens) or ()))
        return Passage(self.text, tokens, target, self.lemma, self.fields)


class ItemReader:
    def __init__(self, project: Project, *, metadata: bool) -> None:
        self._project, self._metadata = project, ["metadata"] * metadata
        self._annotations = reports.with_reasons(project)

    def batches(self) -> Iterator[list[int]]:
        """The items' keys: fewer at a time if the items are long or have many answers."""
        others = (Cast(name, TextField()) for name in ("context", *self._metadata))
        whole = Concat("text", *others, output_field=TextField())
        questions = len(specs.questions(self._project))
        for keys in long_texts.batches(Item.objects.of(self._project), READ_BATCH, whole):
            annotations = Annotation.with_staged.filter(among_rising("item__pk", keys)).count()
            parts = ceil((len(keys) + annotations) * max(questions, 1) / MAX_ANSWERS)
            yield from batched(keys, ceil(len(keys) / parts))

    def read(self, keys: Sequence[int]) -> list[ReleasedItem]:
        """All queries run under one hold of the lock, so that gold and annotations fit together."""
        queries = [each.query.sql_with_params() for each in self._queries(keys)]
        found = []
        # By a cursor, since Django would parse the JSON, and look at every value of every row.
        with locked(self._project), connection.cursor() as cursor:
            for sql, values in queries:
                cursor.execute(sql, values)
                found.append(cursor.fetchall())
        items, gold, disputes, redactions, ambiguities, not_random, annotations = found
        batch = {row[0]: ReleasedItem(*row) for row in items}
        for row in gold:
            batch[row[0]].gold += (row[1:],)
        for key, question in disputes:
            batch[key].disputed += (question,)
        for (key,) in redactions:
            batch[key].redacted = True
        for (key,) in ambiguities:
            batch[key].ambiguous = True
        for key, picked in not_random:
            batch[key].picked = picked
        for annotation in starmap(ReleasedAnnotation, annotations):
            if annotation.left_out != "excluded":
                batch[annotation.item].annotations.append(annotation)
        return list(batch.values())

    def _queries(self, keys: Sequence[int]) -> list[QuerySet[Any, Any]]:
        items = Item.objects.filter(among_rising("pk", keys))
        theirs = among_rising("item__pk", keys)
        not_random = Entry.objects.filter(theirs, picked__in=(Picked.MODEL, Picked.LEFTOVER))
        # A subquery by key, or SQLite scans all of a round's annotations for every batch.
        wanted = Annotation.with_staged.filter(theirs).values("pk")
        return [
            items.order_by("pk").values_list(*_ITEM_FIELDS, *self._metadata),
            Gold.objects.filter(theirs).values_list("item", *_GOLD_FIELDS),
            Dispute.objects.filter(theirs).values_list("item", "question"),
            Redaction.objects.filter(theirs).order_by().values_list("item"),
            Ambiguity.objects.filter(theirs).values_list("item"),
            not_random.values_list("item", "picked"),
            self._annotations.filter(pk__in=wanted).order_by("pk").values_list(*_ANNOTATION_FIELDS),
        ]
