"""Freezes a project's gold and annotations into a zip that never changes."""

import hashlib
import re
import secrets
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.db.models import QuerySet

from annotation import jobs
from annotation.access import Can
from annotation.errors import Conflict, Invalid, NotFound
from annotation.formats.release import layout
from annotation.formats.release.details import OTHER, Details
from annotation.formats.release.draft import Draft
from annotation.models import Annotator, Gold, Job, Project, Release
from annotation.workflow.outside import rules
from annotation.workflow.release import cleaning, contents, datasheet, manifest, privacy
from annotation.workflow.transactions import acting, locked, record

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
    now = project.gold_changes, cleaning.stamp(project)
    return (release.gold_changes, release.redactions) != now


def has_gold(project: Project) -> bool:
    return Gold.objects.filter(question__project=project).exists()


def start(actor: Annotator, version: str, notes: str = "", **details: Any) -> Job:
    """`details` change what the lead last said of the data set, for this and later versions."""
    if not VERSION.fullmatch(version):
        raise Invalid("version", "Use letters, digits, dots and dashes, such as 1.0.0.")
    with acting(actor, Can.MANAGE) as project:
        building = project.jobs.filter(task="build_release", state__in=Job.ACTIVE)
        taken = [job.arguments["version"] for job in building]
        if version in taken or published(project).filter(version=version).exists():
            raise Conflict(f"Version {version} exists, and a release never changes. Use a new one.")
        if not has_gold(project):
            raise Conflict("There is no gold to release yet. Label some items first.")
        rules.catch_up(project)
        return jobs.enqueue(
            actor,
            "build_release",
            f"Building release {version}",
            lane="data",
            version=version,
            notes=notes,
            details=asdict(datasheet.save(actor, **details)),
        )


def build(attempt: jobs.Run) -> jobs.Result:
    actor, version = attempt.job.actor, attempt.job.arguments["version"]
    project = actor.project
    gold_changes, redactions = project.gold_changes, cleaning.stamp(project)
    if not published(project).filter(version=version).exists():
        with tempfile.TemporaryDirectory() as scratch:
            draft = Draft(Path(scratch))
            facts = _fill(attempt, draft)
            with draft.seal().open("rb") as file:
                sha256 = hashlib.file_digest(file, "sha256").hexdigest()
                stored = default_storage.save(f"releases/{secrets.token_hex(16)}.zip", File(file))
        try:
            with locked(project):
                attempt.report(1)
                project.releases.create(
                    version=version,
                    file=stored,
                    size=default_storage.size(stored),
                    sha256=sha256,
                    manifest=facts,
                    gold_changes=gold_changes,
                    redactions=redactions,
                    author=actor,
                )
                record(actor, f"released version {version}")
        except jobs.Superseded:
            default_storage.delete(stored)
            raise
    release = access_release(project, version)
    return {"version": version, "sha256": release.sha256, "rows": release.manifest["rows"]}


def _fill(attempt: jobs.Run, draft: Draft) -> layout.Manifest:
    project, given = attempt.job.actor.project, attempt.job.arguments
    details = Details(**given["details"])
    team = privacy.names(project, details)
    writer = contents.Writer(attempt, draft, details, team)
    schemas = writer.write()
    if not writer.tally.rows.total():
        raise Conflict("No item with gold has a text, so there is nothing to release. Import them.")
    for number, text in privacy.guidelines(project, team):
        draft.add_text(f"guidelines/version-{number}.md", text)
        draft.add_text("guidelines.md", text)
    if details.license == OTHER:
        draft.add_text(layout.LICENSE, f"{details.license_name}\n\n{details.license_text}\n")
    facts = manifest.build(
        project, given["version"], given["notes"], details, writer.tally, team.mask
    )
    draft.describe(facts, schemas)
    return facts
