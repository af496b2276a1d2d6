"""Gold and disputes follow from answers and adjudications. This module alone writes them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from annotation import jobs
from annotation.kinds import QuestionSpec, Stored, kind_of
from annotation.models import (
    Adjudication,
    Annotation,
    Annotator,
    Dispute,
    Entry,
    Gold,
    Item,
    Job,
    Project,
    Round,
    Standing,
)
from annotation.workflow import specs
from annotation.workflow.annotate import leases
from annotation.workflow.transactions import batched, key_batches, locked

SETTLE_BATCH = 200


@dataclass
class Evidence:
    """All that bears on one item's gold."""

    item: Item
    complete: bool = False  # it has the answers that its latest round planned
    votes: list[specs.Answers] = field(default_factory=list)
    rulings: specs.Answers = field(default_factory=dict)


def settle(project: Project, items: Sequence[int]) -> None:
    """Recompute gold and disputes for these item keys. The caller holds the project's lock."""
    questions = specs.with_gold(project)
    unanimous = project.consensus == Project.Consensus.UNANIMOUS
    for keys in batched(items):
        outcomes = [row for e in _evidence(keys) for row in _outcomes(e, questions, unanimous)]
        Gold.objects.filter(item__in=keys).delete()
        Dispute.objects.filter(item__in=keys).delete()
        Gold.objects.bulk_create(row for row in outcomes if isinstance(row, Gold))
        Dispute.objects.bulk_create(row for row in outcomes if isinstance(row, Dispute))
        Project.objects.filter(pk=project.pk).update(gold_changes=F("gold_changes") + 1)


def _evidence(keys: Sequence[int]) -> list[Evidence]:
    found = {item.pk: Evidence(item) for item in Item.objects.filter(pk__in=keys, excluded=False)}
    entries = Entry.objects.filter(item__in=found).select_related("round")
    for entry in entries.order_by("round__number"):
        if _decides(entry):
            found[entry.item_id].complete = entry.complete
    counted = Annotation.objects.filter(item__in=found, standing=Standing.COUNTED)
    for key, answers in counted.order_by("pk").values_list("item", "answers"):
        found[key].votes.append(answers)
    standing = Adjudication.objects.filter(item__in=found, stands=True)
    for key, question, value in standing.values_list("item", "question", "value"):
        found[key].rulings[question] = value
    return list(found.values())


def _decides(entry: Entry) -> bool:
    """Whether this entry, unless a later one does, says if its item is fully annotated."""
    if entry.round.is_pilot:
        return entry.round.decision == Round.Decision.GO
    # Until a further round has finished with an item, the earlier gold stands.
    return entry.complete or not (entry.round.further or entry.withdrawn)


def _outcomes(
    evidence: Evidence, questions: Sequence[QuestionSpec], unanimous: bool
) -> Iterator[Gold | Dispute]:
    settled: specs.Answers = {}
    for question in questions:
        # A follow-up question waits until the gold of its parent leads to it.
        if not specs.is_asked(question, questions, settled):
            continue
        kind = kind_of(question)
        values = [
            kind.current(vote[question.id], question)
            for vote in evidence.votes
            if question.id in vote
        ]
        value: Stored = None
        if question.id in evidence.rulings:
            method = Gold.Method.ADJUDICATED
            if (ruling := evidence.rulings[question.id]) is not None:
                value = kind.current(ruling, question)
        elif not evidence.complete:
            continue
        elif values:
            method = _method(values)
            consensus = kind.settle(values, question, evidence.item.passage, unanimous=unanimous)
            if consensus:
                value = consensus.value
            else:
                yield Dispute(item=evidence.item, question_id=question.id)
        elif question.required and not any(
            specs.is_asked(question, questions, vote) for vote in evidence.votes
        ):
            # No answer led here. A question added after the round is simply missing instead.
            yield Dispute(item=evidence.item, question_id=question.id)
        if value is not None:
            settled[question.id] = value
            yield Gold(
                item=evidence.item,
                question_id=question.id,
                value=value,
                label_ids=" ".join(sorted(kind.label_ids(value, question))),
                method=method,
                votes=len(values),
            )


def _method(values: Sequence[Stored]) -> Gold.Method:
    if len(values) == 1:
        return Gold.Method.SINGLE
    same = all(value == values[0] for value in values)
    return Gold.Method.UNANIMOUS if same else Gold.Method.CONSENSUS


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


def settle_all(attempt: jobs.Run) -> jobs.Result:
    project = attempt.job.actor.project
    items = _worked_on(project)
    total, done = items.count(), 0
    for keys in key_batches(items, SETTLE_BATCH):
        with locked(project):
            attempt.report((done := done + len(keys)) / max(total, 1))
            settle(project, keys)
    return {"items": done}


def _worked_on(project: Project) -> QuerySet[Item]:
    return Item.objects.filter(
        Q(Exists(Annotation.objects.filter(item=OuterRef("pk"))))
        | Q(Exists(Adjudication.objects.filter(item=OuterRef("pk")))),
        project=project,
    )


def by_item(rows: QuerySet[Gold]) -> dict[int, specs.Answers]:
    found: dict[int, specs.Answers] = defaultdict(dict)
    for item, question, value in rows.values_list("item", "question", "value"):
        found[item][question] = value
    return found
