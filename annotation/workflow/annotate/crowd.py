"""Crowd workers: they join by a project's study link, with no account, and can only label."""

import re
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import Count, F, Max, OuterRef, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce
from django.utils import timezone

from annotation.access import Can, require
from annotation.errors import Conflict, Invalid, NotFound
from annotation.formats.writing import write
from annotation.models import Annotator, Assignment, CrowdWorker, Project, Role, Study
from annotation.workflow.annotate import leases, queue
from annotation.workflow.quality import holds
from annotation.workflow.throttles import Limit
from annotation.workflow.transactions import acting, locked, record

WORKER_ID = re.compile(r"[\w.-]{1,100}", re.ASCII)
PAYMENT_COLUMNS = (
    *("worker_id", "annotator", "platform_study", "platform_session", "answered", "skipped"),
    *("seconds_labeling", "consented_at", "last_answer_at", "finished_at"),
)


@dataclass(frozen=True)
class Arrival:
    """What a crowd platform adds to the link."""

    worker_id: str = ""
    study: str = ""
    session: str = ""


def study_of(project: Project) -> Study | None:
    return Study.objects.filter(project=project).first()


def access_own_study(project: Project) -> Study:
    if study := study_of(project):
        return study
    raise NotFound("This project has no study link yet.")


def set_up(actor: Annotator, **fields: Any) -> Study:
    """Make the project's study link, or change it. A closed link serves no more items."""
    with acting(actor, Can.MANAGE) as project:
        study = study_of(project) or Study(project=project)
        for name, value in fields.items():
            setattr(study, name, value)
        for name in ("consent", "cap"):
            if not getattr(study, name):
                raise Invalid(name, "This field is required.")
        if not study.completion_code and not study.completion_url:
            study.completion_code = secrets.token_hex(4).upper()
        study.save()
        crowd = project.annotators.filter(origin=Annotator.Origin.CROWD)
        if crowd.exclude(quota=study.cap).update(quota=study.cap) or not study.is_open:
            leases.take_back(Assignment.objects.filter(annotator__in=crowd))
        record(actor, "saved the study link" if study.is_open else "closed the study link")
        return study


def access_study(token: str) -> Study:
    if study := Study.objects.filter(token=token).select_related("project").first():
        return study
    raise NotFound("This study link is not known. Check that you copied all of it.")


def find_worker(token: str, worker_id: str) -> CrowdWorker | None:
    workers = CrowdWorker.objects.select_related("study", "annotator__project")
    return workers.filter(study__token=token, worker_id=worker_id).first()


def is_recruiting(project: Project) -> bool:
    study = study_of(project)
    return study is not None and not obstacle(study)


def obstacle(study: Study) -> str:
    """Why nobody new can join now, or "" if they can."""
    if not study.is_open or study.project.archived_at:
        return "This study is closed."
    if study.workers.count() >= study.max_workers:
        return "This study has all the people it needs."
    if not study.project.rounds.filter(state="open", ready=True, everyone=True).exists():
        return "This study has no work just now. Please try again later."
    return ""


def check_arrival(arrival: Arrival) -> None:
    if not all(WORKER_ID.fullmatch(part) for part in vars(arrival).values() if part):
        message = "The link does not carry a valid worker id. Open it from your crowd platform."
        raise Invalid("worker_id", message)


def join(study: Study, arrival: Arrival, address: str = "") -> CrowdWorker:
    """Record a worker's consent. Someone who comes again gets their earlier place."""
    check_arrival(arrival)
    with locked(study.project) as project:
        if known := find_worker(study.token, arrival.worker_id):
            return known
        study.refresh_from_db()
        if reason := obstacle(study):
            raise Conflict(reason)
        _count_newcomer(study, address)
        annotator = project.annotators.create(
            # Not the worker id, which would let whoever reads a report resume as this worker.
            name=f"crowd:{study.workers.count() + 1}",
            origin=Annotator.Origin.CROWD,
            role=Role.ANNOTATOR,
            quota=study.cap,
        )
        return study.workers.create(
            annotator=annotator,
            worker_id=arrival.worker_id or secrets.token_hex(12),
            platform_study=arrival.study,
            platform_session=arrival.session,
            consent=study.consent,
        )


def _count_newcomer(study: Study, address: str) -> None:
    """So that a script cannot take all places at once. The caller holds the project's lock."""
    last_minute = study.workers.filter(consented_at__gt=timezone.now() - timedelta(minutes=1))
    if last_minute.count() >= study.max_per_minute:
        raise Conflict("Many people are joining just now. Open the link again in a minute.")
    from_address = Limit(f"new workers in study {study.token}", study.max_per_address)
    if from_address.is_reached(address):
        raise Conflict(
            "Many people have just joined from your network. "
            "Open the link again in a quarter of an hour."
        )
    from_address.strike(address)


def take(worker: CrowdWorker, count: int) -> list[Assignment]:
    """As the queue, but skips are capped too, or one could page through the whole project."""
    actor = worker.annotator
    require(actor, Can.LABEL)
    skipped = actor.assignments.filter(state=Assignment.State.SKIPPED).count()
    if worker.finished_at or not worker.study.is_open or skipped >= worker.study.cap:
        return []
    return queue.take(actor, count)


def has_more_to_do(worker: CrowdWorker) -> bool:
    """Someone who is paused, or has the quiz ahead of them, has not come to the end."""
    if worker.finished_at or not worker.study.is_open:
        return False
    return bool(holds.on(worker.annotator) or take(worker, 1))


def finish(worker: CrowdWorker) -> bool:
    """Whether they have earned the completion code: some work is done, and none is left."""
    started = worker.annotator.annotations.exists()
    if started and not worker.finished_at and not has_more_to_do(worker):
        with locked(worker.annotator.project):
            worker.finished_at = timezone.now()
            worker.save(update_fields=["finished_at"])
            leases.take_back(worker.annotator.assignments.all())
    return worker.finished_at is not None


def work_done(study: Study) -> QuerySet[CrowdWorker]:
    """Workers with all that they answered, whether or not it came to count."""
    skipped = Assignment.objects.filter(
        annotator=OuterRef("annotator"), state=Assignment.State.SKIPPED
    )
    skips = skipped.values("annotator").annotate(n=Count("pk")).values("n")
    return study.workers.annotate(
        name=F("annotator__name"),
        answered=Count("annotator__annotations"),
        skipped=Coalesce(Subquery(skips), 0),
        seconds_labeling=Sum("annotator__annotations__seconds", default=0),
        last_answer_at=Max("annotator__annotations__created_at"),
    ).order_by("pk")


def payment_table(actor: Annotator) -> Iterator[bytes]:
    require(actor, Can.EXPORT)
    rows: Any = work_done(access_own_study(actor.project)).values()
    shaped = [
        row
        | {"annotator": row["name"], "seconds_labeling": round(row["seconds_labeling"])}
        | {k: v and v.isoformat(timespec="seconds") for k, v in row.items() if k.endswith("_at")}
        for row in rows
    ]
    return write("csv", PAYMENT_COLUMNS, shaped)
