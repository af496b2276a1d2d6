"""Opening and steering rounds."""

from collections.abc import Sequence
from random import Random
from typing import Any

from django.db.models import F, Q, Value
from django.db.models.functions import Greatest
from django.utils import timezone

from annotation import jobs
from annotation.access import Can, require
from annotation.errors import Conflict, Invalid, NotFound
from annotation.models import (
    Annotator,
    Assignment,
    Entry,
    EventKind,
    Import,
    Item,
    Job,
    Project,
    Round,
    Standing,
)
from annotation.workflow.annotate import pilot_overlap, pilot_samples
from annotation.workflow.core.transactions import acting, key_batches, locked, record
from annotation.workflow.define import items
from annotation.workflow.gold import settling
from annotation.workflow.overlap import endings, leases, tiebreaks, workforce

MAX_CHOSEN = 100_000


def access_round(project: Project, number: int) -> Round:
    if round := project.rounds.filter(number=number).first():
        return round
    raise NotFound(f"There is no round {number}.")


def running(project: Project) -> list[Round]:
    return list(project.rounds.exclude(state=Round.State.CLOSED))


def may_skip_reason(project: Project) -> bool:
    """Whether a main round can open with no reason: after a go, or after an earlier main round."""
    pilot = project.rounds.filter(kind=Round.Kind.PILOT).last()
    if pilot and pilot.decision == Round.Decision.GO:
        return True
    later = project.rounds.filter(number__gt=pilot.number if pilot else 0)
    return later.filter(kind=Round.Kind.MAIN, further=False).exists()


def open_pilot(
    actor: Annotator, size: int, overlap: int | None = None, people: Sequence[str] = ()
) -> tuple[Round, Job]:
    """A pilot on `size` random train items, or as many as there are.

    With no `overlap`, everyone who takes part labels each item.
    """
    sample = pilot_samples.draw(actor.project, size, Random(), people)
    with acting(actor, Can.MANAGE) as project:
        _check_none_running(project)
        if not sample:
            raise Conflict("There are no unlabeled items in the train split. Import some first.")
        plan = {"kind": Round.Kind.PILOT, "size": len(sample), "overlap_is_team": not overlap}
        return _open(actor, people, sample, overlap=overlap or pilot_overlap.MIN_OVERLAP, **plan)


def open_main(
    actor: Annotator, people: Sequence[str] = (), skip_pilot_reason: str = "", **plan: Any
) -> tuple[Round, Job]:
    """A round on all items, late ones too. Answers that already count fill their places."""
    with acting(actor, Can.MANAGE) as project:
        _check_none_running(project)
        if not skip_pilot_reason.strip() and not may_skip_reason(project):
            raise Conflict("No pilot has a go. Run a pilot, or give a reason for skipping it.")
        importing = project.imports.filter(job__state__in=Job.ACTIVE).exists()
        if not importing and not Item.objects.of(project).exists():
            raise Conflict("There are no items yet. Import some first.")
        plan |= {"kind": Round.Kind.MAIN, "skip_pilot_reason": skip_pilot_reason}
        return _open(actor, people, None, **plan)


def open_sample(
    actor: Annotator, drawn: list[int], people: Sequence[str], overlap: int
) -> tuple[Round, Job]:
    """A round on items that were drawn at random. It needs no pilot, and says so on record."""
    with acting(actor, Can.MANAGE) as project:
        _check_none_running(project)
        reason = "" if may_skip_reason(project) else "only a random sample was to be labeled"
        plan = {"kind": Round.Kind.MAIN, "size": len(drawn), "skip_pilot_reason": reason}
        return _open(actor, people, drawn, overlap=overlap, **plan)


def open_further(
    actor: Annotator, selection: items.Selection, people: Sequence[str] = (), **plan: Any
) -> tuple[Round, Job]:
    """Open a round on chosen items. A finished item's new answers replace any old ones."""
    require(actor, Can.MANAGE)
    found = items.select(actor.project, selection).servable()
    return open_on(
        actor, list(found.values_list("pk", flat=True)[: MAX_CHOSEN + 1]), people, **plan
    )


def open_on(
    actor: Annotator, chosen: list[int], people: Sequence[str] = (), **plan: Any
) -> tuple[Round, Job]:
    """As `open_further`, for the keys of items that can be served."""
    with acting(actor, Can.MANAGE) as project:
        if not may_skip_reason(project) and not plan.get("skip_pilot_reason"):
            plan["skip_pilot_reason"] = "only hand-picked items were to be labeled"
        _check_no_pilot(project)
        for round in running(project):
            _check_prepared(round)
        if not 0 < len(chosen) <= MAX_CHOSEN:
            raise Invalid("items", f"Choose between 1 and {MAX_CHOSEN:,} items that can be served.")
        return _open(actor, people, chosen, kind=Round.Kind.MAIN, further=True, **plan)


def _check_no_pilot(project: Project) -> None:
    for round in running(project):
        if round.is_pilot:
            raise Conflict(f"Round {round.number}, a pilot, needs its go or revise first.")


def _check_prepared(round: Round) -> None:
    """Refuse while the round is being filled. A failed job passes, or nothing could go on."""
    filling = round.project.jobs.filter(task="fill_round", arguments__round=round.number)
    if not round.ready and filling.filter(state__in=Job.ACTIVE).exists():
        raise Conflict(f"Round {round.number} is still being prepared. Try again in a moment.")


def _check_people(round: Round) -> None:
    needed = pilot_overlap.MIN_OVERLAP if round.overlap_is_team else round.overlap
    if not round.everyone and needed > round.people.count():
        raise Invalid("overlap", f"An overlap of {needed} needs as many people.")


def _named(project: Project, people: Sequence[str]) -> list[Annotator]:
    team = list(workforce.members(project).filter(name__in=people))
    if unknown := set(people) - {member.name for member in team}:
        raise Invalid("people", f"Not in this project, or blocked: {', '.join(sorted(unknown))}.")
    return team


def _check_none_running(project: Project) -> None:
    _check_no_pilot(project)
    for round in running(project):
        raise Conflict(f"Round {round.number} is still running. Close it first.")


def _open(
    actor: Annotator, people: Sequence[str], chosen: list[int] | None, **plan: Any
) -> tuple[Round, Job]:
    project = actor.project
    if not project.questions.exists():
        raise Conflict("There is no question to ask yet. Add one first.")
    arriving = project.imports.filter(kind=Import.Kind.JUDGMENTS, job__state__in=Job.ACTIVE)
    undoing = project.rounds.filter(source__undone=True)
    if arriving.filter(finished=False).exists() or undoing.exists():
        raise Conflict("An import of judgments is under way. Try again when it has ended.")
    team = _named(project, people)
    round = project.rounds.create(
        number=project.rounds.count() + 1,
        guideline_version=project.guideline_version,
        everyone=not team,
        **plan,
    )
    round.people.set(team)
    if round.overlap_is_team:
        round.overlap = pilot_overlap.wanted(round)
        round.save(update_fields=["overlap"])
    _check_people(round)
    tiebreaks.check_plan(round)
    tiebreaks.check_rule(round)
    record(
        actor,
        EventKind.ROUND_OPENED,
        round=round.number,
        purpose=round.purpose,
        overlap=round.overlap,
        max_overlap=round.max_overlap,
    )
    title = f"Preparing round {round.number}"
    return round, jobs.enqueue(
        actor, "fill_round", title, lane="data", round=round.number, items=chosen
    )


def decide(actor: Annotator, number: int, decision: str, reason: str = "") -> Round:
    """End a pilot. With go its answers count; with revise its items return to the pool."""
    with acting(actor, Can.MANAGE) as project:
        round = access_round(project, number)
        if not round.is_pilot:
            raise Conflict("Only a pilot gets a decision.")
        if round.decision:
            raise Conflict(f"This pilot already has its decision: {round.decision}.")
        _check_prepared(round)
        go = decision == Round.Decision.GO
        if go and not round.entries.exists():
            raise Conflict("This pilot has no items, so it has shown nothing. End it with revise.")
        round.decision, round.decision_reason = decision, reason
        _close(round)
        pending = round.annotations.filter(standing=Standing.PENDING)
        pending.update(standing=Standing.COUNTED if go else Standing.REVISED)
        settling.settle(project, list(round.entries.values_list("item", flat=True)))
        record(actor, EventKind.PILOT_DECIDED, round=number, decision=decision)
        return round


def update(
    actor: Annotator, number: int, people: Sequence[str] | None = None, **changes: Any
) -> tuple[Round, Job | None]:
    """Change `state`, `overlap`, `overlap_share`, `max_overlap` or `quota`.

    `people` is the whole new list of who takes part; an empty one means everyone.
    """
    with acting(actor, Can.MANAGE) as project:
        round = access_round(project, number)
        has_own_plan = "overlap" in changes or changes.get("overlap_share", 1) < 1
        changes = {name: value for name, value in changes.items() if getattr(round, name) != value}
        same_people = people is not None and sorted(set(people)) == names(round)
        if same_people and round.everyone != bool(people):
            people = None
        if (changes or people is not None) and round.is_closed:
            raise Conflict(f"Round {number} is closed. Open a new round instead.")
        if has_own_plan and round.overlap_is_team:
            round.overlap_is_team = False
            round.save(update_fields=["overlap_is_team"])
        if people is not None:
            _set_people(actor, round, people)
        for name, value in changes.items():
            setattr(round, name, value)
            record(actor, EventKind.ROUND_CHANGED, round=number, setting=name, value=value)
        if changes and round.is_closed:
            if round.is_pilot:
                raise Conflict("A pilot ends with its decision: go or revise.")
            _close(round)
        if people is not None or changes.keys() & {"overlap", "max_overlap"}:
            _check_people(round)
            tiebreaks.check_plan(round)
        round.save(update_fields=changes)
        job = None
        if changes.keys() & {"overlap", "overlap_share"}:
            title = f"Changing the overlap of round {number}"
            job = jobs.enqueue(actor, "replan_round", title, lane="data", round=number)
        if "max_overlap" in changes:
            tiebreaks.check_rule(round)
            job = settling.settle_later(actor) or job
        return round, job


def names(round: Round) -> list[str]:
    """The members whom a round is for, or none if it is for everyone."""
    chosen = (person for person in round.people.all() if person.role)
    return sorted(person.name for person in chosen if not person.user or person.user.is_active)


def _set_people(actor: Annotator, round: Round, people: Sequence[str]) -> None:
    """Set who takes part. Anyone removed keeps their answers and gives back the items they hold."""
    team = _named(actor.project, people)
    round.people.set(team)
    round.everyone = not team
    round.save(update_fields=["everyone"])
    if team:
        leases.take_back(Assignment.objects.filter(entry__round=round).exclude(annotator__in=team))
    if round.overlap_is_team:
        pilot_overlap.follow(round)
    named = [person.name for person in team]
    record(actor, EventKind.ROUND_ASSIGNED, round=round.number, people=named)


def _close(round: Round) -> None:
    endings.announce_closing(round)
    round.state, round.closed_at = Round.State.CLOSED, timezone.now()
    round.save()
    leases.take_back(Assignment.objects.filter(entry__round=round, expires_at__isnull=False))
    settling.settle(round.project, tiebreaks.end(round))
    if round.further:  # its unfinished items return to their earlier rounds
        left = round.entries.unfinished().values("item")
        earlier = Entry.objects.filter(item__in=left, round__number__lt=round.number)
        begun = earlier.filter(Q(ticket__isnull=False) | Q(answered__gte=F("planned")))
        started = list(begun.values_list("item", flat=True).distinct())
        leases.put_back(earlier)
        with_gaps = round.gaps.values_list("entry__item", flat=True)  # a main round fills those
        settling.settle(round.project, list({*started, *with_gaps}))


def replan(attempt: jobs.JobRun) -> jobs.Result:
    """Bring each entry in line with its round's overlap. Answers already given keep counting."""
    project = attempt.job.actor.project
    round = access_round(project, attempt.job.arguments["round"])
    total, done = round.entries.count(), 0
    for keys in key_batches(round.entries.all()):
        with locked(project):
            attempt.report((done := done + len(keys)) / total)
            batch = Entry.objects.filter(pk__in=keys, cut_short=False).not_overtaken()
            if round.further:  # a finished item has already replaced its earlier answers
                batch = batch.unfinished().filter(withdrawn=False, extra=0)
            batch = Entry.objects.filter(pk__in=list(batch.values_list("pk", flat=True)))
            leases.take_back(Assignment.objects.filter(entry__in=batch))
            for share, wanted in (
                (batch.filter(draw__lt=round.overlap_share), round.overlap),
                (batch.filter(draw__gte=round.overlap_share), 1),
            ):
                planned = Greatest(Value(wanted) - F("prior"), F("answered"))
                share.update(extra=0)  # settling opens the tie-breaks that the new plan calls for
                share.filter(withdrawn=True).update(planned=planned)
                share.filter(withdrawn=False).update(planned=planned, free=planned - F("answered"))
            settling.settle_entries(project, batch.filter(ticket__isnull=False))
            round.cursors.update(ticket=0)  # earlier entries may have free places again
    return {"items": total}
