"""Tells webhooks that a round is finished, once for each time that it becomes so."""

from django.db.models import Exists, OuterRef, Q, Subquery

from annotation import announcements
from annotation.models import Assignment, Entry, Gap, Round, WebhookEvent


def with_work() -> Q:
    """Matches a round with a free place, a leased one or a gap. Each is found by a small index."""
    free = Entry.objects.filter(round=OuterRef("pk"), free__gt=0)
    # The site's leases are read once for all rounds. A join might start from the rounds' entries.
    its_round = Entry.objects.filter(pk=OuterRef("entry")).values("round")
    leased = Assignment.objects.filter(expires_at__isnull=False, hidden_check=False, stand_in=False)
    return (
        Q(Exists(free.filter(ticket__isnull=True)))
        | Q(Exists(free.filter(ticket__isnull=False)))
        | Q(pk__in=leased.values(round=Subquery(its_round)))
        | Q(Exists(Gap.objects.filter(round=OuterRef("pk"), entry__withdrawn=False)))
    )


def has_work(round: Round) -> bool:
    return Round.objects.filter(with_work(), pk=round.pk).exists()


def has_items(round: Round) -> bool:
    return round.entries.filter(withdrawn=False).exists()


def expect_again(round: Round) -> None:
    """If an announced round has work again, its next finish is to be announced too."""
    Round.objects.filter(with_work(), pk=round.pk).update(announced=False)


def announce(round: Round, complete: bool) -> None:
    """The caller holds the project's lock."""
    round.announced = True
    round.save(update_fields=["announced"])
    about = {"round": round.number, "complete": complete}
    announcements.announce(round.project, WebhookEvent.ROUND_FINISHED, **about)


def announce_closing(round: Round) -> None:
    """A lead ends the round. Call it while the round still has its leases and tie-breaks."""
    if (unfinished := has_work(round)) or not round.announced:
        announce(round, complete=round.ready and not unfinished and has_items(round))
