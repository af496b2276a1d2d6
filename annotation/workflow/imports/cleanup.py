"""Deletes what a failed or undone import wrote, and uploads that are no longer needed."""

import time
from contextlib import suppress
from datetime import timedelta

from django.core.files.storage import default_storage
from django.db import Error, connection
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from annotation import disk_space, jobs
from annotation.models import Annotator, Assignment, Entry, Import, Item, Job, Upload
from annotation.workflow.annotate import enrolment
from annotation.workflow.core import job_status
from annotation.workflow.core.transactions import key_batches, locked
from annotation.workflow.gold import changed_gold
from annotation.workflow.imports.contract import ImportRun, importer
from annotation.workflow.overlap import leases

TASK = "sweep_imports"
KEPT_FOR = timedelta(days=7)
OUT_OF_ROOM = "out_of_room"  # in the result of an import that failed on a full disk
_NEEDS_ITS_FILE = Q(finished=True) | Q(job__state__in=Job.ACTIVE)
_EVERY_SECONDS = 30

_due_at = 0.0


def withdraw_items(source: Import) -> None:
    """Stop serving the items that an undo will delete or empty. The caller holds the lock."""
    doomed = Entry.objects.filter(item__source=source).exclude(item__in=_filled_since(source))
    emptied = Entry.objects.filter(item__text_source=source, answered=0)
    for entries in (doomed, emptied):
        # Delete the leases, so that a late answer is refused and not stored only to be deleted.
        Assignment.objects.filter(entry__in=entries, annotation=None).delete()
        leases.withdraw(entries)


def leftovers() -> QuerySet[Import]:
    """Imports that began and did not finish, and of which something may be left."""
    return Import.objects.filter(finished=False, swept=False, job__attempts__gt=0)


def sweep_later(actor: Annotator, title: str = "Clearing away an unfinished import") -> Job:
    return jobs.enqueue(actor, TASK, title, lane="data")


def sweep(attempt: jobs.JobRun) -> jobs.Result:
    """Delete what unfinished imports left. The lane lets only one import run at a time."""
    project, deleted = attempt.job.actor.project, 0
    left = leftovers().filter(project=project)
    for source in left.select_related("job"):
        run = ImportRun(attempt, source)
        for keys in key_batches(_filled_since(source)):  # these stay, as the later import's
            with run.step():
                Item.objects.filter(pk__in=keys).update(source=F("text_source"), text_source=None)
        importer(source.kind).discard(run)
        run.delete(source.claims.all())
        total, done = source.items.count(), 0
        for keys in key_batches(source.items.all()):
            # This raises in a cancelled run, which must not delete what the next one stages.
            with (
                run.step(done / total if attempt.job.task == TASK else 0),
                changed_gold.announcing(run.project, keys),
            ):
                _delete_items(source, keys[0], keys[-1])
            done += len(keys)
        deleted += done
        left.filter(pk=source.pk).exclude(job__state__in=Job.ACTIVE).update(swept=True)
    if attempt.job.task == TASK:
        enrolment.refill_pilot(project)
    return {"items": deleted}


def clear_away(attempt: jobs.JobRun) -> jobs.Result:
    """Delete what unfinished and undone imports left, and free the space that it took."""
    result = sweep(attempt)
    disk_space.give_back()
    return result


def make_room(attempt: jobs.JobRun, source: Import) -> None:
    """Free a full disk: the file first, as deleting rows needs room. `tidy` retries any failure."""
    with suppress(Error, OSError):
        upload = source.upload
        if upload and upload.imports.filter(_NEEDS_ITS_FILE).exclude(pk=source.pk).exists():
            upload = None
        if upload:
            default_storage.delete(str(upload.file))
        with suppress(Error):
            disk_space.empty_log()
        clear_away(attempt)
        if upload:
            with locked(source.project):
                _delete_upload(upload)


def _delete_items(source: Import, first: int, last: int) -> None:
    """Delete a range of items. Nothing refers to merely staged texts, so those skip the cascade."""
    items = source.items.filter(pk__gte=first, pk__lte=last)
    if source.undone or source.kind != Import.Kind.ITEMS:
        items.only("pk").delete()
        return
    table = connection.ops.quote_name(Item._meta.db_table)
    with connection.cursor() as cursor:
        sql = f"DELETE FROM {table} WHERE source_id = %s AND id BETWEEN %s AND %s"
        cursor.execute(sql, [source.pk, first, last])


def _filled_since(source: Import) -> QuerySet[Item]:
    """Those of an import's items that got their text from another."""
    others = Import.objects.filter(project=source.project_id).exclude(pk=source.pk)
    return Item.objects.filter(text_source__in=others, source=source)


def poll() -> None:
    global _due_at
    if time.monotonic() >= _due_at:
        _due_at = time.monotonic() + _EVERY_SECONDS
        tidy()


def tidy() -> None:
    """Delete old uploads, and queue a sweep wherever an import's worker died."""
    for upload in _stale().select_related("project"):
        with locked(upload.project):
            if _stale().filter(pk=upload.pk).exists():  # else an import of it has just begun
                _delete_upload(upload)
    left = leftovers().filter(project__archived_at=None)
    for source in left.select_related("job__actor", "project"):
        if not (source.items.exists() or OUT_OF_ROOM in (source.job.result or {})):
            continue
        with locked(source.project) as project:
            if not job_status.active(project).exists():
                sweep_later(source.job.actor)


def _delete_upload(upload: Upload) -> None:
    """Delete an upload and the files of its rejected rows. The caller holds the project's lock."""
    rejected = upload.imports.exclude(rejected="")
    for name in [str(upload.file), *rejected.values_list("rejected", flat=True)]:
        default_storage.delete(name)
    rejected.update(rejected="")
    upload.delete()


def _stale() -> QuerySet[Upload]:
    before = timezone.now() - KEPT_FOR
    uses = Import.objects.filter(upload=OuterRef("pk"))
    in_use = Q(created_at__gte=before) | Q(job__state__in=Job.ACTIVE)
    old = Q(~Exists(uses.filter(in_use)), created_at__lt=before)
    did_not_fit = Exists(uses.filter(job__result__has_key=OUT_OF_ROOM))
    unwanted = Q(did_not_fit, ~Exists(uses.filter(_NEEDS_ITS_FILE)))
    return Upload.objects.filter(old | unwanted, project__deleted_at=None)
