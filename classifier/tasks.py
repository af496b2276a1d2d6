"""Celery tasks. Only a worker loads this module."""

from celery import shared_task

from annotation import jobs
from classifier import report_tasks, workbench_tasks  # noqa: F401
from classifier.workflow import embedding, schedule, training


@shared_task(name=schedule.EMBED)
def embed_items(job: int) -> None:
    jobs.run(job, embedding.run)


@shared_task(name=schedule.TRAIN)
def train_models(job: int) -> None:
    jobs.run(job, training.run)


@shared_task(name="watch_gold", every_tick=True)
def watch_gold(worker: str) -> None:
    schedule.poll()
