"""The conditions on a model's stored predictions.

Test items meet none of them, and the table shows no prediction for one. To pick out a model's
mistakes there would be to tune it on the test set, with no record of the look.
"""

from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery, TextField
from django.db.models.functions import Cast

from annotation.errors import Invalid
from annotation.kinds import QuestionSpec, Stored, kind_of
from annotation.models import Gold, Model, Prediction, PredictionBatch, Project, Split
from annotation.workflow.core import specs
from annotation.workflow.filters import answers
from annotation.workflow.filters.selection import Check, Conditions, Selection, having


@dataclass(frozen=True)
class PredictionSource:
    """One model on one question."""

    model: Model
    question: QuestionSpec
    batches: list[int]

    @property
    def rows(self) -> QuerySet[Prediction]:
        return Prediction.objects.filter(batch__in=self.batches, question=self.question.id)

    def of_item(self, field: str) -> Subquery:
        return Subquery(self.rows.filter(item=OuterRef("pk")).order_by("-batch").values(field)[:1])

    def by_confidence(self, most: int, *, falling: bool) -> list[int]:
        """The keys of the items on which it is least sure, or surest. Equals come by key."""
        rows = self.rows.filter(confidence__isnull=False).exclude(item__split=Split.TEST)
        if len(self.batches) > 1:
            later = self.rows.filter(item=OuterRef("item"), batch__gt=OuterRef("batch"))
            rows = rows.filter(~Exists(later))
        rows = rows.order_by("-confidence" if falling else "confidence", "item_id")
        return list(rows.values_list("item", flat=True)[:most])

    def current(self, value: Stored) -> Stored | None:
        """After any merges. None if it names a label that has been deleted."""
        try:
            return kind_of(self.question).current(value, self.question)
        except KeyError:
            return None


def question_of(project: Project, name: str) -> QuestionSpec | None:
    asked = specs.with_gold(project)
    return specs.find(asked, name) if name else next(iter(asked), None)


def predictors(project: Project, question: QuestionSpec | None) -> dict[str, PredictionSource]:
    """By key, the models with stored predictions on a question. `auto` is the latest such run."""
    if question is None:
        return {}
    some = Prediction.objects.filter(batch=OuterRef("pk"), question=question.id)
    batches = PredictionBatch.objects.filter(PredictionBatch.COUNTS, model__project=project)
    batches = batches.filter(Q(model__question=question.id) | Q(Exists(some), model__question=None))
    found: dict[str, PredictionSource] = {}
    for batch in (
        batches.select_related("model")
        .defer("gold", "abstained", "model__examples")
        .order_by("-model")
    ):
        predictor = found.setdefault(batch.model.key, PredictionSource(batch.model, question, []))
        if predictor.model == batch.model:
            predictor.batches.append(batch.pk)
    return found


def find(known: dict[str, PredictionSource], key: str, field: str) -> PredictionSource:
    if key in known:
        return known[key]
    names = ", ".join(list(known)[:12]) or "none yet"
    raise Invalid(field, f"No model “{key[:40]}” has predictions here. The models are: {names}.")


def add(conditions: Conditions, project: Project, selection: Selection) -> None:
    ends = {
        "confidence__gte": selection.min_confidence,
        "confidence__lte": selection.max_confidence,
    }
    sure: dict[str, Any] = {test: end for test, end in ends.items() if end is not None}
    if not selection.model:
        if selection.predicted or selection.differs or sure:
            raise Invalid("model", "Choose the model whose predictions are meant.")
        return
    known = predictors(project, question_of(project, selection.question))
    predictor = find(known, selection.model, "model")
    rows, question = predictor.rows.filter(**sure), predictor.question
    if verdict := answers.verdict_named(project, selection.predicted, question):
        rows = rows.filter(value=verdict.value)
    elif selection.predicted:
        ids = answers.label_ids(project, selection.predicted, "predicted", question)[1]
        rows = rows.alias(written=Cast("value", TextField())).filter(answers.naming(ids))
    if selection.differs:
        gold = Gold.objects.filter(question=question.id)
        rows = rows.filter(
            Exists(gold.filter(item=OuterRef("item")).exclude(value=OuterRef("value")))
        )
        # Answers that are stored differently may yet be equal, as after a merge of labels.
        if question.labels != question.all_labels or not kind_of(question).single_category:
            reads = [
                predictor.of_item("value"),
                Subquery(gold.filter(item=OuterRef("pk")).values("value")),
            ]
            conditions.checks.append(
                Check(
                    reads, lambda said, right: predictor.current(said) != predictor.current(right)
                )
            )
    conditions.where += [having(rows), ~Q(split=Split.TEST)]
