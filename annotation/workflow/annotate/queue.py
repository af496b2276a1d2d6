"""Hands out items, at a cost that does not grow with the project.

An entry is fresh until someone takes it, and then gets a ticket. Started entries are served
first, in ticket order, so that items get finished. Each annotator has a cursor on the tickets and
never looks behind it, so a quick one does not rescan all that slower colleagues have yet to
answer. An entry whose place comes free again gets a new ticket. `mix` orders the fresh entries,
and `offers` says which suggestions go with them.
"""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from annotation.access import Can
from annotation.models import Annotation, Annotator, Assignment, Cursor, Round, Standing
from annotation.workflow.annotate import leases, mix, offers
from annotation.workflow.define import tokens
from annotation.workflow.quality import checks, holds
from annotation.workflow.transactions import acting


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
    fresh = list(mix.start(round, wanted - len(started)))
    if fresh:
        round.save(update_fields=["last_ticket", "enrolled", "started"])
    reached = started[-1].ticket if started and len(started) == wanted else round.last_ticket
    if wanted and reached != cursor.ticket:
        Cursor.objects.filter(pk=cursor.pk).update(ticket=reached)

    entries = started + fresh
    for entry in entries:
        entry.free, entry.round = entry.free - 1, round
        offers.draw_lot(actor.project, entry)
        entry.save(
            update_fields=["free", "ticket", "picked", "priority", "control", "control_share"]
        )
    offered = dict.fromkeys((e.pk for e in (*entries, *hidden.values())), offers.Offer())
    offered |= offers.for_entries(actor.project, entries)
    offered |= offers.made_before(actor, [e for e in started if e.lapsed])
    for place, entry in hidden.items():
        entries.insert(place, entry)
    return Assignment.objects.bulk_create(
        [
            Assignment(
                entry=entry,
                annotator=actor,
                hidden_check=entry in hidden.values(),
                suggestion=offered[entry.pk].shown,
                withheld=offered[entry.pk].withheld,
                leased_at=now,
                expires_at=until,
            )
            for entry in entries
        ],
        # Someone whose lease ran out may get the same item again, under the same id.
        update_conflicts=True,
        unique_fields=["entry", "annotator"],
        update_fields=[
            "state",
            "hidden_check",
            "suggestion",
            "withheld",
            "leased_at",
            "expires_at",
        ],
    )


def _waiting(actor: Annotator, round: Round, cursor: Cursor, most: int) -> int:
    return mix.fresh(round)[:most].count() + _started(actor, round, cursor.ticket)[:most].count()


def _started(actor: Annotator, round: Round, after: int) -> QuerySet[Any]:
    """Entries, each with `lapsed`: whether this person had a lease on it that ran out."""
    leased = Assignment.objects.filter(entry=OuterRef("pk"), annotator=actor)
    had_it = leased.exclude(state=Assignment.State.RETURNED)
    entries = round.entries.filter(~Exists(had_it), free__gt=0, ticket__gt=after)
    if not round.further:
        votes = Annotation.objects.filter(annotator=actor, standing=Standing.COUNTED)
        entries = entries.filter(~Exists(votes.filter(item=OuterRef("item"))))
    return entries.annotate(lapsed=Exists(leased)).select_related("item").order_by("ticket")
