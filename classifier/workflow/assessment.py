"""What is found out about a new run, once its suggestions are handed back."""

from annotation import jobs
from classifier.models import Run
from classifier.workflow.lessons import Lesson


def assess(attempt: jobs.Run, run: Run, lesson: Lesson) -> None:
    """Called once for each new run, in the training job. The next training waits for it.

    `runs.gold_seen(run)` has the validation and test gold, and `lesson.store` their features.
    """
