"""Finding open disputes and past decisions, under one filter."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, OuterRef, Prefetch, QuerySet, Subquery, TextField
from django.db.models.functions import Cast, Coalesce

from annotation.errors import Invalid
from annotation.kinds import BadValue, QuestionSpec
from annotation.models import (
    Adjudication,
    Ambiguity,
    Annotation,
    Dispute,
    Flag,
    Item,
    Project,
    Standing,
)
from annotation.workflow.core import search, specs
from annotation.workflow.filters.answers import naming


@dataclass(frozen=True)
class Filter:
    """All fields must match. `label`, `annotator` and `round` must match the same answer."""

    question: str = ""
    label: str = ""
    annotator: str = ""
    round: int | None = None
    flagged: bool = False
    search: str = ""


def waiting(project: Project, wanted: Filter) -> QuerySet[Item]:
    disputes = Dispute.objects.filter(question__in=_question_ids(project, wanted))
    return _matching(project, wanted).filter(pk__in=disputes.values("item")).order_by("pk")


def rulings(project: Project, wanted: Filter) -> QuerySet[Adjudication]:
    """The rulings in force that match the filter, the latest first."""
    found = _standing(project, wanted).filter(item__in=_matching(project, wanted))
    return found.select_related("item", "reviewer").order_by("-pk")


def ambiguous(project: Project, wanted: Filter) -> QuerySet[Ambiguity]:
    found = Ambiguity.objects.filter(item__in=_matching(project, wanted))
    return found.select_related("item", "reviewer").order_by("-pk")


def decided(project: Project, wanted: Filter) -> QuerySet[Any]:
    """Items with standing `rulings` or excluded as ambiguous, the latest decision first."""
    standing = _standing(project, wanted)
    ruled = standing.filter(item__excluded=False).values("item")
    items = _matching(project, wanted).filter(pk__in=ruled.union(Ambiguity.objects.values("item")))
    marked = Ambiguity.objects.filter(item=OuterRef("pk"))
    latest = Adjudication.objects.filter(item=OuterRef("pk"), stands=True).order_by("-created_at")
    times = (Subquery(rows.values("created_at")[:1]) for rows in (marked, latest))
    keys = items.annotate(decided_at=Coalesce(*times))
    shown = Prefetch("adjudications", standing.select_related("reviewer"), to_attr="rulings")
    return keys.prefetch_related(shown, "ambiguity__reviewer").order_by("-decided_at", "-pk")


def _standing(project: Project, wanted: Filter) -> QuerySet[Adjudication]:
    return Adjudication.objects.filter(question__in=_question_ids(project, wanted), stands=True)


def _questions(project: Project, wanted: Filter) -> list[QuestionSpec]:
    questions = specs.with_gold(project)
    return [specs.find(questions, wanted.question)] if wanted.question else questions


def _question_ids(project: Project, wanted: Filter) -> list[str]:
    return [question.id for question in _questions(project, wanted)]


def _matching(project: Project, wanted: Filter) -> QuerySet[Item]:
    items = Item.objects.filter(project=project)
    if words := wanted.search.strip():
        items = items.filter(search.holding(words))
    if wanted.flagged:
        items = items.filter(Exists(Flag.objects.filter(item=OuterRef("pk"))))
    if not (wanted.label or wanted.annotator or wanted.round):
        return items
    votes: QuerySet[Any] = Annotation.objects.filter(item=OuterRef("pk"), standing=Standing.COUNTED)
    if wanted.annotator:
        named = list(project.annotators.filter(name=wanted.annotator))
        if not named:
            raise Invalid("annotator", f"Nobody here is called “{wanted.annotator[:60]}”.")
        votes = votes.filter(annotator__in=named)
    if wanted.round:
        votes = votes.filter(round__number=wanted.round)
    if wanted.label:
        votes = votes.annotate(written=Cast("answers", TextField()))
        votes = votes.filter(naming(_label_ids(project, wanted)))
    return items.filter(Exists(votes))


def _label_ids(project: Project, wanted: Filter) -> list[str]:
    """The label's id, and those of the labels that are merged into it or lie under it."""
    found = []
    for question in _questions(project, wanted):
        try:
            label = question.find(wanted.label)
        except BadValue:
            continue
        found += question.stored_ids(label.id)
    if not found:
        raise Invalid("label", f"There is no label “{wanted.label[:60]}” here.")
    return found
