"""Long work that survives a crash.

A broker may lose a message or deliver it twice. So a worker claims the Job row by a conditional
update, keeps it alive with a heartbeat, and sends again whatever has gone stale. The work itself
must be safe to start again from the top.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from celery import current_app
from django.db import IntegrityError, close_old_connections, transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from annotation.errors import Refusal
from annotation.models import Annotator, Job, Worker

log = logging.getLogger(__name__)

STALE_AFTER = timedelta(seconds=15)
MAX_ATTEMPTS = 3

Result = dict[str, Any]

_running_here: set[int] = set()


class Superseded(Exception):
    """The job was cancelled, or another worker took it over while this one stood still."""


class Failure(Refusal):
    """Ends a job with a message, and with findings that a page can show beside it."""

    def __init__(self, message: str, result: Result) -> None:
        super().__init__(message)
        self.result = result


@dataclass(frozen=True)
class Run:
    """One attempt at a job."""

    job: Job

    def report(self, progress: float) -> None:
        """Record progress. Inside a transaction, this also keeps a superseded run from writing."""
        if not self.own_row().update(progress=min(progress, 1), touched_at=timezone.now()):
            raise Superseded

    def own_row(self) -> QuerySet[Job]:
        return Job.objects.filter(
            pk=self.job.pk, state=Job.State.RUNNING, attempts=self.job.attempts
        )


def enqueue(actor: Annotator, task: str, title: str, *, lane: str, **arguments: Any) -> Job:
    job = Job.objects.create(
        project=actor.project, actor=actor, task=task, title=title, lane=lane, arguments=arguments
    )
    transaction.on_commit(lambda: _send(job))
    return job


def _send(job: Job) -> None:
    try:
        current_app.send_task(job.task, args=[job.pk], retry=False)
    except Exception:  # whatever ails the broker, the row is safe and will be sent again
        log.warning("Could not reach the broker for job %s", job.pk, exc_info=True)


def run(job_id: int, work: Callable[[Run], Result]) -> None:
    """Do a job, unless it is done, taken, or has to wait for its lane."""
    job = _claim(job_id)
    if job is None:
        return
    attempt = Run(job)
    _running_here.add(job_id)
    try:
        outcome = {"state": Job.State.DONE, "progress": 1, "result": work(attempt)}
    except Superseded:
        send_next(job)
        return
    except Refusal as refusal:
        result = refusal.result if isinstance(refusal, Failure) else None
        outcome = {"state": Job.State.FAILED, "error": str(refusal), "result": result}
    except Exception as error:
        log.exception("Job %s failed", job_id)
        reason = f"The job stopped unexpectedly: {error}. The server's log has the details."
        outcome = {"state": Job.State.FAILED, "error": reason}
    finally:
        _running_here.discard(job_id)
    attempt.own_row().update(finished_at=timezone.now(), **outcome)
    send_next(job)


def send_next(job: Job) -> None:
    """Wake the job that waits behind one that has ended."""
    waiting = job.project.jobs.filter(lane=job.lane, state=Job.State.QUEUED).order_by("pk").first()
    if waiting:
        _send(waiting)


def _claim(job_id: int) -> Job | None:
    # A lane keeps its order, or a release could overtake the job that brings gold up to date.
    ahead = Job.objects.filter(
        project=OuterRef("project"), lane=OuterRef("lane"), state=Job.State.QUEUED, pk__lt=job_id
    )
    try:
        with transaction.atomic():
            claimed = Job.objects.filter(~Exists(ahead), pk=job_id, state=Job.State.QUEUED).update(
                state=Job.State.RUNNING, attempts=F("attempts") + 1, touched_at=timezone.now()
            )
            return Job.objects.select_related("actor__project").get(pk=job_id) if claimed else None
    except IntegrityError:  # the lane is busy; the job in it will send this one when it ends
        return None


def tend(worker_name: str) -> None:
    """A worker's round of housekeeping, every few seconds: heartbeats, then stale jobs."""
    close_old_connections()
    now = timezone.now()
    Worker.objects.update_or_create(name=worker_name, defaults={"seen_at": now})
    Job.objects.filter(pk__in=list(_running_here), state=Job.State.RUNNING).update(touched_at=now)

    for job in Job.objects.filter(state__in=Job.ACTIVE, touched_at__lt=now - STALE_AFTER):
        unchanged = Job.objects.filter(pk=job.pk, state=job.state, touched_at=job.touched_at)
        if job.attempts >= MAX_ATTEMPTS:
            reason = f"The worker died {job.attempts} times on this job. It may lack memory."
            unchanged.update(state=Job.State.FAILED, error=reason, finished_at=now)
        elif unchanged.update(state=Job.State.QUEUED, touched_at=now):
            _send(job)


def worker_is_running() -> bool:
    return Worker.objects.filter(seen_at__gte=timezone.now() - STALE_AFTER).exists()
