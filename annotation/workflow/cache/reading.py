"""Gives a page its slow figures: computed on the spot for a small project, or else cached.

Only a visit starts a refresh, so a project that nobody looks at costs nothing. Results are shared
by all who may open the page: a function that is read here must not depend on who asks.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from hashlib import sha256
from typing import Any, TypeVar

from django.utils import timezone

from annotation.access import Can, require
from annotation.jobs import has_rested
from annotation.models import Annotator, Job, StoredResult
from annotation.workflow.cache import fingerprints, packing, refreshing

T = TypeVar("T")

MIN_REST = timedelta(seconds=30)
# A fingerprint misses changes due to time alone, such as a forecast or an expired lease.
TRUSTED_FOR = timedelta(hours=1)


class NotReady(Exception):
    """A page cannot be shown before a result that is not there yet."""


@dataclass
class CacheReader:
    """Reads cached results for one request. With no actor it always computes, as the API needs."""

    actor: Annotator | None = None
    as_of: datetime | None = None  # when the oldest stale result that was returned was computed
    lacking: bool = False  # whether a requested result has never been computed
    jobs: list[Job] = field(default_factory=list)  # under way for the results asked for
    error: str = ""

    def get(
        self,
        work: Callable[..., T],
        *arguments: Any,
        slow: bool,
        lasting: bool = False,
        basis: str = "",
    ) -> T | None:
        """`work(*arguments)`, or None until a job has first done it.

        A result from another `basis` is not shown at all, where one that is merely old comes with a
        notice. A `lasting` one follows from its arguments and basis alone, so it is never old.
        """
        if self.actor is None or not slow:
            return work(*arguments)
        require(self.actor, Can.REVIEW)
        project, call = self.actor.project, (packing.name_of(work), packing.pack(arguments))
        # The key includes the code and the set-up, so a result from older ones is never shown.
        about = (fingerprints.CODE, project.setup_stamp, basis, *call)
        key = sha256(repr(about).encode()).hexdigest()
        row = refreshing.results_of(project).filter(key=key).first() or StoredResult()
        found: T | None = None
        if row.value:
            with suppress(packing.Gone):
                found = packing.unpack(row.value, project)
        if found is not None and (lasting or self._is_current(row)):
            return found
        if found is None or row.as_of is None:
            self.lacking = True
        else:
            self.as_of = min(row.as_of, self.as_of or row.as_of)
        if row.job and row.job.state in Job.ACTIVE:
            self.jobs.append(row.job)
        elif self._is_due(row, lacking=found is None):
            self.jobs.append(refreshing.start(self.actor, key, *call))
        elif row.job and row.job.error:
            self.error = row.job.error
        return found

    def need(
        self,
        work: Callable[..., T],
        *arguments: Any,
        slow: bool,
        lasting: bool = False,
        basis: str = "",
    ) -> T:
        found = self.get(work, *arguments, slow=slow, lasting=lasting, basis=basis)
        if found is None:
            raise NotReady
        return found

    @property
    def last_job(self) -> Job | None:
        """The job that will end last, since these jobs run in order."""
        return max(self.jobs, key=lambda job: job.pk, default=None)

    @cached_property
    def _fingerprint(self) -> fingerprints.Fingerprint:
        assert self.actor
        return fingerprints.of(self.actor.project)

    def _is_current(self, row: StoredResult) -> bool:
        recent = row.as_of is not None and timezone.now() - row.as_of < TRUSTED_FOR
        return recent and fingerprints.Fingerprint(row.decisions, row.work) == self._fingerprint

    def _is_due(self, row: StoredResult, *, lacking: bool) -> bool:
        """Whether to refresh now: at once after a lead's action, or else after a waiting time."""
        if row.job is None or row.job.finished_at is None:
            return True
        if not row.job.error and (lacking or row.decisions != self._fingerprint.decisions):
            return True
        return has_rested(row.job.finished_at, timedelta(seconds=row.seconds), MIN_REST)
