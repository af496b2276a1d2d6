"""A webhook's log: reading it, sending a test or a message again, and pruning it."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation import announcements
from annotation.errors import Conflict, NotFound
from annotation.models import Delivery, EventKind, Webhook
from annotation.workflow.accounts import account_log
from annotation.workflow.core.transactions import BATCH, in_turn, key_batches
from annotation.workflow.webhooks import sending
from annotation.workflow.webhooks.subscriptions import access_webhook

UNDELIVERED = (Delivery.State.WAITING, Delivery.State.FAILED)
KEPT_FOR = timedelta(days=30)
GRACE = timedelta(hours=1)  # by then, no transaction that saw a deleted webhook is still open


def log(admin: User, webhook: int, state: str = "") -> QuerySet[Delivery]:
    rows = access_webhook(admin, webhook).deliveries.order_by("-pk")
    return rows.filter(state=state) if state else rows


def access_delivery(admin: User, webhook: int, delivery: int) -> Delivery:
    if found := log(admin, webhook).filter(pk=delivery).first():
        return found
    raise NotFound("This webhook has no such delivery, or it is no longer kept.")


def counts(webhook: Webhook) -> dict[str, int]:
    return {state.value: webhook.deliveries.filter(state=state).count() for state in UNDELIVERED}


def unsuccessful(webhook: Webhook) -> QuerySet[Delivery]:
    """Messages whose latest attempt failed, whether or not they have more to come."""
    undelivered = webhook.deliveries.filter(state__in=UNDELIVERED)
    return undelivered.filter(attempts__gt=0).exclude(event=Delivery.TEST)


def latest_fault(webhook: Webhook) -> str:
    """Why it is failing. The log hides that, since the oldest messages are tried first."""
    tried = webhook.deliveries.filter(state__in=UNDELIVERED).exclude(fault="")
    return tried.order_by("-attempted_at").values_list("fault", flat=True).first() or ""


def send_test(admin: User, webhook: int) -> Delivery:
    """A worker sends it, as it does all messages, so the test shows what the worker can reach."""
    with transaction.atomic():
        found = access_webhook(admin, webhook)
        delivery = announcements.unsaved(found.pk, Delivery.TEST, {"webhook": found.pk})
        delivery.due_at = Delivery.AT_ONCE
        delivery.save()
        account_log.record(admin, EventKind.WEBHOOK_TESTED, webhook=found.name)
    return delivery


def send_again(admin: User, webhook: int, delivery: int) -> Delivery:
    """With the same id and body, ahead of all others, and with a new series of attempts."""
    with transaction.atomic():
        found = access_delivery(admin, webhook, delivery)
        if not sending.still_wanted(found.webhook, [found]):
            raise Conflict("The webhook no longer takes this event or this project.")
        found.state, found.due_at, found.attempts = Delivery.State.WAITING, Delivery.AT_ONCE, 0
        found.save(update_fields=["state", "due_at", "attempts"])
        account_log.record(admin, EventKind.WEBHOOK_RESENT, webhook=found.webhook.name, messages=1)
    return found


def send_failed_again(admin: User, webhook: int) -> int:
    found, done = access_webhook(admin, webhook), 0
    if found.paused:
        raise Conflict("This webhook is paused. Resume it first.")
    for keys in key_batches(unsuccessful(found)):
        with in_turn():
            again = unsuccessful(found).filter(pk__in=keys)
            done += again.update(state=Delivery.State.WAITING, due_at=timezone.now(), attempts=0)
    with transaction.atomic():
        Webhook.objects.filter(pk=webhook).update(rests_until=None)
        account_log.record(admin, EventKind.WEBHOOK_RESENT, webhook=found.name, messages=done)
    return done


def prune() -> None:
    """Delete one batch of old deliveries, and one of each deleted webhook. Call it often."""
    now = timezone.now()
    # Keys rise with time, so the first row tells whether there is anything to do.
    oldest = Delivery.objects.order_by("pk").values_list("pk", "created_at")
    if (first := oldest.first()) and first[1] < now - KEPT_FOR:
        _delete([key for key, created_at in oldest[:BATCH] if created_at < now - KEPT_FOR])
    for webhook in Webhook.objects.exclude(deleted_at=None):
        if keys := list(webhook.deliveries.values_list("pk", flat=True)[:BATCH]):
            _delete(keys)
        elif webhook.deleted_at and webhook.deleted_at < now - GRACE:
            webhook.delete()


def _delete(keys: list[int]) -> None:
    with in_turn():
        Delivery.objects.filter(pk__in=keys).delete()
