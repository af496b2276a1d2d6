"""Freezes a project's gold and annotations into a zip that never changes."""

import hashlib
import re
import shutil
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.db.models import QuerySet

from annotation import announcements, jobs
from annotation.access import Can
from annotation.errors import Conflict, Invalid, NotFound
from annotation.formats.release import layout, leaks
from annotation.formats.release.details import OTHER, Details
from annotation.formats.release.draft import ReleaseDraft
from annotation.formats.release.withheld import Withheld
from annotation.models import Annotator, EventKind, Gold, Job, Project, Release, WebhookEvent
from annotation.workflow.core import job_status, stored_files
from annotation.workflow.core.transactions import acting, locked, record
from annotation.workflow.gold_sources import rules
from annotation.workflow.release import cleaning, datasheet
from annotation.workflow.release.contents import manifest, masks, tables

VERSION = re.compile(r"[A-Za-z0-9][A-Za-z0-9._+-]{0,39}")


def published(project: Project) -> QuerySet[Release]:
    return project.releases.select_related("author").order_by("-pk")


def access_release(project: Project, version: str) -> Release:
    if release := published(project).filter(version=version).first():
        return release
    raise NotFound(f"There is no release {version}.")


def next_version(project: Project) -> str:
    last = published(project).first()
    if last and (parts := re.fullmatch(r"(v?\d+)\.(\d+)\.\d+", last.version)):
        return f"{parts[1]}.{int(parts[2]) + 1}.0"
    return "" if last else "1.0.0"


def is_outdated(release: Release, project: Project) -> bool:
    """Whether gold or redactions have changed since it was built."""
    now = project.gold_changes, cleaning.fingerprint(project)
    return (release.gold_changes, release.redactions) != now


def has_gold(project: Project) -> bool:
    return Gold.objects.filter(question__project=project).exists()


def start(actor: Annotator, version: str, notes: str = "", **details: Any) -> Job:
    """Queue a release. `details` update the datasheet, for this and later versions."""
    if not VERSION.fullmatch(version):
        raise Invalid("version", "Use letters, digits, dots and dashes, such as 1.0.0.")
    with acting(actor, Can.MANAGE) as project:
        building = project.jobs.filter(task="build_release", state__in=Job.ACTIVE)
        taken = [job.arguments["version"] for job in building]
        if version in taken or published(project).filter(version=version).exists():
            raise Conflict(f"Version {version} exists, and a release never changes. Use a new one.")
        if not has_gold(project):
            raise Conflict("There is no gold to release yet. Label some items first.")
        job_status.require_whole_gold(project)
        rules.catch_up(project)
        record(actor, EventKind.RELEASE_STARTED, version=version)
        return jobs.enqueue(
            actor,
            "build_release",
            f"Building release {version}",
            lane="data",
            version=version,
            notes=notes,
            details=asdict(datasheet.save(actor, **details)),
        )


def build(attempt: jobs.JobRun) -> jobs.Result:
    job = attempt.job
    project, version = job.actor.project, job.arguments["version"]
    if not published(project).filter(version=version).exists():
        _clear_earlier_attempts(job)
        job_status.require_whole_gold(project)  # a job ahead of this one may have failed
        with stored_files.provisional() as save:
            _publish(attempt, save)
    release = access_release(project, version)
    return {"version": version, "sha256": release.sha256, "rows": release.manifest["rows"]}


def _stem(job: Job, attempt: int) -> str:
    """An attempt's file name. It is predictable, so a retry can delete what a killed one left."""
    return f"{job.pk}-{job.seed:08x}-{attempt}"


def _clear_earlier_attempts(job: Job) -> None:
    for stem in (_stem(job, attempt) for attempt in range(1, job.attempts)):
        default_storage.delete(f"releases/{stem}.zip")
        for scratch in Path(tempfile.gettempdir()).glob(f"goldsmith-{stem}-*"):
            shutil.rmtree(scratch, ignore_errors=True)


def _publish(attempt: jobs.JobRun, save: stored_files.Save) -> None:
    job = attempt.job
    project, version, stem = job.actor.project, job.arguments["version"], _stem(job, job.attempts)
    gold_changes, redactions = project.gold_changes, cleaning.fingerprint(project)
    fingerprint, withheld = masks.fingerprint(project), masks.withheld_from(project)
    with tempfile.TemporaryDirectory(prefix=f"goldsmith-{stem}-") as scratch:
        draft = ReleaseDraft(Path(scratch))
        facts = _fill(attempt, draft, withheld)
        sealed = draft.seal()
        _check_for_leaks(attempt, sealed, withheld)
        with sealed.open("rb") as file:
            sha256, size = hashlib.file_digest(file, "sha256").hexdigest(), file.tell()
            stored = save(f"releases/{stem}.zip", File(file))
    with locked(project):
        attempt.report(1)
        if masks.fingerprint(project) != fingerprint:
            raise Conflict(
                "Redactions or exclusions changed while the release was built, "
                "or a worker withdrew. Start it again."
            )
        project.releases.create(
            version=version,
            file=stored,
            size=size,
            sha256=sha256,
            manifest=facts,
            gold_changes=gold_changes,
            redactions=redactions,
            author=job.actor,
        )
        record(job.actor, EventKind.RELEASE_MADE, version=version)
        announcements.announce(project, WebhookEvent.RELEASE_MADE, version=version)


def _check_for_leaks(attempt: jobs.JobRun, sealed: Path, withheld: Withheld) -> None:
    for leak in leaks.search(sealed, withheld) if withheld else ():
        attempt.report(0.97)
        if leak:
            raise Conflict(
                f"Nothing was released: {leak.file} would hold “{leak.words[:60]}” in "
                f"{leak.place}, though that is redacted or excluded. Rename what holds it, or "
                "undo the redaction."
            )


def _fill(attempt: jobs.JobRun, draft: ReleaseDraft, withheld: Withheld) -> layout.Manifest:
    project, given = attempt.job.actor.project, attempt.job.arguments
    details = Details(**given["details"])
    team = masks.names(project, details)
    writer = tables.ReleaseWriter(attempt, draft, details, team, withheld)
    schemas = writer.write()
    if not writer.tally.rows.total():
        raise Conflict("No item with gold has a text, so there is nothing to release. Import them.")
    for number, text in masks.guidelines(project, team, withheld):
        draft.add_text(f"guidelines/version-{number}.md", text)
        draft.add_text("guidelines.md", text)
    if details.license == OTHER:
        draft.add_text(
            layout.LICENSE, withheld.mask(f"{details.license_name}\n\n{details.license_text}\n")
        )

    def mask(text: str) -> str:
        """Mask redactions before names, or a masked name inside one would stop it from matching."""
        return team.mask(withheld.mask(text))

    facts = manifest.build(project, given["version"], given["notes"], details, writer.tally, mask)
    if preferences := writer.preferences.facts():
        facts["preferences"] = preferences
    facts = withheld.manifest(facts)
    draft.describe(facts, schemas)
    return facts
