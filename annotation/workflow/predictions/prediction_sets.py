"""Models whose predictions are all stored: files, language models and word lists ("sets")."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from django.db.models import Count, QuerySet

from annotation import jobs
from annotation.access import Can
from annotation.errors import Invalid, NotFound
from annotation.kinds import QuestionSpec
from annotation.models import (
    Adviser,
    Annotator,
    EventKind,
    Import,
    Model,
    Prediction,
    PredictionBatch,
    Project,
    Split,
)
from annotation.workflow.annotate import assistance
from annotation.workflow.annotate.assistance import ItemPrediction
from annotation.workflow.core import specs
from annotation.workflow.core.transactions import acting, key_batches, record
from annotation.workflow.predictions import store

TASK = "suggest_predictions"


@dataclass(frozen=True)
class Coverage:
    question: QuestionSpec
    items: int
    suggesting: bool
    rival: str  # whatever else makes this question's suggestions now


@dataclass(frozen=True)
class PredictionSetSummary:
    set: Model
    files: list[Import]
    questions: list[Coverage]

    def covering(self, question: str = "") -> Coverage:
        """The coverage of the named question, or of the first if none is named."""
        for each in self.questions:
            if question in ("", each.question.id, each.question.name):
                return each
        raise Invalid("question", f"“{self.set.name}” has no predictions for that question.")


def imported(project: Project) -> QuerySet[Model]:
    return Model.objects.filter(project=project, kind=Model.Kind.IMPORTED)


def summaries(project: Project, **lookup: object) -> list[PredictionSetSummary]:
    """The project's sets with their files and questions, the latest first."""
    models = Model.objects.filter(project=project, kind__in=Model.SETS, **lookup)
    batches = store.batches(model__in=models).defer("gold", "abstained")
    parts = list(batches.select_related("model", "file").order_by("file"))
    counts = _counts(parts, specs.with_gold(project))
    answering = {key for key, _ in counts}
    # An imported model is listed once its file counts, and any other once it has answered.
    listed = {part.model for part in parts if part.file or part.model_id in answering}
    found = sorted(listed, key=lambda each: -each.pk)
    claims = Adviser.objects.filter(question__project=project).select_related("model")
    advisers = {claim.question_id: claim.model for claim in claims}

    def coverage(own: Model, question: QuestionSpec) -> Coverage:
        holder, rival = advisers.get(question.id), ""
        if question.id in advisers and holder != own:
            rival = f"the {holder.signature}" if holder else "the built-in model"
        return Coverage(question, counts[own.pk, question.id], holder == own, rival)

    return [
        PredictionSetSummary(
            each,
            [part.file for part in parts if part.file and part.model == each],
            [coverage(each, q) for q in specs.with_gold(project) if (each.pk, q.id) in counts],
        )
        for each in found
    ]


def _counts(
    batches: list[PredictionBatch], questions: Sequence[QuestionSpec]
) -> Counter[tuple[int, str]]:
    """Predictions by model and question, counted in an index without reading their rows."""
    rows = Prediction.objects.filter(batch__in=batches, question__in=[q.id for q in questions])
    models, counts = {each.pk: each.model_id for each in batches}, Counter[tuple[int, str]]()
    for question, batch, n in rows.values_list("question", "batch").annotate(n=Count("*")):
        counts[models[batch], question] += n
    return counts


def access_summary(project: Project, predictions: int) -> PredictionSetSummary:
    for summary in summaries(project, pk=predictions):
        return summary
    raise NotFound("There is no such set of predictions in this project.")


def set_suggesting(
    actor: Annotator, predictions: int, on: bool, question: str = ""
) -> PredictionSetSummary:
    with acting(actor, Can.MANAGE) as project:
        summary = access_summary(project, predictions)
        own, now = summary.set, summary.covering(question)
        if on and assistance.claim(now.question, own):
            record(actor, EventKind.SUGGESTIONS_ON, model=own.signature, question=now.question.name)
            jobs.enqueue(actor, TASK, f"Making suggestions of “{own.name}”", lane="data")
        elif not on and now.suggesting:
            assistance.release(now.question, own)
            record(actor, EventKind.SUGGESTIONS_OFF, question=now.question.name)
        return access_summary(project, predictions)


def suggest(attempt: jobs.JobRun) -> jobs.Result:
    """Renew the suggestions of each question whose adviser suggests from stored predictions."""
    claims = Adviser.objects.filter(question__project=attempt.job.project_id)
    made = [
        assistance.suggest(attempt, each, each.model, _on_train(each.model, each.question_id), 0.95)
        for each in claims.select_related("model")
        if each.model
    ]
    return {"suggestions": sum(made)}


def _on_train(model: Model, question: str) -> Iterator[list[ItemPrediction]]:
    """The predictions on train items, batch by batch, as an index gives a batch's keys in order."""
    train = Prediction.objects.filter(question=question, item__split=Split.TRAIN)
    for batch in list(store.batches(model=model)):
        for keys in key_batches(batch.predictions.all()):
            yield store.listed(train.filter(pk__in=keys))
