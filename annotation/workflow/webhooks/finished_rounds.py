"""Notices the rounds that have all their answers.

No single write finishes a round: it may be an answer, an exclusion or a lower overlap, and two last
answers may commit side by side. So a worker looks every few seconds, and annotators pay nothing.
`Round.announced` changes in the transaction that queues the message, so a crash loses none.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db.models import QuerySet

from annotation.errors import NotFound
from annotation.models import Round, Webhook, WebhookEvent
from annotation.workflow.core.transactions import locked
from annotation.workflow.rounds import endings, progress


def poll() -> None:
    for round in _watched().select_related("project"):
        if _is_news(round) and (round.announced or progress.of_round(round).finished):
            with suppress(NotFound), locked(round.project):  # not found: it was just deleted
                round.refresh_from_db(fields=["state", "announced"])
                if round.is_closed or not _is_news(round):
                    continue
                if round.announced:  # it has work again, and so can finish again
                    Round.objects.filter(pk=round.pk).update(announced=False)
                else:
                    endings.announce(round, complete=True)


@contextmanager
def from_now_on() -> Iterator[None]:
    """Wrap a change of webhooks, so that rounds which finished while nobody listened stay quiet."""
    before = list(_watched().values_list("pk", flat=True))
    yield
    for round in _watched().exclude(pk__in=before):
        Round.objects.filter(pk=round.pk).update(announced=not endings.has_work(round))


def _is_news(round: Round) -> bool:
    return endings.has_work(round) == round.announced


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
