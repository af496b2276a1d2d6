"""Sends the queued messages, at least once each.

A webhook with something due gets a thread of its own, apart from those that run jobs, so a receiver
that hangs holds up only its own messages. The thread holds a lease on the webhook, and so a
receiver gets one request at a time from all workers together. No broker is involved.

A failure delays two things. The message waits for its next attempt, which lets the others pass one
that the receiver rejects. And the whole webhook rests, so that a dead receiver costs one request
every few minutes however many messages wait.
"""

import logging
import random
import threading
import time
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, timedelta

from django.db import connection
from django.db.models import Q, QuerySet
from django.utils import timezone

from annotation import outages
from annotation.models import Delivery, Project, Webhook
from annotation.workflow.core.transactions import in_turn
from annotation.workflow.webhooks import signing
from annotation.workflow.webhooks.posting import PostOutcome, ReceiverConnection

log = logging.getLogger(__name__)

# Seconds between the attempts at one message, as in the standard's example: three days in all.
RETRIES = (5, 300, 1800, *(hours * 3600 for hours in (2, 5, 10, 14, 20, 24)))
FIRST_REST, MAX_REST = 5, 300  # seconds, for the whole webhook
MAX_RETRY_AFTER = 24 * 3600
LEASE = timedelta(seconds=45)  # well beyond a batch and one request's deadline
# Outcomes are stored a batch at a time, since each commit is a turn that annotators wait for.
BATCH_SIZE, BATCH_SECONDS = 50, 1
GONE = 410
UNREADABLE = PostOutcome(fault="The secret cannot be read. Make a new one.")

Attempt = tuple[Delivery, PostOutcome | None]  # None: the message is no longer wanted


def poll() -> list[threading.Thread]:
    """Start sending to each webhook that has something due, and that no worker is sending to."""
    started = []
    for webhook in Webhook.objects.filter(_is_free(), deleted_at=None):
        if _due(webhook).exists() and _lease(webhook):
            started.append(threading.Thread(target=_send_all, args=[webhook], daemon=True))
            started[-1].start()
    return started


def _is_free() -> Q:
    return Q(leased_until=None) | Q(leased_until__lt=timezone.now())


def _lease(webhook: Webhook) -> bool:
    webhook.leased_until = timezone.now() + LEASE
    free = Webhook.objects.filter(_is_free(), pk=webhook.pk)
    with in_turn():
        return bool(free.update(leased_until=webhook.leased_until))


def _leased(webhook: Webhook) -> QuerySet[Webhook]:
    """Its row, unless it was deleted, or another worker took over while this one stood still."""
    return Webhook.objects.filter(pk=webhook.pk, leased_until=webhook.leased_until, deleted_at=None)


def _due(webhook: Webhook) -> QuerySet[Delivery]:
    now = timezone.now()
    is_held = webhook.paused or (webhook.rests_until and webhook.rests_until > now)
    waiting = webhook.deliveries.filter(state=Delivery.State.WAITING)
    return waiting.filter(due_at__lte=Delivery.AT_ONCE if is_held else now)


def _send_all(leased: Webhook) -> None:
    """After an error the lease runs out, and what was not recorded is sent again."""
    try:
        with closing(ReceiverConnection()) as receiver:
            while webhook := _leased(leased).first():  # read afresh, as an admin may change it
                attempts = list(_send_batch(webhook, receiver))
                leased.leased_until = timezone.now() + LEASE if attempts else None
                if not _record(webhook, attempts, leased.leased_until) or not attempts:
                    return
    except Exception as error:
        if outages.behind(error):
            log.warning("Webhook %s has to wait: %s", leased.pk, error)
        else:
            log.exception("Sending to webhook %s failed", leased.pk)
    finally:
        connection.close()


def _send_batch(webhook: Webhook, receiver: ReceiverConnection) -> Iterator[Attempt]:
    """It ends at the first failure."""
    batch = list(_due(webhook).order_by("due_at", "pk")[:BATCH_SIZE])
    wanted, is_readable = still_wanted(webhook, batch), signing.is_readable(webhook)
    until = time.monotonic() + BATCH_SECONDS
    for delivery in batch:
        if delivery.pk not in wanted:
            yield delivery, None
            continue
        outcome = UNREADABLE
        if is_readable:
            headers = signing.headers(webhook, delivery)
            outcome = receiver.post(webhook.address, headers, delivery.body)
        yield delivery, outcome
        if outcome.fault or time.monotonic() >= until:
            return


def still_wanted(webhook: Webhook, deliveries: list[Delivery]) -> set[int]:
    """The keys of those whose project still exists, and which the webhook still asks for."""
    projects = Project.objects.all() if webhook.all_projects else webhook.projects.all()
    named = projects.filter(pk__in={each.project_id for each in deliveries}, deleted_at=None)
    keys = set(named.values_list("pk", flat=True))
    return {
        each.pk
        for each in deliveries
        if each.event == Delivery.TEST or (each.event in webhook.events and each.project_id in keys)
    }


def _record(webhook: Webhook, attempts: list[Attempt], leased_until: datetime | None) -> bool:
    """Store the outcomes, and renew or end the lease. False if the lease has been lost."""
    with in_turn():
        if not _leased(webhook).update(leased_until=leased_until):
            return False
        for delivery, outcome in attempts:
            row = Delivery.objects.filter(pk=delivery.pk)
            if outcome is None:
                row.update(state=Delivery.State.DROPPED)
            else:
                row.update(**_delivery_changes(delivery, outcome))
        # What happened at an address that has just been replaced says nothing about the new one.
        same = Webhook.objects.filter(pk=webhook.pk, address=webhook.address)
        if outcomes := [outcome for _, outcome in attempts if outcome]:
            same.update(**_webhook_changes(webhook, outcomes))
        return True


def _delivery_changes(delivery: Delivery, outcome: PostOutcome) -> dict[str, object]:
    changes = {
        "attempts": delivery.attempts + 1,
        "attempted_at": timezone.now(),
        "status": outcome.status,
        "fault": outcome.fault,
    }
    if not outcome.fault:
        return changes | {"state": Delivery.State.DELIVERED}
    if delivery.event == Delivery.TEST or delivery.attempts >= len(RETRIES):
        return changes | {"state": Delivery.State.FAILED}
    return changes | {"due_at": _after(RETRIES[delivery.attempts], outcome)}


def _webhook_changes(webhook: Webhook, outcomes: list[PostOutcome]) -> dict[str, object]:
    *taken, last = outcomes
    if not last.fault:
        return {"failures": 0, "rests_until": None}
    if last is UNREADABLE:
        return {"paused_by": Webhook.Pause.SECRET}
    earlier = 0 if taken else webhook.failures
    rest = min(FIRST_REST * 2 ** min(earlier, 20), MAX_REST)
    changes = {"failures": earlier + 1, "rests_until": _after(rest, last)}
    return changes | ({"paused_by": Webhook.Pause.GONE} if last.status == GONE else {})


def _after(seconds: float, outcome: PostOutcome) -> datetime:
    """With jitter, so that messages that failed together do not come back together."""
    delay = max(seconds * random.uniform(1, 1.1), min(outcome.retry_after, MAX_RETRY_AFTER))
    return timezone.now() + timedelta(seconds=delay)
