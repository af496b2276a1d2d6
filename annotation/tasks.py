"""Celery tasks. Each takes a job's id and calls one workflow function."""

from collections.abc import Callable

from celery import shared_task

from annotation import jobs
from annotation.workflow import quick_start
from annotation.workflow.annotate import enrolment
from annotation.workflow.cache import refreshing
from annotation.workflow.corrections import files
from annotation.workflow.define import drops, tokens
from annotation.workflow.gold import settling, weighted_consensus
from annotation.workflow.gold_sources import rules
from annotation.workflow.imports import cleanup, lifecycle
from annotation.workflow.predictions import prediction_sets
from annotation.workflow.quality import aside
from annotation.workflow.release import cleaning, releases, scans
from annotation.workflow.rounds import steering
from annotation.workflow.table import bulk_actions
from annotation.workflow.webhooks import deliveries, finished_rounds

# The workflow function that does each job, by the name of its task.
JOBS: dict[str, Callable[[jobs.JobRun], jobs.Result]] = {
    "tokenize_items": tokens.update_all,
    "fill_round": enrolment.run,
    "replan_round": steering.replan,
    "settle_project": settling.settle_all,
    "follow_set_aside": aside.run,
    weighted_consensus.TASK: weighted_consensus.run,
    "build_release": releases.build,
    lifecycle.TASK: lifecycle.run,
    quick_start.TASK: quick_start.finish,
    cleanup.TASK: cleanup.clear_away,
    files.TASK: files.run,
    rules.TASK: rules.run,
    prediction_sets.TASK: prediction_sets.suggest,
    bulk_actions.TASK: bulk_actions.run,
    scans.TASK: scans.run,
    "redact_findings": cleaning.redact_all,
    "exclude_findings": cleaning.exclude_all,
}


def register_job(name: str, work: Callable[[jobs.JobRun], jobs.Result]) -> None:
    @shared_task(name=name)
    def run(job: int) -> None:
        jobs.run(job, work)


for name, work in JOBS.items():
    register_job(name, work)


@shared_task(name="watch_weights", every_tick=True)
def watch_weights(worker: str) -> None:
    weighted_consensus.poll()


@shared_task(name="tidy_uploads", every_tick=True)
def tidy_uploads(worker: str) -> None:
    cleanup.poll()
    drops.poll()


@shared_task(name="watch_rules", every_tick=True)
def watch_rules(worker: str) -> None:
    rules.poll()


@shared_task(name="tend_webhooks", every_tick=True)
def tend_webhooks(worker: str) -> None:
    finished_rounds.poll()
    deliveries.prune()


@shared_task(name=refreshing.TASK)
def refresh_result(job: int) -> None:
    refreshing.run_when_free(job)


@shared_task(name="tend_jobs", every_tick=True)
def tend_jobs(worker: str) -> None:
    jobs.tend(worker)
