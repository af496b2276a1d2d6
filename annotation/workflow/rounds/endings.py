"""Tells webhooks that a round is finished, once for each time that it becomes so."""

from django.db.models import Exists, OuterRef

from annotation import announcements
from annotation.models import Assignment, Entry, Gap, Round, WebhookEvent


def has_work(round: Round) -> bool:
    """Whether it has a free place, a leased one or a gap. Each is found by a small index."""
    free = round.entries.filter(free__gt=0)
    here = Entry.objects.filter(pk=OuterRef("entry"), round=round)
    leased = Assignment.objects.filter(
        Exists(here), expires_at__isnull=False, hidden_check=False, stand_in=False
    )
    return (
        free.filter(ticket__isnull=True).exists()
        or free.filter(ticket__isnull=False).exists()
        or leased.exists()
        or Gap.objects.filter(round=round, entry__withdrawn=False).exists()
    )


def announce(round: Round, complete: bool) -> None:
    """The caller holds the project's lock."""
    round.announced = True
    round.save(update_fields=["announced"])
    about = {"round": round.number, "complete": complete}
    announcements.announce(round.project, WebhookEvent.ROUND_FINISHED, **about)


def announce_closing(round: Round) -> None:
    """A lead ends the round. Call it while the round still has its leases and tie-breaks."""
    if (unfinished := has_work(round)) or not round.announced:
        has_items = round.entries.filter(withdrawn=False).exists
        announce(round, complete=round.ready and not unfinished and has_items())
