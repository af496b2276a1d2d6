"""Hands out items, at a cost that does not grow with the project.

An entry is fresh until someone takes it, and then gets a ticket. Started entries are served
first, in ticket order, so that items get finished. Each annotator has a cursor on the tickets and
never looks behind it, so a quick one does not rescan all that slower colleagues have yet to
answer. An entry whose place comes free again gets a new ticket. `selection` orders the fresh
entries, `suggestions` says what is shown with them, and `gap_queue` adds the items whose answers
leave out a required question.
"""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from annotation.models import Annotator, Assignment, Cursor, Entry, Project, Role, Round
from annotation.models.sql.rows import change, create, select
from annotation.models.sql.statements import execute
from annotation.workflow.annotate import gap_queue, pilot_overlap, quotas, suggestions
from annotation.workflow.core import sharing, specs
from annotation.workflow.define import tokens
from annotation.workflow.overlap import endings, forms, leases, selection
from annotation.workflow.overlap.leases import LeaseTerms
from annotation.workflow.screening import checks, holds

HELD = Assignment.State.HELD
# The columns of an entry that leasing it may change.
TAKING_CHANGES = ("free", "ticket", "picked", "priority", "control", "control_share")
# Someone whose lease ran out may get the same item again, under the same id, with these columns
# set anew. It keeps its `form`, the digest of the questions that were asked, as an answer to the
# first lease may still be on its way.
RENEWED = ("state", "hidden_check", "stand_in", "suggestion", "withheld", "leased_at", "expires_at")


def rounds_for(actor: Annotator) -> QuerySet[Round]:
    """The rounds that this person can work in now, the newest first."""
    chosen = Round.people.through.objects.filter(round=OuterRef("pk"), annotator=actor)
    rounds = Round.objects.filter(project=actor.project_id, state=Round.State.OPEN, ready=True)
    return rounds.filter(Q(everyone=True) | Exists(chosen)).order_by("-number")


def _rounds(actor: Annotator, now: datetime) -> list[Any]:
    """`rounds_for`, with this person's cursor, and with flags that let `_take` skip queries."""
    open_to_actor = """
        WHERE project_id = :project AND state = 'open' AND ready AND NOT staged
        AND (everyone OR EXISTS (
            SELECT 1 FROM annotation_round_people
            WHERE round_id = round.id AND annotator_id = :annotator
        ))
        ORDER BY number DESC
    """
    cursor = "FROM annotation_cursor WHERE round_id = round.id AND annotator_id = :annotator"
    facts = {
        "cursor_key": f"(SELECT id {cursor})",
        "cursor_ticket": f"(SELECT ticket {cursor})",
        "any_gaps": "EXISTS (SELECT 1 FROM annotation_gap WHERE round_id = round.id)",
        "any_held": """EXISTS (
            SELECT 1 FROM annotation_assignment WHERE annotator_id = :annotator AND state = 'held'
        )""",
        # Ordered, so that the search uses the index of the leases' ends.
        "any_overdue": """(
            SELECT id FROM annotation_assignment lease
            WHERE expires_at < :now AND annotator_id <> :annotator AND EXISTS (
                SELECT 1 FROM annotation_annotator
                WHERE id = lease.annotator_id AND project_id = :project AND NOT staged
            )
            ORDER BY expires_at LIMIT 1
        )""",
    }
    values = {"project": actor.project_id, "annotator": actor.pk, "now": now}
    return select(Round, open_to_actor, values, extra=facts)


def take(
    actor: Annotator, count: int = 1, apart_from: tuple[int, ...] = (), known: Collection[int] = ()
) -> list[Assignment]:
    """Up to `count` assignments, those already held first.

    No item is leased that one of the annotators in `apart_from` has had. The caller already has
    the `known` assignments: those that are still held are marked `kept`, and may lack their items.
    """
    if actor.project.archived_at:
        return []

    def work(project: Project) -> list[Assignment]:
        holds.refresh(actor)
        now = timezone.now()
        terms = LeaseTerms(actor, now, now + timedelta(minutes=project.lease_minutes), apart_from)
        return [] if holds.on(actor) else _take(terms, count, known)

    taken = sharing.labeling(actor, work, leasing=True)
    tokens.ensure(actor.project, [each.entry.item for each in taken if not each.kept])
    return taken


def _take(terms: LeaseTerms, count: int, known: Collection[int]) -> list[Assignment]:
    actor, now = terms.actor, terms.now
    rounds = _rounds(actor, now)
    if rounds and rounds[0].any_overdue:
        leases.take_back(_overdue_of_others(actor, now))
        rounds = _rounds(actor, now)
    taken = []
    if rounds and rounds[0].any_held:
        taken = _still_held(actor, [round.pk for round in rounds], count, known)
    if ageing := [a.pk for a in taken if a.expires_at and terms.should_renew(a.expires_at)]:
        Assignment.objects.filter(pk__in=ageing, state=HELD).update(expires_at=terms.until)
    for round in rounds:
        round.project = actor.project
        if round.any_gaps:  # completing one's own answer is no new item, so no quota applies
            taken += gap_queue.own(terms, round, count - len(taken))
        if (wanted := quotas.left(actor, round, count - len(taken))) <= 0:
            continue
        if round.overlap_is_team:
            leased = _lease_in_team_pilot(terms, round, wanted, has_work=bool(taken))
        else:
            leased = _lease(terms, round, wanted)
        if round.any_gaps and len(leased) < wanted:
            leased += gap_queue.for_stand_in(terms, round, wanted - len(leased))
        taken += leased
    for round in rounds:
        if round.announced and any(each.entry.round_id == round.pk for each in taken):
            endings.expect_again(round)
    return taken


def _lease_in_team_pilot(
    terms: LeaseTerms, pilot: Any, wanted: int, has_work: bool
) -> list[Assignment]:
    """The overlap is the team's size, which is counted again only when it may have changed.

    That is when someone first asks, when they run out of work, or when a lead or reviewer asks.
    """
    actor = terms.actor
    may_be_new = not pilot.cursor_key or actor.role != Role.ANNOTATOR
    if may_be_new and pilot_overlap.follow(pilot, joining=actor):
        pilot.cursor_ticket = 0
    leased = _lease(terms, pilot, wanted)
    if not (has_work or leased) and pilot_overlap.follow(pilot, joining=actor):
        pilot.cursor_ticket = 0
        leased = _lease(terms, pilot, wanted)
    return leased


def _overdue_of_others(actor: Annotator, now: datetime) -> QuerySet[Assignment]:
    overdue = Assignment.objects.filter(expires_at__lt=now)  # only a held lease has an end
    ours = Annotator.objects.filter(pk=OuterRef("annotator"), project=actor.project_id)
    return overdue.filter(Exists(ours)).exclude(annotator=actor.pk)


def _still_held(
    actor: Annotator, rounds: list[int], most: int, known: Collection[int]
) -> list[Assignment]:
    """The leases that this person holds. Texts are loaded only if the screen lacks one of them."""
    if not known:
        return _held(actor, rounds, most)
    held = _held(actor, rounds, most, bare=True)
    # What a stand-in is asked can change during the lease, so theirs are always given again.
    kept = {each.pk for each in held if each.pk in known and not each.stand_in}
    if len(kept) < len(held):
        held = _held(actor, rounds, most)
    for each in held:
        each.kept = each.pk in kept
    return held


def _held(actor: Annotator, rounds: list[int], most: int, bare: bool = False) -> list[Assignment]:
    held = f"""
        WHERE assignment.annotator_id = :annotator AND assignment.state = 'held'
        AND entry.round_id IN :rounds
        ORDER BY assignment.id LIMIT {most:d}
    """
    related = ("entry",) if bare else ("entry", "entry.item", "entry.round")
    return select(Assignment, held, {"annotator": actor.pk, "rounds": rounds}, related)


def _lease(terms: LeaseTerms, round: Any, wanted: int) -> list[Assignment]:
    """Lease started entries, then fresh ones, with checks among them. `round` is from `_rounds`."""
    actor = terms.actor
    cursor = Cursor(
        pk=round.cursor_key, round=round, annotator=actor, ticket=round.cursor_ticket or 0
    )
    if cursor.pk is None:
        round.cursor_key = create(cursor).pk
    hidden = checks.draw(actor, round, wanted, lambda: _waiting(cursor, wanted, terms.apart_from))
    wanted -= len(hidden)
    started = _started(cursor, wanted, terms.apart_from)
    fresh = list(selection.start(round, wanted - len(started)))
    changes = [change(round, "last_ticket", "enrolled", "started", "lowest_pick")] if fresh else []
    reached = started[-1].ticket if started and len(started) == wanted else round.last_ticket
    if wanted and reached != cursor.ticket:
        cursor.ticket = reached
        changes.append(change(cursor, "ticket"))

    entries = started + fresh
    for entry in entries:
        entry.free, entry.round = entry.free - 1, round
        suggestions.draw_lot(actor.project, entry)  # whether its suggestion is shown or hidden
    offered = suggestions.for_entries(actor.project, entries)
    offered |= suggestions.made_before(actor, [e for e in started if e.lapsed])
    for place, entry in hidden.items():
        entries.insert(place, entry)
    form = forms.digest(specs.questions(actor.project))
    assignments = []
    for entry in entries:
        assignment = Assignment(
            entry=entry,
            annotator=actor,
            hidden_check=entry in hidden.values(),
            form=form,
            leased_at=terms.now,
            expires_at=terms.until,
        )
        assignment.suggestion, assignment.withheld = offered.get(entry.pk, (None, None))
        if not assignment.hidden_check:
            changes.append(change(entry, *TAKING_CHANGES))
        assignments.append(create(assignment, changes, ("entry_id", "annotator_id"), RENEWED))
        changes.clear()
    if changes:
        execute(*changes)
    return assignments


def _waiting(cursor: Cursor, most: int, apart_from: tuple[int, ...]) -> int:
    return selection.fresh(cursor.round_id)[:most].count() + len(_started(cursor, most, apart_from))


def _started(cursor: Cursor, most: int, apart_from: tuple[int, ...]) -> list[Any]:
    """The entries beyond the cursor, each with `lapsed`: whether its person's lease ran out."""
    lease = "FROM annotation_assignment WHERE entry_id = entry.id AND annotator_id = :annotator"
    where = f"""
        WHERE entry.round_id = :round AND entry.free > 0 AND entry.ticket > :ticket
        AND NOT EXISTS (SELECT 1 {lease} AND state <> 'returned')
    """
    if not cursor.round.further:
        where += """AND NOT EXISTS (
            SELECT 1 FROM annotation_annotation WHERE item_id = entry.item_id
            AND annotator_id = :annotator AND standing = 'counted' AND NOT staged
        ) """
    if apart_from:
        where += """AND NOT EXISTS (
            SELECT 1 FROM annotation_assignment JOIN annotation_entry other ON other.id = entry_id
            WHERE other.item_id = entry.item_id AND annotator_id IN :apart_from
        ) """
    values = {"annotator": cursor.annotator_id, "round": cursor.round_id, "ticket": cursor.ticket}
    return select(
        Entry,
        f"{where} ORDER BY entry.ticket LIMIT {most:d}",
        values | {"apart_from": apart_from},
        related=("item",),
        extra={"lapsed": f"EXISTS (SELECT 1 {lease})"},
    )
