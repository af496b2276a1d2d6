"""A webhook's secrets, and the headers that the Standard Webhooks specification asks for."""

import base64
import secrets
from datetime import timedelta

import standardwebhooks
from django.utils import timezone

from annotation.models import Delivery, Webhook
from annotation.workflow.core import encryption

PURPOSE = "secrets of webhooks"
OVERLAP = timedelta(hours=24)  # for so long a replaced secret signs too
MAX_SECRETS = 5


def renew(webhook: Webhook) -> str:
    """Give it a new secret, which the caller saves and shows once."""
    secret = f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
    end = (timezone.now() + OVERLAP).timestamp()
    # The oldest are kept, since the receiver is likeliest to have one of those.
    former = [(each, until or end) for each, until in _in_use(webhook)][1 - MAX_SECRETS :]
    webhook.encrypted_secrets = encryption.encrypt(PURPOSE, [(secret, None), *former])
    return secret


def is_readable(webhook: Webhook) -> bool:
    return bool(_in_use(webhook))


def headers(webhook: Webhook, delivery: Delivery) -> dict[str, str]:
    """For one attempt: its time is signed, so that nobody can replay it later."""
    now = timezone.now()
    signatures = [
        standardwebhooks.Webhook(secret).sign(delivery.message_id, now, delivery.body)
        for secret, _ in _in_use(webhook)
    ]
    return {
        "webhook-id": delivery.message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(signatures),
    }


def _in_use(webhook: Webhook) -> list[tuple[str, float | None]]:
    """The secrets, newest first, each with the time at which it stops signing."""
    stored = encryption.decrypt(PURPOSE, webhook.encrypted_secrets) or []
    now = timezone.now().timestamp()
    return [(secret, until) for secret, until in stored if until is None or until > now]
