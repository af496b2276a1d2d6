"""Watching and cancelling a project's jobs."""

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from annotation import access, jobs
from annotation.errors import Conflict, NotFound
from annotation.models import Job, Project
from annotation.workflow.imports import removal
from annotation.workflow.stored import stamps
from annotation.workflow.transactions import acting, record

# The others bring the project in line with a change that is already made, so they must finish.
CANCELLABLE = ("import_file", "build_release", "train_experiment")


def of(project: Project) -> QuerySet[Job]:
    """Less those that only work out a page's figures, which would bury the others."""
    return project.jobs.exclude(lane=stamps.LANE).order_by("-pk")


def active(project: Project) -> QuerySet[Job]:
    return project.jobs.filter(state__in=Job.ACTIVE, lane="data").order_by("pk")


def access_job(user: User, job: int) -> Job:
    found = Job.objects.filter(pk=job).select_related("project").first()
    if found is None:
        raise NotFound
    # A reviewer's page waits for its figures too. That job's row holds none of them.
    needed = access.Can.REVIEW if found.lane == stamps.LANE else access.Can.MANAGE
    access.enter(user, found.project.slug, needed)
    return found


def cancel(user: User, job: int) -> Job:
    found = access_job(user, job)
    actor = access.enter(user, found.project.slug, access.Can.MANAGE)
    with acting(actor, access.Can.MANAGE) as project:
        committed = project.imports.filter(job=found, finished=True).exists()
        row = project.jobs.filter(pk=job, state__in=Job.ACTIVE, task__in=CANCELLABLE)
        if committed or not row.update(state=Job.State.CANCELLED, finished_at=timezone.now()):
            raise Conflict("This job has ended, or is past the point where it can be stopped.")
        record(actor, f"cancelled the job “{found.title}”")
        if removal.leftovers().filter(job=found).exists():
            removal.sweep_later(actor)
    jobs.send_next(found)
    found.refresh_from_db()
    return found


def last_failure(project: Project) -> Job | None:
    """The latest job, if it failed. Imports have a page that tells of their own."""
    job = of(project).filter(lane="data").first()
    return job if job and job.state == Job.State.FAILED and job.task != "import_file" else None
