"""Celery tasks for what a lead does with a trained model."""

from celery import shared_task

from annotation import jobs
from classifier.workflow import learning_curve, model_labels, outside_sets, predicting


@shared_task(name=learning_curve.TASK)
def draw_learning_curve(job: int) -> None:
    jobs.run(job, learning_curve.draw)


@shared_task(name="score_outside_set")
def score_outside_set(job: int) -> None:
    jobs.run(job, outside_sets.score)


@shared_task(name="label_by_model")
def label_by_model(job: int) -> None:
    jobs.run(job, model_labels.label)


@shared_task(name="sweep_model_labels")
def sweep_model_labels(job: int) -> None:
    jobs.run(job, model_labels.sweep)


@shared_task(name=predicting.TASK)
def answer_inquiry(inquiry: int) -> None:
    predicting.answer(inquiry)


@shared_task(name="watch_inquiries", every_tick=True)
def watch_inquiries(worker: str) -> None:
    predicting.answer_overdue()
