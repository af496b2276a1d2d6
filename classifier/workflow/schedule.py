"""Decides when to retrain. The annotation app knows nothing of models, so a worker polls."""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from annotation import jobs
from annotation.models import Annotator, Job, Project
from annotation.workflow import specs
from annotation.workflow.annotate import assistance
from annotation.workflow.transactions import locked
from classifier.models import Suggester
from classifier.workflow import material

LANE = "model"
SHORTEST_REST = timedelta(seconds=10)
# A rest is also this many times the last job's length, so that a large project leaves the
# processor to its annotators.
REST_PER_WORK = 4
# Fewer changes of gold than this wait for the longer rest.
ENOUGH_CHANGES = 10
LONGER_REST = timedelta(seconds=60)


def suggesters(project: Project) -> QuerySet[Suggester]:
    return Suggester.objects.filter(question__project=project).order_by("question__position")


def model_jobs(project: Project) -> QuerySet[Job]:
    return project.jobs.filter(lane=LANE).order_by("-pk")


def enqueue(actor: Annotator) -> Job:
    """One job trains all of a project's models. The caller holds the project's lock."""
    mark_seen(actor.project)
    queued = model_jobs(actor.project).filter(state=Job.State.QUEUED).first()
    return queued or jobs.enqueue(actor, "train_models", "Training the model", lane=LANE)


def mark_seen(project: Project) -> None:
    """Done before training, so that a job that fails is not tried again on the same gold."""
    suggesters(project).update(seen_gold=project.gold_changes, seen_setup=_setup(project))


def _setup(project: Project) -> str:
    """Changes when suggestions go stale for another reason than gold."""
    return f"{project.setup_stamp} {assistance.queue_stamp(project)}"


def poll() -> None:
    for project in Project.objects.filter(pk__in=Suggester.objects.values("question__project")):
        if _due(project):  # a look without the lock, as most ticks find nothing to do
            with locked(project):
                if _due(project):
                    _start(project)


def _due(project: Project) -> bool:
    seen = suggesters(project).first()
    if seen is None:
        return False
    new_setup, changes = seen.seen_setup != _setup(project), project.gold_changes - seen.seen_gold
    if not new_setup and not changes:
        return False
    last = model_jobs(project).first()
    if last is None:
        return True
    if last.state in Job.ACTIVE:
        return False
    if not seen.seen_setup.startswith(project.setup_stamp):
        return True  # a label that is being suggested may have been retired
    finished = last.finished_at or last.touched_at
    rest = SHORTEST_REST if new_setup or changes >= ENOUGH_CHANGES else LONGER_REST
    work = finished - last.created_at if last.state == Job.State.DONE else timedelta()
    # The length includes any wait for a worker, which may have been days.
    return timezone.now() - finished >= max(rest, min(REST_PER_WORK * work, timedelta(minutes=10)))


def _start(project: Project) -> None:
    rows = list(suggesters(project).select_related("lead__project"))
    if start_if_ready(rows[0].lead) is None:
        for row in rows:
            assistance.withdraw(project, specs.find(specs.questions(project), row.question_id))


def start_if_ready(actor: Annotator) -> Job | None:
    """Train if any question has the gold for it. The caller holds the project's lock."""
    project = actor.project
    on = set(suggesters(project).values_list("question", flat=True))
    for question in material.learnable(project):
        if question.id in on and not material.shortage(material.train_counts(question)):
            return enqueue(actor)
    mark_seen(project)
    return None
