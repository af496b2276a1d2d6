"""Celery tasks. Only a worker loads this module, and scikit-learn with it."""

from celery import shared_task

from annotation import jobs
from classifier import report_tasks  # noqa: F401
from classifier.workflow import schedule, training


@shared_task(name="train_models")
def train_models(job: int) -> None:
    jobs.run(job, training.run)


@shared_task(name="watch_gold", every_tick=True)
def watch_gold(worker: str) -> None:
    schedule.poll()
