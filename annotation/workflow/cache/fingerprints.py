"""Tells cheaply whether a project, or Goldsmith itself, has changed since a result was made.

A fingerprint is read from rows that each change writes anyway, so it adds no cost to labeling.
"""

from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from django.db.models import Exists, Max, OuterRef, Subquery

from annotation.jobs import RESULTS_LANE
from annotation.models import Annotation, Assignment, Project, Revision


def _digest_of_code() -> str:
    digest, root = sha256(), Path(__file__).parents[3]
    for app in ("annotation", "classifier"):
        for path in sorted((root / app).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()


# Read at the start, as the files may be replaced under a process that keeps running.
CODE = _digest_of_code()


@dataclass(frozen=True)
class Fingerprint:
    decisions: str  # changes with a lead's actions and their jobs; results are refreshed at once
    work: str  # changes with labeling and work on single items; refreshes are rate-limited


def decisions(project: Project) -> str:
    event = project.events.filter(item=None).order_by("pk").values_list("pk", flat=True).last()
    data_job = project.jobs.filter(lane="data").aggregate(last=Max("finished_at"))["last"]
    return f"{event} {data_job}"


def of_items(project: Project) -> str:
    """Changes when items come or go, or their texts or fields change, and not with labeling."""
    return f"{decisions(project)} {project.corrections.aggregate(last=Max('pk'))['last']}"


def of(project: Project) -> Fingerprint:
    events = project.events.order_by("pk").values_list("pk", flat=True)
    jobs = project.jobs.exclude(lane__in=(RESULTS_LANE, "data"))
    ended = dict(jobs.values_list("lane").annotate(Max("finished_at")).order_by("lane"))

    theirs = Assignment.objects.filter(annotator=OuterRef("pk"), ended_at__isnull=False)
    latest = Subquery(theirs.order_by("-ended_at").values("ended_at")[:1])
    answer = project.annotators.aggregate(last=Max(latest))["last"]
    # Search from the revisions' side, as there are far fewer of them than annotations.
    ours = Annotation.objects.filter(pk=OuterRef("annotation"), round__project=project)
    revision = Revision.objects.filter(Exists(ours)).values_list("pk", flat=True).last()
    work = (project.gold_changes, answer, revision, events.last(), *ended.values())
    return Fingerprint(decisions(project), " ".join(map(str, work)))
