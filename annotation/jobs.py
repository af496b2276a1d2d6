"""Long work that survives a crash.

A broker may lose a message or deliver it twice. So a worker claims the Job row by a conditional
update, keeps it alive with a heartbeat, and sends again whatever has gone stale. The work itself
must be safe to start again from the top, as it also does after an outage of the database.
"""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from celery import current_app
from django.db import Error, IntegrityError, connection, transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from annotation import announcements, outages
from annotation.errors import Refusal
from annotation.models import Annotator, Job, WebhookEvent, Worker

log = logging.getLogger(__name__)

RESULTS_LANE = "results"  # for the jobs that only work out a page's figures
STALE_AFTER = timedelta(seconds=15)
MAX_ATTEMPTS = 3  # of a job whose worker dies
MAX_INTERRUPTIONS = 10  # beyond these, the job itself may be what brings the database down
RETRY_SECONDS = 1
REST_PER_WORK = 4  # a recurring job waits this many times its duration, to leave CPU for annotators
MAX_REST = timedelta(minutes=10)
Result = dict[str, Any]

_running_here: set["JobRun"] = set()
_was_cut_off = threading.Event()


class Superseded(Exception):
    """The job was cancelled, or another worker took it over while this one stood still."""


class Failure(Refusal):
    """Ends a job with a message, and with findings that a page can show beside it."""

    def __init__(self, message: str, result: Result) -> None:
        super().__init__(message)
        self.result = result


@dataclass(frozen=True, eq=False)
class JobRun:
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
    """Queue a job. A project runs the jobs of one `lane` one at a time, in order."""
    job = Job.objects.create(
        project=actor.project, actor=actor, task=task, title=title, lane=lane, arguments=arguments
    )
    transaction.on_commit(lambda: _send(job))
    return job


def send(task: str, key: int) -> bool:
    """Ask a worker to run a task on the row with this key. False if the broker is away."""
    try:
        current_app.send_task(task, args=[key], retry=False)
    except Exception as error:  # each broker fails in ways of its own
        log.warning("The broker did not take %s %s: %s", task, key, error)
        return False
    return True


def _send(job: Job) -> None:
    if not send(job.task, job.pk):
        with suppress(Error):  # the job is safe, and this only brings it up at the next tick
            unsent = Job.objects.filter(pk=job.pk, state=Job.State.QUEUED)
            unsent.update(touched_at=timezone.now() - STALE_AFTER)


def run(job_id: int, work: Callable[[JobRun], Result]) -> None:
    """Do a job, unless it is done, taken, or has to wait for its lane."""
    job = _claim(job_id)
    if job is None:
        return
    attempt = JobRun(job)
    _running_here.add(attempt)
    try:
        outcome = _outcome(attempt, work)
        if outcome:
            _record(attempt, outcome)
    finally:
        _running_here.discard(attempt)
    # Trying a full disk again at once would only spin. The job is sent when it has gone stale.
    if outcome.get("error") != outages.DATABASE_FULL.message:
        send_next(job)


def _outcome(attempt: JobRun, work: Callable[[JobRun], Result]) -> dict[str, Any]:
    """The changes to the job's row."""
    try:
        return {"state": Job.State.DONE, "progress": 1, "result": work(attempt)}
    except Superseded:
        return {}
    except Refusal as refusal:
        result = refusal.result if isinstance(refusal, Failure) else None
        return {"state": Job.State.FAILED, "error": str(refusal), "result": result}
    except Exception as error:
        if outage := outages.behind(error):
            log.warning("Job %s was interrupted: %s", attempt.job.pk, error)
            return _interrupted(attempt.job, outage)
        log.exception("Job %s failed", attempt.job.pk)
        reason = f"The job stopped unexpectedly: {error}. The server's log has the details."
        return {"state": Job.State.FAILED, "error": reason}


def _interrupted(job: Job, outage: outages.Outage) -> dict[str, Any]:
    """The job is queued again: one that stopped halfway could leave gold or a round incomplete."""
    if outage in (outages.DISK_FULL, outages.STORAGE_AWAY):
        return {"state": Job.State.FAILED, "error": outage.message}
    if outage is not outages.DATABASE_FULL and job.interruptions >= MAX_INTERRUPTIONS:
        reason = "The database failed again and again during this job. Its log may say why."
        return {"state": Job.State.FAILED, "error": reason}
    interruptions = job.interruptions + 1
    return {"state": Job.State.QUEUED, "error": outage.message, "interruptions": interruptions}


def _record(attempt: JobRun, outcome: dict[str, Any]) -> None:
    """Waits out an outage. Else the job would be taken for dead, and its reason lost."""
    while True:
        when = "touched_at" if outcome["state"] == Job.State.QUEUED else "finished_at"
        try:
            _update(attempt.job, attempt.own_row(), **outcome, **{when: timezone.now()})
        except Error as error:
            if not outages.behind(error):
                raise
            connection.close()
            time.sleep(RETRY_SECONDS)
        else:
            return


def _update(job: Job, row: QuerySet[Job], **changes: Any) -> None:
    """Change the job if `row` still finds it, and announce a failure of any but a page's job."""
    if changes["state"] != Job.State.FAILED or job.lane == RESULTS_LANE:
        row.update(**changes)
        return
    with transaction.atomic():
        if row.update(**changes):
            announcements.announce(job.project, WebhookEvent.JOB_FAILED, job=job.pk, task=job.task)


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
                state=Job.State.RUNNING,
                attempts=F("attempts") + 1,
                touched_at=timezone.now(),
                error="",
            )
            return Job.objects.select_related("actor__project").get(pk=job_id) if claimed else None
    except IntegrityError:  # the lane is busy; the job in it will send this one when it ends
        return None


def beat() -> None:
    """Every few seconds: show that this worker's jobs are alive."""
    for attempt in list(_running_here):
        attempt.own_row().update(touched_at=timezone.now())


def tend(worker_name: str) -> None:
    """Every few seconds: show that this worker is alive, and send stale jobs again."""
    now = timezone.now()
    try:
        Worker.objects.update_or_create(name=worker_name, defaults={"seen_at": now})
    except Error:
        _was_cut_off.set()
        raise
    if _was_cut_off.is_set():  # no heart could beat meanwhile, so silence proves nothing
        Job.objects.filter(state=Job.State.RUNNING).update(touched_at=now)
        _was_cut_off.clear()

    stale = Job.objects.filter(state__in=Job.ACTIVE, touched_at__lt=now - STALE_AFTER)
    for job in stale.order_by("pk"):
        unchanged = Job.objects.filter(pk=job.pk, state=job.state, touched_at=job.touched_at)
        deaths = job.attempts - job.interruptions
        if deaths >= MAX_ATTEMPTS:
            reason = f"The worker died {deaths} times on this job. It may lack memory."
            _update(job, unchanged, state=Job.State.FAILED, error=reason, finished_at=now)
        elif unchanged.update(state=Job.State.QUEUED, touched_at=now):
            _send(job)


def has_rested(finished_at: datetime, work: timedelta, least: timedelta) -> bool:
    """Whether a recurring job may run again, after a run that took as long as `work`."""
    return timezone.now() - finished_at >= max(least, min(REST_PER_WORK * work, MAX_REST))


def worker_is_running() -> bool:
    return Worker.objects.filter(seen_at__gte=timezone.now() - STALE_AFTER).exists()
