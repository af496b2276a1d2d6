"""The job that sets someone's answers aside or restores them, with all that follows for each item.

It reads the person's `set_aside` afresh for every batch and moves only the answers that disagree
with it. So it can run twice, and a lead may change their mind while it runs.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass

from django.db.models import Count
from django.utils import timezone

from annotation import jobs
from annotation.models import Annotation, Annotator, Assignment, Entry, Project, Round, Standing
from annotation.workflow.annotate import leases
from annotation.workflow.annotate.enrolment import wanted
from annotation.workflow.review import gold
from annotation.workflow.transactions import key_batches, locked

BATCH = 50
# The standings of answers that fill a place in their round.
PLACED = (Standing.COUNTED, Standing.PENDING, Standing.REVISED, Standing.REPLACED)


@dataclass(frozen=True)
class Places:
    planned: int
    answered: int
    prior: int
    extra: int
    held: int

    @property
    def free(self) -> int:
        return self.planned - self.answered - self.held


@dataclass(frozen=True)
class Plan:
    """How an item stands if certain answers fill its places."""

    standings: dict[Annotation, str]
    places: dict[Entry, Places]


def run(attempt: jobs.Run) -> jobs.Result:
    project = attempt.job.actor.project
    person = project.annotators.get(pk=attempt.job.arguments["person"])
    total, done = person.annotations.count(), 0
    moved: Counter[str] = Counter(set_aside=0, restored=0, surplus=0)
    for keys in key_batches(person.annotations.all(), BATCH):
        with locked(project):
            attempt.report((done := done + len(keys)) / max(total, 1))
            person.refresh_from_db(fields=["set_aside"])
            moved.update(_move(project, person, keys))
    return dict(moved)


def _move(project: Project, person: Annotator, keys: list[int]) -> list[str]:
    wrong = PLACED if person.set_aside else [Standing.SET_ASIDE]
    batch = person.annotations.filter(pk__in=keys, standing__in=wrong)
    items = list(batch.values_list("item", flat=True).distinct())
    if not items:
        return []
    lapsed = Assignment.objects.filter(entry__item__in=items, expires_at__lt=timezone.now())
    leases.take_back(lapsed)
    entries, annotations = defaultdict(list), defaultdict(list)
    for entry in Entry.objects.filter(item__in=items).select_related("round").order_by("round"):
        entries[entry.item_id].append(entry)
    for annotation in Annotation.objects.filter(item__in=items).order_by("round", "pk"):
        annotations[annotation.item_id].append(annotation)
    leased = Assignment.objects.filter(
        entry__item__in=items, state=Assignment.State.HELD, hidden_check=False
    )
    held = Counter(dict(leased.values_list("entry").annotate(Count("pk"))))

    outcomes = []
    for item in items:
        # All of their answers on the item move together, those of a later batch too.
        theirs = [
            a for a in annotations[item] if a.annotator_id == person.pk and a.standing in wrong
        ]
        placed = [a for a in annotations[item] if a.standing in PLACED and a not in theirs]
        left_out: dict[Annotation, str] = {}
        for annotation in theirs:
            if person.set_aside:
                left_out[annotation] = Standing.SET_ASIDE
            elif _fits(annotation, entries[item], placed, held):
                placed.append(annotation)
            else:
                left_out[annotation] = Standing.SURPLUS
            outcomes.append(str(left_out.get(annotation, "restored")))
        plan = _plan(entries[item], placed, held)
        _set_standings(plan.standings | left_out)
        _set_places(plan)
    _follow_further_rounds(items)
    gold.settle(project, items)
    return outcomes


def _fits(
    annotation: Annotation, entries: list[Entry], placed: list[Annotation], held: Counter[int]
) -> bool:
    """Whether it can come back without any round having more answers than it planned."""
    plan = _plan(entries, [*placed, annotation], held)
    counts = plan.standings[annotation] == Standing.COUNTED
    for entry, places in plan.places.items():
        # A pilot draws items that have no votes, and plans no room for one.
        later_pilot = entry.round.is_pilot and entry.round_id > annotation.round_id
        if places.free < 0 or (counts and later_pilot and entry.round.decision != "revise"):
            return False
        if entry.round_id == annotation.round_id and not annotation.tiebreak:
            regular = sum(a.round_id == entry.round_id and not a.tiebreak for a in placed)
            if regular >= places.planned - places.extra:  # only a tie-break's place is free
                return False
    return True


def _plan(entries: list[Entry], placed: list[Annotation], held: Counter[int]) -> Plan:
    """`entries` are one item's, in the order of their rounds."""
    by_round = {entry.round_id: entry for entry in entries}
    answered = Counter(annotation.round_id for annotation in placed)
    replacing = [
        e for e in entries if e.round.further and 0 < e.planned - e.extra <= answered[e.round_id]
    ]
    since = replacing[-1].round.number if replacing else 0

    standings: dict[Annotation, str] = {}
    voters: dict[int, int] = {}  # the number of the round in which each person's vote counts
    for annotation in sorted(placed, key=lambda each: -each.round_id):
        entry = by_round[annotation.round_id]
        round = entry.round
        if round.is_pilot and round.decision != Round.Decision.GO:
            standings[annotation] = Standing.REVISED if round.decision else Standing.PENDING
        elif round.further and entry not in replacing:
            standings[annotation] = Standing.PENDING
        elif round.number < since or annotation.annotator_id in voters:
            standings[annotation] = Standing.REPLACED
        else:
            standings[annotation] = Standing.COUNTED
            voters[annotation.annotator_id] = round.number

    places = {}
    tiebreaks = Counter(a.round_id for a in placed if a.tiebreak and a.standing in PLACED)
    for entry in entries:
        round, planned, prior = entry.round, entry.planned, entry.prior
        if not round.is_pilot and not round.further and round.number > since:
            # A main round plans only as many answers as the earlier rounds have left missing.
            prior = sum(number < round.number for number in voters.values())
            full = wanted(round, entry.draw)
            planned += max(full - prior, 0) - max(full - entry.prior, 0)
        # A tie-break that stood in for an answer that was set aside gives that place up again.
        extra = max(entry.extra, tiebreaks[round.pk])
        planned += extra - entry.extra
        places[entry] = Places(planned, answered[round.pk], prior, extra, held[entry.pk])
    return Plan(standings, places)


def _set_standings(standings: dict[Annotation, str]) -> None:
    # Votes are given last, as nobody may have two on an item even for a moment.
    for annotation in sorted(standings, key=lambda each: standings[each] == Standing.COUNTED):
        if annotation.standing != standings[annotation]:
            annotation.standing = standings[annotation]
            annotation.save(update_fields=["standing"])


def _set_places(plan: Plan) -> None:
    for entry, places in plan.places.items():
        free = max(places.free, 0)
        counts = {
            "planned": places.answered + places.held + free,
            "answered": places.answered,
            "prior": places.prior,
            "extra": places.extra,
            "free": 0 if entry.withdrawn else free,
        }
        if any(getattr(entry, name) != value for name, value in counts.items()):
            leases.offer(entry, **counts)


def _follow_further_rounds(items: list[int]) -> None:
    """A place that has come free is not offered while a further round has the item."""
    entries = Entry.objects.filter(item__in=items)
    overtaken = entries.unfinished().filter(withdrawn=False).exclude(pk__in=entries.not_overtaken())
    for entry in overtaken.exclude(round__kind=Round.Kind.PILOT):
        if entries.filter(
            item=entry.item_id, round__further=True, round__gt=entry.round_id
        ).exists():
            leases.withdraw(Entry.objects.filter(pk=entry.pk))
    leases.put_back(entries)
