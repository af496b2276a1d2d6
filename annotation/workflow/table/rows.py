"""Reads one page of the data table. Counting is apart, since it can take far longer."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models import prefetch_related_objects

from annotation.access import Can, require
from annotation.kinds import Piece, QuestionSpec, Stored, kind_of
from annotation.models import Annotation, Annotator, Flag, Item, Prediction, Sighting, Split
from annotation.models.answers import VOTING
from annotation.workflow.core import long_texts, specs
from annotation.workflow.define import items
from annotation.workflow.filters.selection import Selection
from annotation.workflow.table.columns import Catalogue, TableColumn

PER_PAGE = 50


@dataclass(frozen=True)
class CellAnswer:
    question: QuestionSpec
    pieces: list[Piece]  # of a long answer, only the first
    more: int = 0
    votes: int = 0


@dataclass(frozen=True)
class TableCell:
    export: Callable[[], Any] = lambda: None  # the value as the API gives it; a page needs none
    text: str = ""
    answers: Sequence[CellAnswer] = ()
    note: str = ""


@dataclass
class TableRow:
    item: Item
    flagged: bool
    cells: list[TableCell] = field(default_factory=list)


@dataclass(frozen=True)
class TablePage:
    columns: list[TableColumn]
    rows: list[TableRow]
    more: bool


def read(
    actor: Annotator,
    catalogue: Catalogue,
    selection: Selection,
    columns: Sequence[str] = (),
    sort: str = "",
    page: int = 1,
) -> TablePage:
    require(actor, Can.REVIEW)
    order, end = catalogue.order(sort, selection.ids), page * PER_PAGE
    found = items.select(actor.project, selection, order, end + 1, catalogue.first_keys(sort))
    keys = list(found.values_list("pk", flat=True)[end - PER_PAGE : end + 1])
    chosen = catalogue.chosen(columns, selection.model)
    listed = long_texts.for_listing(Item.objects.select_related("source"), actor.project)
    by_key = listed.in_bulk(keys[:PER_PAGE])
    shown = [by_key[key] for key in keys if key in by_key]
    prefetch_related_objects(shown, "gold", "disputes", "annotations__annotator")
    _note_sightings(actor, shown, chosen, selection)
    flagged = set(Flag.objects.filter(item__in=list(by_key)).values_list("item", flat=True))
    cells = _Cells(catalogue, shown, chosen)
    rows = [
        TableRow(item, item.pk in flagged, [cells.of(item, column) for column in chosen])
        for item in shown
    ]
    return TablePage(chosen, rows, more=len(keys) > PER_PAGE)


def _note_sightings(
    actor: Annotator, shown: list[Item], columns: list[TableColumn], selection: Selection
) -> None:
    """A filter on answers gives them away as a column does."""
    sorts = {column.sort for column in columns}
    if not (sorts & {"votes", "person"} or selection.answer):
        tells_gold = "gold" in sorts or selection.label or selection.differs
        shown = [item for item in shown if tells_gold and item.gold.all()]
    Sighting.objects.note_listed(actor, [item.pk for item in shown])


class _Cells:
    def __init__(self, catalogue: Catalogue, shown: list[Item], columns: list[TableColumn]) -> None:
        self.catalogue, self.questions = catalogue, specs.questions(catalogue.project)
        open_keys = [item.pk for item in shown if item.split != Split.TEST]
        self.predictions: dict[tuple[str, int], Prediction] = {}
        for model in {
            each.subject for each in columns if each.sort in ("prediction", "confidence")
        }:
            for row in (
                catalogue.predictors[model].rows.filter(item__in=open_keys).order_by("batch")
            ):
                self.predictions[model, row.item_id] = row

    def of(self, item: Item, column: TableColumn) -> TableCell:
        match column.sort:
            case "gold":
                gold = item.gold.all()
                origins = sorted({each.get_method_display() for each in gold if each.source_id})
                return self._answers(
                    item, {g.question_id: g.value for g in gold}, ", ".join(origins)
                )
            case "votes":
                return self._votes(item)
            case "person":
                return self._person(item, column.subject)
            case "prediction" | "confidence":
                return self._prediction(item, column)
        value = {
            "id": item.uid,
            "answers": len(item.annotations.all()),
            "split": item.split,
            "group": item.group,
            "imported": item.source.created_at.date().isoformat(),
            "metadata": (item.metadata or {}).get(column.subject),
        }[column.sort]
        if value is None or isinstance(value, str):
            return TableCell(lambda: value, value or "")
        return TableCell(lambda: value, json.dumps(value, ensure_ascii=False))

    def _answers(self, item: Item, given: specs.Answers, note: str = "") -> TableCell:
        given = specs.without_nulls(given)
        shown = [_shown(item, each, given[each.id]) for each in self.questions if each.id in given]
        return TableCell(
            lambda: specs.export(self.questions, given) or None, answers=shown, note=note
        )

    def _person(self, item: Item, name: str) -> TableCell:
        own = [each for each in item.annotations.all() if each.annotator.name == name]
        if not own:
            return TableCell()
        latest: Annotation = max(own, key=lambda each: (each.standing in VOTING, each.pk))
        note = "" if latest.standing in VOTING else latest.get_standing_display()
        return self._answers(item, latest.answers, note)

    def _votes(self, item: Item) -> TableCell:
        voting = [each.answers for each in item.annotations.all() if each.standing in VOTING]
        camps = [
            (question, value, votes)
            for question in specs.with_gold(self.catalogue.project)
            for value, votes in _camps(question, [each.get(question.id) for each in voting])
        ]

        def export() -> dict[str, Any] | None:
            found = defaultdict(list)
            for question, value, votes in camps:
                answer = kind_of(question).export(value, question)
                found[question.name].append({"answer": answer, "votes": votes})
            return dict(found) or None

        return TableCell(export, answers=[_shown(item, *camp) for camp in camps])

    def _prediction(self, item: Item, column: TableColumn) -> TableCell:
        if item.split == Split.TEST:
            return TableCell(note="test item")
        predictor, row = (
            self.catalogue.predictors[column.subject],
            self.predictions.get((column.subject, item.pk)),
        )
        if row is None or predictor.current(row.value) is None:
            return TableCell()
        if column.sort == "prediction":
            return self._answers(item, {predictor.question.id: row.value})
        confidence = row.confidence
        return TableCell(lambda: confidence, "" if confidence is None else f"{confidence:.2f}")


def _camps(question: QuestionSpec, values: list[Stored]) -> list[tuple[Stored, int]]:
    """Each `current` answer with its number of votes, the most popular first."""
    alike = defaultdict(list)
    for value in values:
        if value is not None:
            current = kind_of(question).current(value, question)
            alike[json.dumps(current, sort_keys=True)].append(current)
    return [(same[0], len(same)) for same in sorted(alike.values(), key=len, reverse=True)]


def _shown(item: Item, question: QuestionSpec, value: Stored, votes: int = 0) -> CellAnswer:
    excerpt = kind_of(question).excerpt(value, question, item.shown_passage(question))
    return CellAnswer(question, *excerpt, votes)
