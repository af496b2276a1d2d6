"""A worker's housekeeping: old uploads, and what an import left when its worker died for good."""

import time
from datetime import timedelta

from django.core.files.storage import default_storage
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from annotation.models import Import, Job, Upload
from annotation.workflow.imports import removal
from annotation.workflow.transactions import locked

KEPT_FOR = timedelta(days=7)
_EVERY_SECONDS = 3600

_due_at = 0.0


def poll() -> None:
    global _due_at
    if time.monotonic() >= _due_at:
        _due_at = time.monotonic() + _EVERY_SECONDS
        tidy()


def tidy() -> None:
    for upload in _stale().select_related("project"):
        with locked(upload.project):
            if not _stale().filter(pk=upload.pk).exists():  # an import of it has just begun
                continue
            rejected = upload.imports.exclude(rejected="")
            for name in [str(upload.file), *rejected.values_list("rejected", flat=True)]:
                default_storage.delete(name)
            rejected.update(rejected="")
            upload.delete()
    leftovers = removal.leftovers().filter(project__archived_at=None)
    for source in leftovers.select_related("job__actor", "project"):
        with locked(source.project) as project:
            busy = project.jobs.filter(lane="data", state__in=Job.ACTIVE)
            if not busy.exists() and source.items.exists():
                removal.sweep_later(source.job.actor)


def _stale() -> QuerySet[Upload]:
    before = timezone.now() - KEPT_FOR
    in_use = Q(created_at__gte=before) | Q(job__state__in=Job.ACTIVE)
    uses = Import.objects.filter(in_use, upload=OuterRef("pk"))
    return Upload.objects.filter(~Exists(uses), created_at__lt=before, project__deleted_at=None)
