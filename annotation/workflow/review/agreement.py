"""Chooses the answers that an agreement report may use, and counts the ones it leaves out."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import Case, Count, Q, QuerySet, Value, When

from annotation.errors import Invalid
from annotation.kinds import Passage, QuestionSpec, Vote, kind_of
from annotation.models import Annotation, Item, Picked, Project, Round, Standing
from annotation.stats.judgments import Judgments
from annotation.stats.report import Report, build_report
from annotation.workflow import specs

# Why an answer is left out of the headline, in the order in which the reasons are tried.
REASONS = {
    "excluded": "on excluded items",
    "surplus": "surplus",
    "pilot": "from pilots without a go",
    "chosen": "on items that a lead chose for a further round",
    "repeat": "on items that the annotator had met in an earlier round",
    "assisted": "given with a suggestion on screen",
    "model_picked": "on items that the model picked",
}


@dataclass(frozen=True)
class Agreement:
    question: QuestionSpec
    round: Round | None
    judgments: Judgments
    report: Report
    left_out: dict[str, int]  # by the keys of REASONS

    @property
    def left_out_in_words(self) -> list[str]:
        return [f"{count:,} {REASONS[reason]}" for reason, count in self.left_out.items()]


def access_question(project: Project, name: str = "") -> QuestionSpec:
    """The named question, or the first. Free text has no agreement."""
    if name:
        return specs.find(specs.with_gold(project), name)
    for question in specs.with_gold(project):
        return question
    raise Invalid("question", "This project has no question on which people can agree.")


def measure(project: Project, question: QuestionSpec, round: Round | None = None) -> Agreement:
    """Agreement in one round, or in all rounds that count."""
    annotations = with_reasons(project, round).filter(answers__has_key=question.id)
    counts = dict(annotations.exclude(reason="").values_list("reason").annotate(Count("pk")))
    kind = kind_of(question)
    judgments = kind.judgments(list(_votes(annotations.filter(reason=""), question)), question)
    report = build_report(judgments, level=kind.level(question), target=project.target)
    left_out = {reason: counts[reason] for reason in REASONS if reason in counts}
    return Agreement(question, round, judgments, report, left_out)


def with_reasons(project: Project, round: Round | None = None) -> QuerySet[Any]:
    """Annotations with `reason`: why the headline leaves one out, or "" if it does not.

    Answers that a further round replaced stay in. Leads send disputed items to such rounds, so
    dropping their first answers would raise agreement by hiding the disagreement.
    """
    tests = {
        "excluded": Q(item__excluded=True),
        "surplus": Q(standing=Standing.SURPLUS),
        "pilot": Q(round__kind=Round.Kind.PILOT) & ~Q(round__decision=Round.Decision.GO),
        "chosen": Q(picked=Picked.LEAD),
        "repeat": Q(repeat=True),
        "assisted": Q(assisted=True),
        "model_picked": Q(picked=Picked.MODEL),
    }
    annotations = Annotation.objects.filter(round__project=project)
    if round:
        annotations = annotations.filter(round=round)
        del tests["pilot"], tests["chosen"]  # whoever asks for that round wants to see them
    cases = (When(test, then=Value(reason)) for reason, test in tests.items())
    return annotations.annotate(reason=Case(*cases, default=Value("")))


def _votes(annotations: QuerySet[Annotation], question: QuestionSpec) -> Iterator[Vote]:
    passages = {}
    if kind_of(question).reads_passage:
        items = Item.objects.filter(pk__in=annotations.values("item"))
        passages = {item.uid: item.passage for item in items.iterator()}
    nothing = Passage()
    rows = annotations.order_by("pk").values_list("item__uid", "annotator__name", "answers")
    for item, annotator, answers in rows.iterator():
        yield Vote(item, annotator, answers[question.id], passages.get(item, nothing))
