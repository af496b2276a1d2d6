"""Freezes a project's gold and annotations into a zip that never changes."""

import hashlib
import re
import secrets
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.db.models import QuerySet

from annotation import jobs
from annotation.access import Can
from annotation.errors import Conflict, Invalid, NotFound
from annotation.formats import release as archive
from annotation.kinds import Passage, QuestionSpec, Vote, kind_of
from annotation.models import Annotator, Gold, Item, Job, Project, Release, Split
from annotation.stats.alpha import krippendorff_alpha
from annotation.workflow import specs
from annotation.workflow.release import exports
from annotation.workflow.review import adjudication, gold
from annotation.workflow.transactions import acting, key_batches, locked, record

VERSION = re.compile(r"[A-Za-z0-9][A-Za-z0-9._+-]{0,39}")
READ_BATCH = 300
# Clock times could be matched with a person's working hours, so a release leaves them out.
ANNOTATION_COLUMNS = [c for c in exports.ANNOTATION_COLUMNS if not c.endswith("_at")]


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


def start(actor: Annotator, version: str, notes: str = "") -> Job:
    if not VERSION.fullmatch(version):
        raise Invalid("version", "Use letters, digits, dots and dashes, such as 1.0.0.")
    with acting(actor, Can.MANAGE) as project:
        building = project.jobs.filter(task="build_release", state__in=Job.ACTIVE)
        taken = [job.arguments["version"] for job in building]
        if version in taken or published(project).filter(version=version).exists():
            raise Conflict(f"Version {version} exists, and a release never changes. Use a new one.")
        if not Gold.objects.filter(question__project=project).exists():
            raise Conflict("There is no gold to release yet. Label some items first.")
        title = f"Building release {version}"
        return jobs.enqueue(
            actor, "build_release", title, lane="data", version=version, notes=notes
        )


@dataclass
class Tally:
    rows: Counter[str] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)
    annotations: int = 0
    votes: dict[str, list[Vote]] = field(default_factory=lambda: defaultdict(list))


def build(attempt: jobs.Run) -> jobs.Result:
    actor, version = attempt.job.actor, attempt.job.arguments["version"]
    project = actor.project
    gold_changes = project.gold_changes
    if not published(project).filter(version=version).exists():
        with tempfile.TemporaryDirectory() as scratch:
            draft = archive.Draft(Path(scratch))
            manifest = _manifest(attempt, _write_rows(attempt, draft))
            for guideline in project.guidelines.all():
                draft.add_text(f"guidelines/version-{guideline.version}.md", guideline.text)
                draft.add_text("guidelines.md", guideline.text)
            with draft.seal(manifest).open("rb") as file:
                sha256 = hashlib.file_digest(file, "sha256").hexdigest()
                stored = default_storage.save(f"releases/{secrets.token_hex(16)}.zip", File(file))
        with locked(project):
            attempt.report(1)
            project.releases.create(
                version=version,
                file=stored,
                size=default_storage.size(stored),
                sha256=sha256,
                manifest=manifest,
                gold_changes=gold_changes,
                author=actor,
            )
            record(actor, f"released version {version}")
    release = access_release(project, version)
    return {"version": version, "sha256": release.sha256, "rows": release.manifest["rows"]}


def _write_rows(attempt: jobs.Run, draft: archive.Draft) -> Tally:
    """People may go on labeling: each item's gold and annotations are read at one moment."""
    project, tally = attempt.job.actor.project, Tally()
    stamp, questions = project.setup_stamp, specs.with_gold(project)
    columns = exports.gold_columns(project)
    everything = Item.objects.of(project)
    total, done = everything.count(), 0
    for keys in key_batches(everything, READ_BATCH):
        with locked(project):
            attempt.report(0.9 * (done := done + len(keys)) / total)
            found = Item.objects.filter(pk__in=keys).select_related("ambiguity").order_by("pk")
            items = {item.uid: item for item in found}
            settled = gold.by_item(Gold.objects.filter(item__in=keys))
            disputed = set(adjudication.disputed(project).filter(pk__in=keys))
            annotations = exports.annotation_rows(project, "pseudonym", item__in=keys)
        annotations = [row for row in annotations if row["left_out"] != "excluded"]
        if project.setup_stamp != stamp:
            raise Conflict("The questions changed while the release was built. Start it again.")
        annotated = {row["item"] for row in annotations}
        files = defaultdict(list)
        for item in items.values():
            row = exports.gold_row(item, questions, settled.get(item.pk, {}))
            if reason := _why_left_out(item, item.pk in settled, item in disputed):
                tally.left_out[reason] += 1
                if item.uid in annotated:
                    files[archive.UNSETTLED].append(row)
            else:
                tally.rows[item.split] += 1
                files[archive.split_file(item.split)].append(row)
        for name, rows in files.items():
            draft.add_rows(name, columns, rows)
        draft.add_rows(archive.ANNOTATIONS, ANNOTATION_COLUMNS, annotations)
        _count_votes(tally, annotations, items, questions)
    return tally


def _why_left_out(item: Item, has_gold: bool, disputed: bool) -> str:
    if item.excluded:
        return "ambiguous" if hasattr(item, "ambiguity") else "excluded"
    if item.bridge:
        return "bridging two splits"
    if has_gold:
        return ""
    return "disputed" if disputed else "without gold"


def _count_votes(
    tally: Tally, rows: list[exports.Row], items: dict[str, Item], questions: list[QuestionSpec]
) -> None:
    tally.annotations += len(rows)
    for question in questions:
        reads_passage = kind_of(question).reads_passage
        for row in rows:
            if not row["left_out"] and (value := row["stored"].get(question.id)) is not None:
                passage = items[row["item"]].passage if reads_passage else Passage()
                tally.votes[question.id].append(Vote(row["item"], row["annotator"], value, passage))


def _manifest(attempt: jobs.Run, tally: Tally) -> dict[str, Any]:
    project = attempt.job.actor.project
    return {
        "format": archive.FORMAT,
        "name": project.name,
        "description": project.description,
        "version": attempt.job.arguments["version"],
        "notes": attempt.job.arguments["notes"],
        "simulated": project.is_demo,
        "rows": {split: tally.rows[split] for split in Split.values},
        "left_out": dict(tally.left_out),
        "annotations": tally.annotations,
        "consensus": project.consensus,
        "guideline_version": project.guideline_version,
        "questions": [_describe(q, tally.votes[q.id]) for q in specs.questions(project)],
        "rounds": list(
            project.rounds.values(
                *("number", "kind", "further", "overlap", "overlap_share", "guideline_version"),
                *("max_overlap", "decision", "skip_pilot_reason"),
            )
        ),
    }


def _describe(question: QuestionSpec, votes: list[Vote]) -> dict[str, Any]:
    kind = kind_of(question)
    described: dict[str, Any] = {
        "name": question.name,
        "kind": question.kind,
        "prompt": question.prompt,
        "settings": question.settings,
        "labels": [{"name": each.name, "definition": each.definition} for each in question.labels],
    }
    if kind.has_gold:
        level = kind.level(question)
        alpha = krippendorff_alpha(kind.judgments(votes, question), level)
        described |= {"level": level, "krippendorff_alpha": alpha.as_json()}
    return described
