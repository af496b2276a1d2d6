"""Puts items into a round's queue, in batches. It is safe to repeat after a crash."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from random import Random
from typing import Any

from django.db.models import Q, QuerySet

from annotation import jobs
from annotation.models import Annotation, Entry, Item, Picked, Project, Round, Split, Standing
from annotation.models.sql.new_rows import NewRows
from annotation.workflow.annotate import pilot_samples
from annotation.workflow.core import pacing
from annotation.workflow.core.draws import even_draws
from annotation.workflow.core.transactions import (
    BATCH,
    among_rising,
    batched,
    key_batches,
    keys_after,
    locked,
)
from annotation.workflow.gold import settling
from annotation.workflow.overlap import leases, selection


def run(attempt: jobs.JobRun) -> jobs.Result:
    """Fill a new round: with the items that were chosen for it, or else with all."""
    project, arguments = attempt.job.actor.project, attempt.job.arguments
    round, rng = project.rounds.get(number=arguments["round"]), Random(attempt.job.seed)
    if (chosen := arguments.get("items")) is None:
        _enrol_the_rest(round, rng, attempt)
    else:
        for keys in batched(key for key in sorted(chosen) if key > round.last_item):
            _enrol(round, keys, rng, {})
    project.rounds.filter(pk=round.pk).update(ready=True)
    return {"items": round.entries.filter(withdrawn=False).count()}


def enrol_late_items(project: Project, filled: QuerySet[Item] | None = None) -> None:
    """Add new items to the running rounds, and the older `filled` ones that just got a text."""
    refill_pilot(project)
    running = project.rounds.filter(kind=Round.Kind.MAIN, further=False, size=None, ready=True)
    for round in running.exclude(state=Round.State.CLOSED):
        _enrol_the_rest(round, Random())
        for keys in key_batches(filled) if filled is not None else ():
            _enrol(round, keys, Random(), _lowest_ranks(round), passed_over=True)


def refill_pilot(project: Project) -> None:
    """Draw other items for a running pilot, in place of those of an import that was undone."""
    running = project.rounds.filter(kind=Round.Kind.PILOT, decision="", ready=True)
    for pilot in running.filter(size__isnull=False):
        if (lacking := (pilot.size or 0) - pilot.entries.count()) > 0:
            people = list(pilot.people.values_list("name", flat=True))
            for keys in batched(sorted(pilot_samples.draw(project, lacking, Random(), people))):
                _enrol(pilot, keys, Random(), _lowest_ranks(pilot), passed_over=True)


def _lowest_ranks(round: Round) -> dict[str, float]:
    """The lowest unserved rank in each split. Late items rank above it, or they would go first.

    It differs by split, since with a model the queue goes through them at different speeds.
    """
    found = {}
    for split in Split.values if round.ready else ():
        if (lowest := selection.lowest_rank(round, split)) is not None:
            found[split] = lowest
    return dict.fromkeys(Split.values, min(found.values(), default=0)) | found


def _enrol_the_rest(round: Round, rng: Random, attempt: jobs.JobRun | None = None) -> None:
    lowest = _lowest_ranks(round)
    items, last = Item.objects.of(round.project).with_text(), round.last_item
    total, done = items.filter(pk__gt=last).count() if attempt else 0, 0
    with pacing.bulk_writes():
        for size in pacing.batch_sizes(BATCH):
            if not (keys := keys_after(items, last, size)):
                return
            last, done = keys[-1], done + len(keys)
            report = partial(attempt.report, done / total) if attempt else None
            _enrol(round, keys, rng, lowest, report=report)


def _enrol(
    round: Round,
    keys: Sequence[int],
    rng: Random,
    lowest: Mapping[str, float],
    passed_over: bool = False,
    report: Callable[[], None] | None = None,
) -> None:
    with locked(round.project) as project:
        if report:  # in this transaction, which saves waiting for the disk twice
            report()
        round.refresh_from_db(
            fields=["state", "overlap", "overlap_share", "last_item", "last_ticket", "enrolled"]
        )
        # A worker that was wrongly presumed dead may have enrolled some of these meanwhile.
        if passed_over:
            there = set(round.entries.filter(item__in=keys).values_list("item", flat=True))
            keys = [key for key in keys if key not in there]
        else:
            keys = [key for key in keys if key > round.last_item]
        if round.is_closed or not keys:
            return
        earlier = Entry.objects.filter(among_rising("item", keys))
        revisits = set(earlier.values_list("item", flat=True))
        if round.further:
            leases.withdraw(earlier.exclude(round__state=Round.State.CLOSED).unfinished())
        votes = Annotation.objects.filter(item__in=revisits, standing=Standing.COUNTED)
        votes = votes.filter(assignment__stand_in=False)
        prior = Counter(() if round.further else votes.values_list("item", flat=True))
        _new_entries(round, keys, revisits, prior, rng, lowest).insert()
        round.last_item = max(round.last_item, keys[-1])
        round.save(update_fields=["last_item", "last_ticket", "enrolled"])
        settling.settle(project, list(revisits | settling.with_source_labels(project, keys)))


def _new_entries(
    round: Round,
    keys: Sequence[int],
    revisits: set[int],
    prior: Mapping[int, int],
    rng: Random,
    lowest: Mapping[str, float],
) -> NewRows:
    """Entries for these items, which are counted in `round`. `prior` has their earlier answers."""
    items = Item.objects.filter(among_rising("pk", keys)).with_text()
    split_of = dict(items.order_by("pk").values_list("pk", "split"))
    marked = items.filter(Q(bridge=True) | Q(excluded=True) | Q(quoted=True) | Q(reserved=True))
    flags = list(marked.values_list("pk", "bridge", "excluded", "quoted", "reserved"))
    bridges = {key for key, bridge, *_ in flags if bridge}
    unservable = {key for key, _, *reasons in flags if any(reasons)}

    draws = even_draws(len(split_of), rng)
    planned = dict(zip(split_of, map(round.overlap_for, draws), strict=True))
    tickets = {}
    for key in sorted(planned.keys() & prior.keys()):
        planned[key] = max(planned[key] - prior[key], 0)
        # An item with earlier answers gets a ticket, so that the queue checks who gave them.
        tickets[key] = round.last_ticket = round.last_ticket + 1
    not_fresh = unservable | tickets.keys()
    for split, count in Counter(s for key, s in split_of.items() if key not in not_fresh).items():
        round.enrolled[split] = round.enrolled.get(split, 0) + count

    train, assistable = Split.TRAIN.value, round.takes_all
    picked = Picked.LEAD if round.further else Picked.RANDOM
    columns: dict[str, Iterable[Any]] = {
        "item": split_of,
        "planned": planned.values(),
        "free": [0 if key in unservable else places for key, places in planned.items()],
        "prior": [prior.get(key, 0) for key in split_of],
        "revisit": [key in revisits for key in split_of],
        "withdrawn": [key in unservable for key in split_of],
        "draw": draws,
        "blind": [not assistable or s != train or key in bridges for key, s in split_of.items()],
        "held_out": ["" if split == train else split for split in split_of.values()],
        "rank": [rng.uniform(lowest.get(split, 0), 1) for split in split_of.values()],
        "ticket": [tickets.get(key) for key in split_of],
    }
    return NewRows(Entry, columns, round=round.pk, answered=0, cut_short=False, picked=picked.value)
