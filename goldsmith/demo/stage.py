"""What the demo's stories share. They call the same workflow functions as a team's pages."""

import json
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from random import Random
from typing import Any

from django.contrib.auth.models import User
from django.core.files.base import ContentFile

from annotation import jobs
from annotation.errors import Refusal
from annotation.models import Annotator, Assignment, Job, Project, Role, Upload
from annotation.workflow import guidelines, setups
from annotation.workflow.annotate import enrolment, queue
from annotation.workflow.imports import lifecycle, uploads
from annotation.workflow.imports.importers import items
from annotation.workflow.rounds import steering

SEED = 7


class Stage:
    """A demo project that the user leads, with a team of simulated annotators."""

    team_size = 3

    def __init__(self, user: User, name: str, slug: str, **setup: Any) -> None:
        slug = first_free(slug, lambda each: Project.objects.filter(slug=each).exists())
        self.lead = setups.create(user, name=name, slug=slug, is_demo=True, **setup)
        self.project, self.rng = self.lead.project, Random(SEED)
        self.team = {
            name: self.project.annotators.create(
                name=name, origin=Annotator.Origin.SIMULATED, role=Role.ANNOTATOR
            )
            for name in (f"sim-{n + 1}" for n in range(self.team_size))
        }

    def upload(self, name: str, rows: Iterable[dict[str, str]]) -> Upload:
        content = "".join(json.dumps(row) + "\n" for row in rows).encode()
        return uploads.store(self.lead, ContentFile(content, name=f"{name}.jsonl"))

    def import_rows(self, name: str, rows: Iterable[dict[str, str]], **options: Any) -> None:
        run_now(items.start(self.lead, self.upload(name, rows), **options), lifecycle.run)

    def publish(self, text: str, note: str = "") -> None:
        version = guidelines.publish(self.lead, text, note).version
        for member in self.team.values():
            guidelines.mark_read(member, version)

    def open_main(self, skip_pilot_reason: str = "") -> None:
        _, job = steering.open_main(self.lead, skip_pilot_reason=skip_pilot_reason, overlap=2)
        run_now(job, enrolment.run)

    def turns(self, each: int, most: int = 10) -> Iterator[tuple[Annotator, Assignment]]:
        """Everyone takes `each` items, in turns of uneven length so that all pairs meet."""
        left = dict.fromkeys(self.team, each)
        while waiting := [name for name in left if left[name]]:
            for name in self.rng.sample(waiting, len(waiting)):
                turn = min(self.rng.randint(min(4, most), most), left[name])
                left[name] -= turn
                for assignment in queue.take(self.team[name], turn):
                    yield self.team[name], assignment


def first_free(stem: str, taken: Callable[[str], bool]) -> str:
    names = (stem if n == 1 else f"{stem}-{n}" for n in count(1))
    return next(name for name in names if not taken(name))


def run_now(job: Job | None, work: Callable[[jobs.JobRun], jobs.Result]) -> None:
    """No worker could see the job before the demo is committed. One that hears later ignores it."""
    assert job is not None
    jobs.run(job.pk, work)
    job.refresh_from_db()
    if job.state != Job.State.DONE:
        raise Refusal(f"The demo could not be built. {job.title}: {job.error}")
