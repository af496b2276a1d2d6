"""Celery tasks."""

from celery import shared_task

from annotation import jobs
from annotation.workflow.outside import predictions, rules


@shared_task(name=rules.TASK)
def apply_rules(job: int) -> None:
    jobs.run(job, rules.run)


@shared_task(name="watch_rules", every_tick=True)
def watch_rules(worker: str) -> None:
    rules.poll()


@shared_task(name=predictions.TASK)
def suggest_predictions(job: int) -> None:
    jobs.run(job, predictions.suggest)
