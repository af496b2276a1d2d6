"""Labeling the remaining items by model. These labels are kept apart, and are never gold."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from annotation import jobs
from annotation.access import Can, require
from annotation.errors import Conflict, NotFound
from annotation.formats.tables.table import FormatError
from annotation.formats.tables.writing import WRITERS, write
from annotation.kinds import QuestionSpec, kind_of
from annotation.models import Annotator, Dispute, EventKind, Gold, Item, Job, Model, Project, Split
from annotation.workflow.annotate import assistance
from annotation.workflow.core import specs
from annotation.workflow.core.transactions import acting, insert, key_batches, locked, record
from annotation.workflow.gold import settling
from annotation.workflow.predictions import store
from annotation.workflow.release import exports
from annotation.workflow.release.export_table import model_columns
from classifier.models.llm import Prompt
from classifier.models.reports import Labeling, ModelLabel
from classifier.workflow.evaluation import run_reports, staleness
from classifier.workflow.evaluation.learning_curve import LANE
from classifier.workflow.trained import predictors, runs
from classifier.workflow.uses import guarantees

COLUMNS = ("split", "question", "model_label", "confidence", "labeled_by", "run", "precision")
GONE = "The question or the model has been deleted."


def count_remaining(project: Project, question: QuestionSpec) -> int:
    return remaining(project, question).count()


def count_unasked(project: Project, prompt: Prompt, question: QuestionSpec) -> int:
    return remaining(project, question).exclude(pk__in=prompt.replies.values("item")).count()


def remaining(project: Project, question: QuestionSpec) -> QuerySet[Item]:
    """Disputed items are left to people: they are harder than any that vouch for the model."""
    items = Item.objects.of(project).included()
    return items.filter(_is_open("pk", question.id))


def _is_open(item: str, question: str) -> Q:
    """The item in that field has neither gold nor a dispute."""
    about = {"item": OuterRef(item), "question": question}
    return ~Exists(Gold.objects.filter(**about)) & ~Exists(Dispute.objects.filter(**about))


def live(question: QuestionSpec) -> Labeling | None:
    return _labelings(question).filter(live=True).first()


def withdrawn(present: staleness.Present, labeling: Labeling) -> str:
    """Why its promise no longer holds, or "". Its labels are then neither shown nor exported."""
    used = staleness.from_json(labeling.inputs)
    run = runs.behind(labeling.model) if used is None else None
    if run and not hasattr(run, "experiment"):
        # A pass from before `inputs` may have been made during a merge that its run had not seen.
        later = present.project.events.filter(created_at__gt=labeling.created_at)
        if not later.filter(kind=EventKind.LABEL_UNMERGED.key).exists():
            used = present.of_run(run)
    why = present.why_stale(used, Split.VALIDATION, finished=True)
    if store.versions(labeling.model)[labeling.model] != labeling.version:
        why = why or "The model’s predictions have changed since this was measured."
    return why and f"The model’s labels are withdrawn, as their precision is unknown. {why}"


def latest_job(question: QuestionSpec) -> Job | None:
    newest = _labelings(question).order_by("pk").last()
    return newest.job if newest else None


def labels(labeling: Labeling) -> QuerySet[ModelLabel]:
    """Less those on items that people have since settled, disputed or excluded."""
    rows = labeling.labels.filter(item__excluded=False, item__source__finished=True)
    return rows.filter(_is_open("item", labeling.question_id))


def _labelings(question: QuestionSpec) -> QuerySet[Labeling]:
    return Labeling.objects.filter(question=question.id).select_related("model", "job")


def start(actor: Annotator, name: str, precision: float, model: str = "") -> Job:
    """With the model of that key, or else the run in use.

    Measuring is too slow for the lock. The job checks again that the measurement holds.
    """
    require(actor, Can.MANAGE)
    question = run_reports.access_question(actor.project, name)
    if model:
        found = guarantees.of_model(actor.project, question, model)
    else:
        found = guarantees.of_run(run_reports.required(question, in_use=True))
    if found.problem:
        raise Conflict(found.problem)
    made = guarantees.at(found, precision)
    if made.step is None:
        raise Conflict(f"A precision of {made.title} cannot be promised. {made.reason}")
    with acting(actor, Can.MANAGE):
        if not Model.objects.filter(pk=found.model.pk).exists():
            raise Conflict(GONE)
        if _labelings(question).filter(job__state__in=Job.ACTIVE).exists():
            raise Conflict("The model is labeling items now. Wait for that, or remove its labels.")
        job = jobs.enqueue(actor, "label_by_model", "Labeling the rest by model", lane=LANE)
        Labeling.objects.create(
            question_id=question.id,
            model=found.model,
            version=found.version,
            job=job,
            precision=precision,
            step=asdict(made.step),
            inputs=found.inputs and found.inputs.as_json(),
        )
        record(actor, EventKind.MODEL_LABELED, question=question.name, precision=made.title)
        return job


def remove(actor: Annotator, name: str) -> None:
    """They are out of sight at once, and a job deletes them. A pass under way is stopped."""
    with acting(actor, Can.MANAGE) as project:
        question = run_reports.access_question(project, name)
        under_way = project.jobs.filter(
            pk__in=_labelings(question).values("job"), state__in=Job.ACTIVE
        )
        stopped = under_way.update(state=Job.State.CANCELLED, finished_at=timezone.now())
        if _labelings(question).filter(live=True).update(live=False) or stopped:
            record(actor, EventKind.MODEL_LABELS_REMOVED, question=question.name)
            jobs.enqueue(actor, "sweep_model_labels", "Removing the model’s labels", lane=LANE)


def label(attempt: jobs.JobRun) -> jobs.Result:
    project = attempt.job.actor.project
    if not (labeling := Labeling.objects.filter(job=attempt.job).first()):
        raise Conflict(GONE)
    if not labeling.live:
        _delete_labels(attempt, labeling)  # an earlier attempt's
        _label_all(attempt, labeling)
        with locked(project):
            _report(attempt, 1)
            Labeling.objects.filter(question=labeling.question_id).update(live=False)
            labeling.live = True
            labeling.save()
    sweep(attempt)
    return {"labeled": labeling.labeled, "unsure": labeling.unsure, "unread": labeling.unread}


def _label_all(attempt: jobs.JobRun, labeling: Labeling) -> None:
    project = attempt.job.actor.project
    question = run_reports.access_question(project, labeling.question_id)
    present = staleness.Present(project, question)
    if why := withdrawn(present, labeling):  # while the job was waiting
        raise Conflict(why)
    predictor = predictors.of(project, labeling.model, question)
    items, threshold = remaining(project, question), labeling.step["threshold"]
    total, done = items.count(), 0
    for some in key_batches(items):
        done += len(some)
        asked = _asked(project, question, some)
        keys = predictor.readable(asked)
        labeling.unread += len(asked) - len(keys)
        rows = [
            {"labeling": labeling.pk, **each._asdict()}
            for each in predictors.usable(predictor.predict(keys), question)
            if each.confidence is not None and each.confidence >= threshold
        ]
        with locked(project):
            _report(attempt, done / max(total, 1))
            there = set(Item.objects.filter(pk__in=keys).values_list("pk", flat=True))
            there -= assistance.corrected_since(attempt)
            insert(ModelLabel, [row for row in rows if row["item"] in there])
        labeling.labeled += len(rows)
        labeling.unsure += len(keys) - len(rows)


def _report(attempt: jobs.JobRun, progress: float) -> None:
    """Call under the lock: undoing an import of predictions deletes their model's pass."""
    attempt.report(progress)
    if not Labeling.objects.filter(job=attempt.job).exists():
        raise Conflict(GONE)


def _asked(project: Project, question: QuestionSpec, keys: list[int]) -> list[int]:
    """A follow-up is answered only where the gold of its parent leads to it."""
    if question.parent is None:
        return keys
    settled = settling.by_item(Gold.objects.filter(item__in=keys))
    questions = specs.questions(project)
    return [key for key in keys if specs.is_asked(question, questions, settled[key])]


def sweep(attempt: jobs.JobRun) -> jobs.Result:
    """Delete the labels of passes that were removed, replaced or cut short."""
    over = Labeling.objects.filter(question__project=attempt.job.project_id, live=False)
    for labeling in list(over.exclude(job__state__in=Job.ACTIVE)):
        _delete_labels(attempt, labeling)
        with locked(attempt.job.actor.project):
            labeling.delete()
    return {}


def _delete_labels(attempt: jobs.JobRun, labeling: Labeling) -> None:
    for keys in key_batches(labeling.labels.all()):
        with locked(attempt.job.actor.project):
            attempt.report(float(attempt.job.progress))
            ModelLabel.objects.filter(pk__in=keys).delete()


def stream(actor: Annotator, name: str, extension: str) -> Iterator[bytes]:
    """The answer's column is not named after the question, so no import takes it for gold."""
    require(actor, Can.EXPORT)
    project = actor.project
    question = run_reports.access_question(project, name)
    if extension not in WRITERS:
        raise NotFound(f"Export the labels as one of {', '.join(WRITERS)}.")
    if not (labeling := live(question)):
        raise Conflict("The model has labeled no items for this question.")
    if why := withdrawn(staleness.Present(project, question), labeling):
        raise Conflict(why)
    shown = exports.shown_columns(project)
    try:
        return write(extension, [*shown, *COLUMNS], _rows(labeling, question))
    except FormatError as error:  # more than a workbook holds
        raise Conflict(str(error)) from None


def _rows(labeling: Labeling, question: QuestionSpec) -> Iterator[dict[str, Any]]:
    same = {"question": question.name, "labeled_by": "model", "run": labeling.model.number}
    for keys in key_batches(labels(labeling)):
        for row in ModelLabel.objects.filter(pk__in=keys).select_related("item").order_by("pk"):
            if run_reports.known(question, row.value):
                own = {
                    "split": row.item.split,
                    "model_label": kind_of(question).export(row.value, question),
                    "confidence": row.confidence,
                    "precision": labeling.precision,
                }
                yield exports.exported_fields(row.item) | same | own


def _for_export(project: Project, question: QuestionSpec) -> Iterator[model_columns.ModelAnswers]:
    present = staleness.Present(project, question)
    if (labeling := live(question)) and not withdrawn(present, labeling):
        covers = "only items without gold, where it was sure enough"
        name = f"the rest by {labeling.model.called}"
        yield model_columns.ModelAnswers("rest", name, question, labels(labeling), covers)


model_columns.SOURCES.append(_for_export)
