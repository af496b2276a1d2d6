"""Hands out items, at a cost that does not grow with the project.

An entry is fresh until someone takes it, and then gets a ticket. Started entries are served
first, in ticket order, so that items get finished. Each annotator has a cursor on the tickets and
never looks behind it, so a quick one does not rescan all that slower colleagues have yet to
answer. An entry whose place comes free again gets a new ticket. Fresh entries are served in
random order, or by the priority that a model gave them.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from annotation.access import Can
from annotation.kinds import kind_of
from annotation.models import (
    Annotation,
    Annotator,
    Assignment,
    Cursor,
    Entry,
    Picked,
    Project,
    Round,
    Standing,
    Suggestion,
)
from annotation.workflow import specs
from annotation.workflow.annotate import assistance, leases
from annotation.workflow.define import tokens
from annotation.workflow.quality import checks, holds
from annotation.workflow.transactions import acting

# Every third fresh item is a random one, even while a model picks: those feed the validation and
# test splits, and the headline agreement.
RANDOM_EVERY = 3


def rounds_for(actor: Annotator) -> QuerySet[Round]:
    """The rounds that this person can work in now, the newest first."""
    chosen = Round.people.through.objects.filter(round=OuterRef("pk"), annotator=actor)
    rounds = actor.project.rounds.filter(state=Round.State.OPEN, ready=True)
    return rounds.filter(Q(everyone=True) | Exists(chosen)).order_by("-number")


def take(actor: Annotator, count: int = 1) -> list[Assignment]:
    """Up to `count` assignments, those already held first."""
    with acting(actor, Can.LABEL) as project:
        holds.refresh(actor)
        if holds.on(actor):
            return []
        now = timezone.now()
        lease = timedelta(minutes=project.lease_minutes)
        overdue = Assignment.objects.filter(expires_at__lt=now, annotator__project=project)
        leases.take_back(overdue.exclude(annotator=actor))

        rounds = list(rounds_for(actor))
        held = actor.assignments.filter(state=Assignment.State.HELD, entry__round__in=rounds)
        taken = list(held.select_related("entry__item", "entry__round").order_by("pk")[:count])
        if ageing := [a.pk for a in taken if a.expires_at and a.expires_at < now + lease / 2]:
            Assignment.objects.filter(pk__in=ageing).update(expires_at=now + lease)
        for round in rounds:
            wanted = min(count - len(taken), _quota_left(actor, round, count))
            if wanted > 0:
                taken += _lease(actor, round, wanted, now, now + lease)
    tokens.ensure(project, [assignment.entry.item for assignment in taken])
    return taken


def _quota_left(actor: Annotator, round: Round, unlimited: int) -> int:
    mine = actor.assignments.filter(state__in=[Assignment.State.HELD, Assignment.State.ANSWERED])
    left = unlimited
    if actor.quota is not None:
        left = min(left, actor.quota - mine.count())
    if round.quota is not None:
        left = min(left, round.quota - mine.filter(entry__round=round).count())
    return left


def _lease(
    actor: Annotator, round: Round, wanted: int, now: datetime, until: datetime
) -> list[Assignment]:
    cursor, _ = Cursor.objects.get_or_create(round=round, annotator=actor)
    hidden = checks.draw(actor, round, wanted, lambda: _waiting(actor, round, cursor, wanted))
    wanted -= len(hidden)
    started = list(_started(actor, round, cursor.ticket)[:wanted])
    fresh = list(_fresh(round, wanted - len(started)))
    if fresh:
        round.save(update_fields=["last_ticket"])
    reached = started[-1].ticket if started and len(started) == wanted else round.last_ticket
    if wanted and reached != cursor.ticket:
        Cursor.objects.filter(pk=cursor.pk).update(ticket=reached)

    entries = started + fresh
    suggestions = _suggestions(actor.project, [e.item_id for e in entries if not e.blind])
    for entry in entries:
        entry.free, entry.round = entry.free - 1, round
        entry.save(update_fields=["free", "ticket", "picked", "priority"])
    for place, entry in hidden.items():
        entries.insert(place, entry)
    return Assignment.objects.bulk_create(
        [
            Assignment(
                entry=entry,
                annotator=actor,
                hidden_check=entry in hidden.values(),
                suggestion=suggestions.get(entry.item_id),
                leased_at=now,
                expires_at=until,
            )
            for entry in entries
        ],
        # Someone whose lease ran out may get the same item again, under the same id.
        update_conflicts=True,
        unique_fields=["entry", "annotator"],
        update_fields=["state", "hidden_check", "suggestion", "leased_at", "expires_at"],
    )


def _waiting(actor: Annotator, round: Round, cursor: Cursor, most: int) -> int:
    fresh = round.entries.filter(free__gt=0, ticket=None)
    return fresh[:most].count() + _started(actor, round, cursor.ticket)[:most].count()


def _started(actor: Annotator, round: Round, after: int) -> QuerySet[Entry]:
    had_it = Assignment.objects.filter(entry=OuterRef("pk"), annotator=actor).exclude(
        state=Assignment.State.RETURNED
    )
    entries = round.entries.filter(~Exists(had_it), free__gt=0, ticket__gt=after)
    if not round.further:
        votes = Annotation.objects.filter(annotator=actor, standing=Standing.COUNTED)
        entries = entries.filter(~Exists(votes.filter(item=OuterRef("item"))))
    return entries.select_related("item").order_by("ticket")


def _fresh(round: Round, wanted: int) -> Iterator[Entry]:
    """Start up to `wanted` entries, giving each its ticket."""
    if not wanted:
        return
    waiting = round.entries.filter(free__gt=0, ticket=None).select_related("item")
    by_chance = iter(waiting.order_by("rank")[:wanted])
    prioritised = waiting.filter(priority__isnull=False).order_by("-priority")
    by_model = iter(prioritised[:wanted] if round.prioritised else ())
    chosen: set[int] = set()
    while len(chosen) < wanted:
        models_turn = (round.last_ticket + 1) % RANDOM_EVERY
        entry = next((e for e in by_model if e.pk not in chosen), None) if models_turn else None
        if entry:
            entry.picked = Picked.MODEL
        elif not (entry := next((e for e in by_chance if e.pk not in chosen), None)):
            return
        round.last_ticket += 1
        entry.ticket, entry.priority = round.last_ticket, None
        chosen.add(entry.pk)
        yield entry


def _suggestions(project: Project, items: list[int]) -> dict[int, dict[str, dict[str, object]]]:
    found: dict[int, dict[str, dict[str, object]]] = {}
    for row in Suggestion.objects.filter(item__in=items):
        question = specs.find(specs.questions(project), row.question_id)
        if any(
            question.label(each).retired
            for each in kind_of(question).label_ids(row.value, question)
        ):
            continue  # retired since the model last ran
        found.setdefault(row.item_id, {})[row.question_id] = {
            "value": row.value,
            "confidence": None if row.confidence == assistance.UNSTATED else row.confidence,
            "source": row.source,
        }
    return found
