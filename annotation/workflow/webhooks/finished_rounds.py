"""Notices the rounds that have all their answers.

No single write finishes a round: it may be an answer, an exclusion or a lower overlap, and two last
answers may commit side by side. So a worker looks every few seconds, and annotators pay nothing.
`Round.announced` changes in the transaction that queues the message, so a crash loses none.
Handing out an item clears it too, as new work may come and go between two looks.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.errors import NotFound
from annotation.models import Job, Round, Webhook, WebhookEvent
from annotation.workflow.core.transactions import locked
from annotation.workflow.overlap import endings
from annotation.workflow.rounds import progress


def poll() -> None:
    """While nothing happens, it costs two queries however many rounds there are."""
    for round in _news(_watched()).select_related("project"):
        if round.announced or endings.has_items(round):
            with suppress(NotFound), locked(round.project):  # not found: it was just deleted
                _follow(round.pk)


def _follow(key: int) -> None:
    """Looks again, now that nobody else can write."""
    round = _news(_watched().filter(pk=key)).first()
    if round and round.announced:
        endings.expect_again(round)
    elif round and endings.has_items(round):
        endings.announce(round, complete=True)


@contextmanager
def from_now_on() -> Iterator[None]:
    """Wrap a change of webhooks, so that rounds which finished while nobody listened stay quiet."""
    before = list(_watched().values_list("pk", flat=True))
    yield
    _watched().exclude(pk__in=before).exclude(endings.with_work()).update(announced=True)


def _news(rounds: QuerySet[Round]) -> QuerySet[Round]:
    """Those that have just finished, or that have work again."""
    replanning = Job.objects.filter(
        project=OuterRef("project"), task__in=progress.REPLANNING, state__in=Job.ACTIVE
    )
    finished = Q(announced=False) & ~endings.with_work() & ~Exists(replanning)
    return rounds.filter(finished | Q(announced=True) & endings.with_work())


def _watched() -> QuerySet[Round]:
    live = Webhook.objects.filter(deleted_at=None)
    asking = [each for each in live if WebhookEvent.ROUND_FINISHED in each.events]
    if not asking:
        return Round.objects.none()
    running = Round.objects.filter(ready=True, project__deleted_at=None)
    running = running.exclude(state=Round.State.CLOSED)
    if any(each.all_projects for each in asking):
        return running
    chosen = Webhook.projects.through.objects.filter(webhook__in=asking)
    return running.filter(project__in=chosen.values("project"))
