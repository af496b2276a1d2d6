"""Celery tasks."""

from celery import shared_task

from annotation import jobs
from annotation.workflow.release import cleaning, scans


@shared_task(name=scans.TASK)
def scan_items(job: int) -> None:
    jobs.run(job, scans.run)


@shared_task(name="redact_findings")
def redact_findings(job: int) -> None:
    jobs.run(job, cleaning.redact_all)


@shared_task(name="exclude_findings")
def exclude_findings(job: int) -> None:
    jobs.run(job, cleaning.exclude_all)
