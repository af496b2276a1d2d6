"""Gold and disputes follow from rulings, answers and imported labels, which rank in that order.

This module alone writes them.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import Exists, F, Min, OuterRef, Q, QuerySet

from annotation import jobs
from annotation.kinds import Stored
from annotation.models import (
    Adjudication,
    Annotation,
    Annotator,
    Dispute,
    Entry,
    Gold,
    GoldSource,
    ImportedLabel,
    Item,
    Job,
    Project,
    Recheck,
    Round,
    Standing,
    Weighing,
)
from annotation.models.answers import VOTING
from annotation.models.sql.rows import select
from annotation.models.sql.statements import Statement, execute
from annotation.workflow.core import long_texts, specs
from annotation.workflow.core.transactions import batched, insert, locked
from annotation.workflow.gold import changed_gold, gaps, imported_labels
from annotation.workflow.gold.consensus import GoldEvidence, decides, held_back, resolve
from annotation.workflow.overlap import leases

SETTLE_BATCH = 200
OUTSIDE_BATCH = 500  # these items seldom have answers to weigh


def settle(project: Project, items: Sequence[int]) -> None:
    """Recompute gold and disputes for these item keys. The caller holds the project's lock."""
    questions = specs.with_gold(project)
    for keys in batched(items):
        found = _evidence(keys, project.consensus)
        sources = _sources(project.pk)
        labels = imported_labels.by_item(sources, [evidence.item for evidence in found])
        for evidence in found:
            evidence.source_labels = labels[evidence.item.pk]
        gaps.follow(project, found)
        outcomes: list[Gold | Dispute] = []
        spared = {}
        for evidence in found:
            rows = resolve(evidence, questions, project.consensus)
            # Only now, since gold that was sent back calls for a reviewer and no more answers.
            outcomes += held_back(rows, evidence, questions) if evidence.doubted else rows
            settled = {row.question_id: row.value for row in rows if isinstance(row, Gold)}
            spared[evidence.item.pk] = imported_labels.leave_nothing_to_ask(
                evidence.source_labels, specs.questions(project), settled
            )
        if sources:
            entries = [entry for evidence in found for entry in evidence.entries]
            imported_labels.spare(entries, spared)
        with changed_gold.announcing(project, keys):
            _clear_outcomes(project, keys)
            insert(Gold, [_columns(row) for row in outcomes if isinstance(row, Gold)])
        disputes = [row for row in outcomes if isinstance(row, Dispute)]
        insert(Dispute, [{"item": row.item_id, "question": row.question_id} for row in disputes])


def _sources(project: int) -> list[GoldSource]:
    ours = "WHERE goldsource.project_id = :project"
    return select(GoldSource, ours, {"project": project}, related=("file",))


def _clear_outcomes(project: Project, items: list[int]) -> None:
    steps = (
        "DELETE FROM annotation_gold WHERE item_id IN :items",
        "DELETE FROM annotation_dispute WHERE item_id IN :items",
        "UPDATE annotation_project SET gold_changes = gold_changes + 1 WHERE id = :project",
    )
    execute(*(Statement(sql, {"items": items, "project": project.pk}) for sql in steps))


def _columns(row: Gold) -> dict[str, Stored]:
    words = {name: str(getattr(row, name)) for name in ("label_ids", "method", "departure")}
    keys = {"item": row.item_id, "question": row.question_id, "source": row.source_id}
    return keys | words | {"value": row.value, "votes": row.votes}


def _evidence(keys: list[int], rule: str) -> list[GoldEvidence]:
    items = _items(keys)
    found = {item.pk: GoldEvidence(item) for item in items}
    for entry in _entries(list(found)):
        found[entry.item_id].entries.append(entry)
        if decides(entry):
            found[entry.item_id].complete = entry.ripe
    for key, who, answers, standing in _votes(list(found)):
        if standing == Standing.COUNTED:
            found[key].votes[who] = json.loads(answers)
        else:
            found[key].pending.append(json.loads(answers))
    if ruled := [item.pk for item in items if item.ruled]:
        rulings = Adjudication.objects.filter(item__in=ruled, stands=True)
        for key, question, value in rulings.values_list("item", "question", "value"):
            found[key].rulings[question] = value
    if sent_back := [item.pk for item in items if item.sent_back]:
        rechecks = Recheck.objects.filter(item__in=sent_back)
        for key, question, value in rechecks.values_list("item", "question", "value"):
            found[key].doubted[question] = value
    if rule == Project.Consensus.WEIGHTED:
        for weighing in Weighing.objects.filter(item__in=found):
            found[weighing.item_id].weighings[weighing.question_id] = weighing
    return list(found.values())


def _items(keys: list[int]) -> list[Any]:
    """Each says whether it has rulings or rechecks, which saves most answers two queries."""
    in_use = """
        JOIN annotation_import source ON source.id = item.source_id
        WHERE item.id IN :keys AND NOT item.excluded AND NOT source.undone
    """
    facts = {
        "ruled": "EXISTS (SELECT 1 FROM annotation_adjudication WHERE item_id = item.id)",
        "sent_back": "EXISTS (SELECT 1 FROM annotation_recheck WHERE item_id = item.id)",
    }
    return select(Item, in_use, {"keys": keys}, extra=facts)


def _entries(items: list[int]) -> list[Entry]:
    of_items = "WHERE entry.item_id IN :items ORDER BY round.number"
    return select(Entry, of_items, {"items": items}, related=("round",))


def _votes(items: list[int]) -> list[tuple[int, int, str, str]]:
    sql = """
        SELECT item_id, annotator_id, CAST(answers AS text), standing FROM annotation_annotation
        WHERE item_id IN :items AND standing IN :voting AND NOT staged ORDER BY id
    """
    return execute(Statement(sql, {"items": items, "voting": VOTING}))


def replace_earlier_answers(entry: Entry) -> None:
    """A further round has filled this entry: its answers take over from all that came before."""
    others = Entry.objects.filter(item=entry.item_id).exclude(pk=entry.pk)
    leases.withdraw(others.unfinished().exclude(round__state=Round.State.CLOSED))
    if not entry.answered:  # everyone skipped it, so the earlier answers are all there is
        return
    annotations = Annotation.objects.filter(item=entry.item_id)
    earlier = annotations.filter(standing=Standing.COUNTED).exclude(round=entry.round)
    earlier.update(standing=Standing.REPLACED)
    new = annotations.filter(round=entry.round, standing=Standing.PENDING)
    new.update(standing=Standing.COUNTED)
    rulings = Adjudication.objects.filter(item=entry.item_id, created_at__lt=entry.round.created_at)
    rulings.update(stands=False)
    Recheck.objects.filter(item=entry.item_id, created_at__lt=entry.round.created_at).delete()


def settle_entries(project: Project, entries: QuerySet[Entry]) -> None:
    """Settle the items of entries whose planned number of answers has changed."""
    for entry in entries.filter(round__further=True, answered__gte=F("planned")):
        replace_earlier_answers(entry)
    settle(project, list(entries.values_list("item", flat=True)))


def settle_later(actor: Annotator) -> Job | None:
    """Recompute all gold in a job, after a change of labels or of the rules."""
    if not _worked_on(actor.project).exists():
        return None
    return jobs.enqueue(actor, "settle_project", "Recomputing gold", lane="data")


def follow_questions(actor: Annotator) -> None:
    """Recompute gold and gaps after a change in what is asked.

    The first items are done before the request ends, so that annotators who ask for work at once
    are not told that there is none.
    """

    def begin() -> None:
        with locked(actor.project) as project:
            settle(project, next(long_texts.batches(_worked_on(project), SETTLE_BATCH), []))

    if _worked_on(actor.project).exists():
        transaction.on_commit(begin)
        settle_later(actor)


def settle_all(attempt: jobs.JobRun) -> jobs.Result:
    project = attempt.job.actor.project
    items = _worked_on(project)
    total, done = items.count(), 0
    for keys in long_texts.batches(items, SETTLE_BATCH):
        with locked(project):
            attempt.report((done := done + len(keys)) / max(total, 1))
            settle(project, keys)
    return {"items": done}


def settle_by_rules(attempt: jobs.JobRun) -> None:
    """Settle the items that a rule has not met yet: all after a change, and else the late ones."""
    project = attempt.job.actor.project
    rules = project.gold_sources.filter(question__isnull=False)
    items = Item.objects.of(project).order_by("pk")
    total, done = items.count(), 0
    while rules.exists():
        with locked(project):
            last = rules.aggregate(last=Min("last_item", default=0))["last"]
            keys = list(items.filter(pk__gt=last).values_list("pk", flat=True)[:OUTSIDE_BATCH])
            attempt.report((done := done + len(keys)) / max(total, 1))
            if not keys:
                rules.filter(removed=True).delete()  # their gold is gone now
                return
            settle(project, keys)
            rules.filter(last_item__lt=keys[-1]).update(last_item=keys[-1])


def with_source_labels(project: Project, items: Sequence[int]) -> set[int]:
    """Those of these item keys for which a file or a rule has gold. A round may skip them."""
    if not (sources := _sources(project.pk)):
        return set()
    return set(imported_labels.by_item(sources, Item.objects.filter(pk__in=items).only("metadata")))


def _worked_on(project: Project) -> QuerySet[Item]:
    if project.gold_sources.filter(question__isnull=False).exists():
        return Item.objects.of(project)
    return Item.objects.filter(
        Q(Exists(Annotation.objects.filter(item=OuterRef("pk"))))
        | Q(Exists(ImportedLabel.objects.filter(item=OuterRef("pk"))))
        | Q(Exists(Adjudication.objects.filter(item=OuterRef("pk"))))
        | Q(Exists(Dispute.objects.filter(item=OuterRef("pk")))),  # settled with no answer at hand
        project=project,
    )


def by_item(rows: QuerySet[Gold]) -> dict[int, specs.Answers]:
    found: dict[int, specs.Answers] = defaultdict(dict)
    for item, question, value in rows.values_list("item", "question", "value"):
        found[item][question] = value
    return found
