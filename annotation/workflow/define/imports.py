"""A file becomes items: all of them or none, however the worker ends."""

import hashlib
import json
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from random import Random
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.db.models import QuerySet

from annotation import jobs
from annotation.access import Can, require
from annotation.errors import Conflict, Invalid, NotFound
from annotation.formats import limits
from annotation.formats.items import ItemRow, choose_mapping, read_items
from annotation.formats.reading import open_table
from annotation.formats.table import BadRow, FormatError, quoted
from annotation.formats.tokenizers import tokenize
from annotation.models import Annotator, Import, Item, Job, Project
from annotation.workflow import guidelines
from annotation.workflow.annotate import enrolment
from annotation.workflow.define import occurrences, splits, tokens
from annotation.workflow.texts import digest
from annotation.workflow.transactions import acting, batched, insert, key_batches, locked, record

LISTED = 50  # rows named in a report; the counts are always complete


@dataclass
class Findings:
    """What an import did, as its job's result."""

    added: int = 0
    known: int = 0  # the same id and text were there already
    duplicates: int = 0  # a known text under another id
    dropped: int = 0
    moved: int = 0  # put with a duplicate or its group, against the file's split column
    bridges: int = 0
    bad_rows: int = 0
    id_clashes: int = 0  # among the bad rows
    errors: list[dict[str, Any]] = field(default_factory=list)
    duplicate_ids: list[str] = field(default_factory=list)
    bridge_ids: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    mapping: dict[str, Any] = field(default_factory=dict)
    occurrences: dict[str, Any] | None = None  # if lemmas were looked for

    def reject(self, line: int, reason: str) -> None:
        self.bad_rows += 1
        _list(self.errors, {"line": line, "reason": reason})


def _list(names: list[Any], name: Any) -> None:
    if len(names) < LISTED:
        names.append(name)


def history(project: Project) -> QuerySet[Import]:
    return project.imports.select_related("job").order_by("-pk")


def start(actor: Annotator, file: "File[Any]", **options: Any) -> Job:
    """Options: `mapping`, `format`, `encoding`, `skip_bad_rows` and `drop_duplicates`.

    With `lemmas` or `inventory_lemmas`, and maybe `part_of_speech`, each occurrence is an item.
    """
    require(actor, Can.MANAGE)
    occurrences.wanted_lemmas(actor.project, options)
    if file.size > limits.MAX_FILE_BYTES:
        raise Invalid("file", f"The limit is {limits.MAX_FILE_BYTES >> 20:,} MB. Split the file.")
    stored = default_storage.save(f"imports/{secrets.token_hex(16)}", file)
    return _enqueue(actor, file.name or "file", stored, options)


def start_from_items(actor: Annotator, **options: Any) -> Job:
    """Find lemmas in the project's own texts, which then leave the work unless `keep_texts`."""
    require(actor, Can.MANAGE)
    options["from_items"] = True
    occurrences.wanted_lemmas(actor.project, options)
    return _enqueue(actor, "occurrences in earlier texts", "", options)


def retry(actor: Annotator, source: int, **options: Any) -> Job:
    """Read a failed import's file again with other options, with no new upload."""
    require(actor, Can.MANAGE)
    earlier = history(actor.project).filter(pk=source).first()
    if earlier is None:
        raise NotFound
    if earlier.job.state != Job.State.FAILED:
        raise Conflict("Only a failed import can be tried again.")
    return _enqueue(actor, earlier.name, str(earlier.file), earlier.job.arguments | options)


def _enqueue(actor: Annotator, name: str, stored: str, options: dict[str, Any]) -> Job:
    with acting(actor, Can.MANAGE) as project:
        job = jobs.enqueue(actor, "import_items", f"Importing {name}", lane="data", **options)
        Import.objects.create(project=project, job=job, name=name, file=stored)
        return job


def run(attempt: jobs.Run) -> jobs.Result:
    project = attempt.job.actor.project
    source = project.imports.get(job=attempt.job)
    if not source.finished:
        _sweep(attempt)
        try:
            findings = _stage(attempt, source)
        except jobs.Superseded:
            raise  # the staged items now belong to the run that took over
        except Exception:
            _sweep(attempt)
            raise
        with locked(project):
            attempt.report(0.9)
            attempt.own_row().update(result=asdict(findings))
            for some in batched(guidelines.quoted_digests(project)):
                same = Item.objects.filter(project=project, digest__in=some)
                same.filter(source=source).update(quoted=True)
            project.imports.filter(pk=source.pk).update(finished=True)
            record(attempt.job.actor, f"imported {findings.added:,} items from {source.name}")
    if attempt.job.arguments.get("from_items") and not attempt.job.arguments.get("keep_texts"):
        occurrences.replace_texts(attempt)
    enrolment.enrol_late_items(project)
    return Job.objects.values_list("result", flat=True).get(pk=attempt.job.pk) or {}


def _sweep(attempt: jobs.Run) -> None:
    """Delete what unfinished imports left. The lane lets only one import run at a time."""
    project = attempt.job.actor.project
    for source in project.imports.filter(finished=False):
        for keys in key_batches(source.items.all()):
            with locked(project):
                attempt.report(0)  # a cancelled run must not delete what the next one stages
                Item.objects.filter(pk__in=keys).delete()


def _stage(attempt: jobs.Run, source: Import) -> Findings:
    options, findings, rng = attempt.job.arguments, Findings(), Random(attempt.job.seed)
    lemmas = occurrences.wanted_lemmas(source.project, options)
    search = occurrences.Search(lemmas, options.get("part_of_speech", "")) if lemmas else None
    try:
        with ExitStack() as files:
            found, progress = _read(source, search, findings, files)
            for batch in batched(found):
                rows = _new_rows(source, batch, findings)
                values = _item_values(source, rows, findings, rng)
                with locked(source.project):
                    attempt.report(0.9 * progress())
                    insert(Item, values)
    except FormatError as error:
        raise jobs.Failure(f"Nothing was imported. {error}", {}) from None
    findings.occurrences = asdict(search.tally) if search else None
    findings.errors.sort(key=lambda error: error["line"])
    if findings.bad_rows and not options.get("skip_bad_rows"):
        first, others = findings.errors[0], findings.bad_rows - 1
        more = f" {others:,} more row{'s are' if others > 1 else ' is'} bad." if others else ""
        message = f"Nothing was imported. Line {first['line']}: {first['reason']}{more}"
        faults = ("bad_rows", "id_clashes", "errors")
        raise jobs.Failure(message, {name: getattr(findings, name) for name in faults})
    if not findings.added + findings.known + findings.dropped:
        why = "none of the words occurs in these texts" if search else "the file has no usable rows"
        raise jobs.Failure(f"Nothing was imported: {why}.", asdict(findings))
    return findings


def _read(
    source: Import, search: occurrences.Search | None, findings: Findings, files: ExitStack
) -> tuple[Iterator[ItemRow | BadRow], Callable[[], float]]:
    """The rows to import, and a way to ask how far they have been read."""
    options = source.job.arguments
    if search and options.get("from_items"):
        return search.in_items(source.project), lambda: search.progress
    file = files.enter_context(source.file.open("rb"))
    table = open_table(
        file, source.name, format=options.get("format"), encoding=options.get("encoding")
    )
    mapping = choose_mapping(table, options.get("mapping") or {})
    findings.mapping, findings.notes = asdict(mapping), table.notes
    rows = read_items(table, mapping)
    return search.in_rows(rows, _id_from_content) if search else rows, table.progress


def _new_rows(
    source: Import, batch: Sequence[ItemRow | BadRow], findings: Findings
) -> dict[str, ItemRow]:
    """The batch's good rows by id, less those that the project already has."""
    named = []
    for row in batch:
        if isinstance(row, BadRow):
            findings.reject(row.line, row.reason)
        else:
            named.append((row.id or _id_from_content(row), row))
    stored = Item.objects.filter(project=source.project_id, uid__in=[uid for uid, _ in named])
    texts = dict(stored.values_list("uid", "text"))
    new = {}
    for uid, row in named:
        if uid not in texts:
            new[uid], texts[uid] = row, row.text
        elif texts[uid] == row.text:
            findings.known += 1
        else:
            findings.id_clashes += 1
            advice = "Change the id, or import without the file's ids."
            findings.reject(
                row.line, f"The id {quoted(uid)} already belongs to another text. {advice}"
            )
    return new


def _id_from_content(row: ItemRow) -> str:
    """The same content gets the same id, so that repeating an import adds nothing."""
    content = row.text + (
        json.dumps([row.target, row.context]) if row.target or row.context else ""
    )
    return hashlib.sha256(content.encode()).hexdigest()[:16]


def _item_values(
    source: Import, rows: dict[str, ItemRow], findings: Findings, rng: Random
) -> list[dict[str, Any]]:
    newcomers = [splits.Newcomer(digest(row.text), row.group, row.split) for row in rows.values()]
    splits.place(newcomers, source, rng)
    tokenizer = source.project.tokenizer if tokens.needed(source.project) else ""
    values = []
    for (uid, row), newcomer in zip(rows.items(), newcomers, strict=True):
        # One text with several targets or contexts makes several items, and no duplicate.
        if newcomer.duplicate and not row.target and not row.context:
            findings.duplicates += 1
            _list(findings.duplicate_ids, uid)
            if source.job.arguments.get("drop_duplicates"):
                findings.dropped += 1
                continue
        if newcomer.bridge:
            findings.bridges += 1
            _list(findings.bridge_ids, uid)
        findings.moved += row.split not in (None, newcomer.split)
        findings.added += 1
        start, end = row.target or (None, None)
        made_by = "" if row.tokens else tokenizer
        values.append(
            {
                "project": source.project_id,
                "source": source.pk,
                "uid": uid,
                "text": row.text,
                "digest": newcomer.digest,
                "context": list(row.context.items()) or None,
                "metadata": row.metadata or None,
                "target_start": start,
                "target_end": end,
                "lemma": row.lemma,
                "tokens": tokenize(row.text, made_by) if made_by else row.tokens or None,
                "tokenizer": made_by,
                "group": row.group,
                "split": str(newcomer.split),
                "bridge": newcomer.bridge,
                "quoted": False,
                "excluded": False,
            }
        )
    return values
