"""Celery tasks for the workbench."""

from celery import shared_task

from annotation import jobs
from classifier.workflow.workbench import experiments, fitting, scoring, uses


@shared_task(name=experiments.TASK)
def train_experiment(job: int) -> None:
    fitting.take_turn(job)


@shared_task(name=scoring.TASK)
def score_on_test(job: int) -> None:
    jobs.run(job, scoring.run)


@shared_task(name=uses.EXPLAIN)
def explain_prediction(job: int) -> None:
    jobs.run(job, uses.explain)
