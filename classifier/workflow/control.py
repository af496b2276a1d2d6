"""What a lead does with a model, and what a reviewer may read about it."""

from dataclasses import dataclass

from django.db.models import QuerySet
from django.utils import timezone

from annotation.access import Can
from annotation.errors import Conflict, Invalid, NotFound
from annotation.kinds import QuestionSpec
from annotation.models import Annotator, Job, Project
from annotation.workflow import specs
from annotation.workflow.annotate import assistance
from annotation.workflow.transactions import acting, record
from classifier.models import Run, Suggester
from classifier.workflow import material, schedule


@dataclass(frozen=True)
class Status:
    question: QuestionSpec
    on: bool
    waiting_for: str  # "" once there is enough gold
    suggestions: int
    run: Run | None  # the latest
    job: Job | None  # the project's latest training job, while the model is on


def access_question(project: Project, name: str) -> QuestionSpec:
    try:
        question = specs.find(specs.questions(project), name)
    except Invalid as error:
        raise NotFound(str(error)) from None
    if question not in material.learnable(project):
        raise Conflict(f"No model can learn a question of the kind “{question.kind}”.")
    return question


def status(project: Project, question: QuestionSpec) -> Status:
    on = Suggester.objects.filter(question=question.id).exists()
    return Status(
        question=question,
        on=on,
        waiting_for="",
        suggestions=assistance.suggested(project, question) if on else 0,
        run=runs(question).first(),
        job=schedule.model_jobs(project).first() if on else None,
    )


def runs(question: QuestionSpec) -> QuerySet[Run]:
    return Run.objects.filter(question=question.id).order_by("-number")


def turn_on(actor: Annotator, name: str) -> Status:
    with acting(actor, Can.MANAGE) as project:
        question = access_question(project, name)
        assistance.claim(question)
        if Suggester.objects.get_or_create(question_id=question.id, defaults={"lead": actor})[1]:
            record(actor, f"turned the model on for “{question.name}”")
            schedule.start_if_ready(actor)
        return status(project, question)


def turn_off(actor: Annotator, name: str) -> Status:
    """Suggestions and priorities go. Runs stay on record."""
    with acting(actor, Can.MANAGE) as project:
        question = access_question(project, name)
        if Suggester.objects.filter(question=question.id).delete()[0]:
            # A job under way would bring the suggestions back.
            under_way = schedule.model_jobs(project).filter(state__in=Job.ACTIVE)
            under_way.update(state=Job.State.CANCELLED, finished_at=timezone.now())
            assistance.withdraw(project, question)
            assistance.release(question)
            record(actor, f"turned the model off for “{question.name}”")
            schedule.start_if_ready(actor)  # other questions' models rank the queue afresh
        return status(project, question)


def retrain(actor: Annotator, name: str) -> Job:
    with acting(actor, Can.MANAGE) as project:
        now = status(project, access_question(project, name))
        if not now.on:
            raise Conflict(f"The model for “{now.question.name}” is off. Turn it on first.")
        if now.waiting_for:
            raise Conflict(now.waiting_for)
        return schedule.enqueue(actor)
