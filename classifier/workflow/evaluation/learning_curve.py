"""Draws the learning curve, in a job of its own so that suggestions never wait for it."""

from dataclasses import asdict, dataclass

import numpy as np
from django.db.models import QuerySet
from numpy.typing import NDArray

from annotation import jobs
from annotation.access import Can
from annotation.errors import Conflict
from annotation.kinds import QuestionSpec, Stored
from annotation.models import Annotator, EventKind, Item, Job, Project, Split
from annotation.workflow.core import groups
from annotation.workflow.core.transactions import acting, locked, record
from classifier.learning.encoders.feature_space import POOL, POOL_CHARACTERS, Space, fit_space
from classifier.learning.evaluation import growth
from classifier.learning.evaluation.deserializing import revive
from classifier.learning.evaluation.growth import MIN_JUDGES, MIN_TRAIN_SIZE, Growth
from classifier.learning.learners.registry import LEARNERS
from classifier.models import Run
from classifier.models.reports import LearningCurve
from classifier.workflow.data import datasets
from classifier.workflow.data.datasets import Dataset
from classifier.workflow.data.feature_store import FeatureStore
from classifier.workflow.evaluation import run_reports
from classifier.workflow.evaluation.staleness import Present
from classifier.workflow.trained import fitting, inference, runs

TASK, LANE = "draw_learning_curve", "reports"
SPLITS = (Split.TRAIN, Split.VALIDATION)  # whose gold it rests on
GROWN = 1.25  # the train or validation gold must change by this factor for a new curve
MAX_JUDGES = 3000
HELD_OUT = 5  # with too little validation gold, one in so many train items stands in
TOO_LITTLE = (
    f"A learning curve needs gold on {2 * MIN_TRAIN_SIZE} train and {MIN_JUDGES} validation items, "
    f"or else on {HELD_OUT * MIN_JUDGES} train items."
)


@dataclass(frozen=True)
class CurveState:
    growth: Growth | None
    run: Run | None  # whose gold it was drawn from
    job: Job | None  # the latest
    withdrawn: str = ""  # why the last curve is not shown

    @property
    def drawing(self) -> bool:
        return bool(self.job and self.job.state in Job.ACTIVE)


def state(present: Present) -> CurveState:
    project, question = present.project, present.question
    row = LearningCurve.objects.filter(question=question.id).select_related("run").first()
    job = _jobs(project, question.id).order_by("pk").last()
    if row is None:
        return CurveState(None, None, job)
    if why := _why_stale(present, row.run):
        return CurveState(None, None, job, f"{why} {run_reports.what_renews(question)}")
    return CurveState(revive(Growth, row.growth), row.run, job)


def _why_stale(present: Present, run: Run) -> str:
    return present.why_stale(present.of_run(run), *SPLITS)


def possible(run: Run) -> bool:
    judged = run.validation_items >= MIN_JUDGES and run.train_items >= 2 * MIN_TRAIN_SIZE
    return judged or run.train_items >= HELD_OUT * MIN_JUDGES


def draw_if_due(actor: Annotator, question: QuestionSpec, run: Run) -> None:
    """The caller holds the project's lock."""
    last = LearningCurve.objects.filter(question=run.question_id).select_related("run").first()
    present = Present(actor.project, question)
    due = last is None or _differs(last.run, run) or _why_stale(present, last.run)
    if due and possible(run):
        _enqueue(actor, run.question_id)
    elif due and last:
        last.delete()


def redraw(actor: Annotator, name: str) -> Job:
    with acting(actor, Can.MANAGE) as project:
        found = run_reports.required(run_reports.access_question(project, name)).current(*SPLITS)
        if not possible(found.run):
            raise Conflict(TOO_LITTLE)
        record(actor, EventKind.CURVE_STARTED, question=found.question.name)
        return _enqueue(actor, found.question.id)


def _differs(before: Run, now: Run) -> bool:
    sizes = (before.train_items, now.train_items), (before.validation_items, now.validation_items)
    grown = any(max(pair) >= GROWN * max(min(pair), MIN_TRAIN_SIZE) for pair in sizes)
    return grown or before.encoder != now.encoder or before.inputs is None


def _jobs(project: Project, question: str) -> QuerySet[Job]:
    return project.jobs.filter(task=TASK, arguments__question=question)


def _enqueue(actor: Annotator, question: str) -> Job:
    waiting = _jobs(actor.project, question).filter(state=Job.State.QUEUED).first()
    title = "Drawing the learning curve"
    return waiting or jobs.enqueue(actor, TASK, title, lane=LANE, question=question)


def draw(attempt: jobs.JobRun) -> jobs.Result:
    project = attempt.job.actor.project
    question = run_reports.access_question(project, attempt.job.arguments["question"])
    run = run_reports.required(question).run
    if not possible(run):
        raise Conflict(TOO_LITTLE)
    if _why_stale(Present(project, question), run):  # the next run has it drawn
        return {"run": None}
    seen, rng = runs.gold_seen(run), np.random.default_rng(run.seed)
    train, judges = (run_reports.known_part(seen[split], question) for split in SPLITS)
    judged_on = "validation"
    if len(judges) < MIN_JUDGES:
        judged_on, order = "held_out", rng.permutation(len(train))
        judges, train = map(train.take, np.split(order, [len(train) // HELD_OUT]))
    judges = inference.sample(judges, question, MAX_JUDGES)
    store = FeatureStore(project, run.encoder)
    space = _space(store, not LEARNERS[question.kind].reads_examples, rng)
    texts = inference.passages(project, question, judges.keys)

    def answers_after(rows: NDArray[np.intp]) -> list[Stored]:
        attempt.report(len(rows) / len(train) / 2)
        part = train.take(rows)
        model = fitting.fit(question, store, space, part, Dataset([], []), rng).model
        said, guess = inference.predictions(model, store, judges.keys), None
        if any(each.value is None for each in said):
            guess = inference.baseline(project, question, part)
        pairs = zip(said, texts, strict=True)
        return [guess(text) if guess and each.value is None else each.value for each, text in pairs]

    if len(growth.sizes(len(train))) < 2 or not judges:
        raise Conflict(TOO_LITTLE)
    tied = groups.of_keys(judges.keys)
    found = growth.grow(question, len(train), answers_after, judges.values, judged_on, rng, tied)
    with locked(project):
        attempt.report(1)
        fields = {"run": run, "growth": asdict(found)}
        LearningCurve.objects.update_or_create(question_id=question.id, defaults=fields)
    return {"run": run.number}  # no figure, as a job's result is never withdrawn


def _space(store: FeatureStore, passages: bool, rng: np.random.Generator) -> Space:
    pool = Item.objects.of(store.project).with_text()
    pool = pool.filter(split=Split.TRAIN, bridge=False, excluded=False).order_by("pk")
    keys = np.fromiter(pool.values_list("pk", flat=True).iterator(), np.int64)
    drawn = rng.permutation(keys)[:POOL].tolist()
    drawn = datasets.first_of(drawn, POOL_CHARACTERS) if passages else drawn
    return fit_space(store.features(sorted(drawn), passages), rng)
