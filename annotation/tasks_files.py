"""Celery tasks."""

from celery import shared_task

from annotation import jobs
from annotation.workflow.imports import lifecycle, removal


@shared_task(name=lifecycle.TASK)
def import_file(job: int) -> None:
    jobs.run(job, lifecycle.run)


@shared_task(name=removal.TASK)
def sweep_imports(job: int) -> None:
    jobs.run(job, removal.sweep)
