"""Celery tasks."""

from celery import shared_task

from annotation import jobs
from annotation.workflow.imports import lifecycle, removal, tidying


@shared_task(name=lifecycle.TASK)
def import_file(job: int) -> None:
    jobs.run(job, lifecycle.run)


@shared_task(name=removal.TASK)
def sweep_imports(job: int) -> None:
    jobs.run(job, removal.sweep)


@shared_task(name="tidy_uploads", every_tick=True)
def tidy_uploads(worker: str) -> None:
    tidying.poll()
