"""The importer of texts.

Another importer that brings items stages them with `staging.Stager`, and calls `commit`,
`afterwards`, `why_not_undo` and `discard` here from its own.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import asdict
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from annotation import jobs
from annotation.access import Can, require
from annotation.formats.answers.pairing import answer_field
from annotation.formats.items import ItemRow
from annotation.formats.tables.table import BadRow
from annotation.models import (
    Adjudication,
    Annotation,
    Annotator,
    Claim,
    Gold,
    Import,
    ImportedLabel,
    Item,
    Job,
    Model,
    Prediction,
    Upload,
)
from annotation.workflow import guidelines
from annotation.workflow.annotate import enrolment
from annotation.workflow.core import pacing
from annotation.workflow.core.transactions import batched
from annotation.workflow.define import exclusions, fitting
from annotation.workflow.imports import lifecycle, shared_rows
from annotation.workflow.imports.contract import ImportRun, Staging
from annotation.workflow.imports.items import late_texts, occurrences
from annotation.workflow.imports.items.changed_rows import ChangedRows
from annotation.workflow.imports.items.document_rows import DocumentRows
from annotation.workflow.imports.items.rival_rows import RivalRows
from annotation.workflow.imports.items.staging import Stager, batches


def start(actor: Annotator, upload: Upload, **options: Any) -> Job:
    """Queue an import of texts. Its own options are `mapping` and `drop_duplicates`.

    With `cut`, and maybe `language`, each paragraph, sentence or line is an item.
    With `make`, and maybe `pairs_per_prompt`, systems' answers become pairs or rankings.
    With `lemmas` or `inventory_lemmas`, and maybe `part_of_speech`, each occurrence is an item.
    """
    require(actor, Can.MANAGE)
    occurrences.wanted_lemmas(actor.project, options)
    return lifecycle.start(actor, Import.Kind.ITEMS, upload, **options)


def start_from_items(actor: Annotator, **options: Any) -> Job:
    """Make items of the occurrences in stored texts, and exclude those unless `keep_texts`."""
    require(actor, Can.MANAGE)
    options["from_items"] = True
    occurrences.wanted_lemmas(actor.project, options)
    title = "occurrences in earlier texts"
    return lifecycle.start(actor, Import.Kind.ITEMS, None, title, **options)


def stage(staging: Staging) -> jobs.Result:
    options, stager = staging.options, Stager(staging)
    lemmas = occurrences.wanted_lemmas(staging.project, options)
    search = occurrences.Search(lemmas, options.get("part_of_speech", "")) if lemmas else None
    result: jobs.Result = {"notes": [], "mapping": {}}
    documents = DocumentRows(staging.project, options)
    rivals = RivalRows(staging.project, options)
    with ExitStack() as files, pacing.bulk_writes():
        found, progress = _read(staging, documents, rivals, search, result, files)
        changed = ChangedRows(staging.project)
        for batch in batches(found, paced=True):
            checked = changed.checked(batch)
            stager.add(checked, progress(), all_new=changed.all_new)
    findings = stager.findings
    for keys in batched(documents.originals()):
        findings.dropped += len(keys)
        with staging.batch(1):
            shared_rows.claim(staging.source, Claim.On.TEXT, keys)
    result["notes"] = [*result["notes"], *changed.notes(), *documents.notes(), *rivals.notes()]
    result["pairing"] = asdict(rivals.pairing.counts) if rivals.pairing else None
    result["documents"] = asdict(documents.counts) if documents.counts.documents else None
    result |= asdict(findings) | {"occurrences": asdict(search.tally) if search else None}
    usable = findings.added + findings.filled + findings.known + findings.dropped
    if not usable and (options.get("skip_bad_rows") or not staging.rejections.count):
        why = "none of the words occurs in these texts" if search else "the file has no usable rows"
        raise jobs.Failure(f"Nothing was imported: {why}.", result | staging.rejections.summary())
    return result


def _read(
    staging: Staging,
    documents: DocumentRows,
    rivals: RivalRows,
    search: occurrences.Search | None,
    result: jobs.Result,
    files: ExitStack,
) -> tuple[Iterator[ItemRow | BadRow], Callable[[], float]]:
    """The rows to import, and a way to ask how far they have been read."""
    if search and staging.options.get("from_items"):
        return search.in_items(staging.project), lambda: search.progress
    table = files.enter_context(staging.table())
    mapping = rivals.mapping(table, staging.options.get("mapping") or {})
    result.update(mapping=asdict(mapping), columns=table.columns, notes=table.notes)
    rows = documents.of(rivals.read(table, mapping), mapping)
    pairing = rivals.pairing
    progress = (lambda: pairing.progress) if pairing else table.progress
    return search.in_rows(rows) if search else rows, progress


def commit(source: Import, result: jobs.Result) -> None:
    for some in batched(guidelines.quoted_digests(source.project)):
        same = Item.objects.filter(project=source.project_id, digest__in=some)
        known = guidelines.given_away(source.project, same.filter(source=source))
        for keys in batched([item.pk for item in known]):
            Item.objects.filter(pk__in=keys).update(quoted=True)
    if copies := exclusions.exclude_copies(source):
        note = f"New items that are excluded, as they repeat an excluded text: {copies:,}."
        result["notes"] = [*result.get("notes", ()), note]
    brought, answers = source.items.all(), answer_fields(result)
    if notes := fitting.fit(source.project, source.job.actor, brought, answers):
        result["notes"] = [*result.get("notes", ()), *notes]


def answer_fields(result: jobs.Result) -> list[str]:
    """The fields of the pairs or rankings that an import made."""
    widest = (result.get("pairing") or {}).get("widest", 0)
    return [answer_field(place) for place in range(1, widest + 1)]


def afterwards(run: ImportRun) -> None:
    options = run.attempt.job.arguments
    late_texts.fill_texts(run)
    if options.get("from_items") and not options.get("keep_texts"):
        occurrences.replace_texts(run)
    enrolment.enrol_late_items(run.project, run.source.filled_items.all())


def why_not_undo(source: Import) -> str:
    """Refuse if the items to be deleted have answers, gold or predictions, or are released."""
    answers = Annotation.objects.all()
    paid_for = Prediction.objects.filter(batch__model__kind=Model.Kind.LANGUAGE)
    said: dict[str, list[QuerySet[Any]]] = {
        "have been labeled": [answers, Adjudication.objects.all()],
        "have gold from a file. Undo that import first": [
            ImportedLabel.objects.exclude(source__file=source)
        ],
        "have predictions. Undo their import first": [
            Prediction.objects.filter(batch__file__isnull=False).exclude(batch__file=source)
        ],
        "have answers from a language model. Delete that model first": [paid_for],
    }
    keys = source.items.values_list("pk", flat=True)
    first, last = keys.order_by("pk").first(), keys.order_by("pk").last()
    # The key range makes the database scan those labels, and not all of the items.
    ours = Exists(shared_rows.own_items(source).filter(pk=OuterRef("item")))
    for what, tables in said.items() if first else ():
        if any(rows.filter(ours, item__gte=first, item__lte=last).exists() for rows in tables):
            return f"Some of its items {what}."
    filled = shared_rows.own_texts(source)
    since = {"item__in": filled, "created_at__gt": source.created_at}
    if answers.filter(**since).exists() or Adjudication.objects.filter(**since).exists():
        return "Some of its texts have been labeled."
    if paid_for.filter(item__in=filled).exists():
        return "Some of its texts have answers from a language model. Delete that model first."
    if source.project.releases.filter(created_at__gt=source.created_at).exists() and (
        filled.exists() or Gold.objects.filter(ours, item__source=source).exists()
    ):
        return "Some of its texts are in a release."
    return ""


def discard(run: ImportRun) -> None:
    if run.source.undone:
        late_texts.empty_texts(run)
        if run.source.job.arguments.get("from_items"):
            occurrences.restore_texts(run)
