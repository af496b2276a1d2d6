"""Queues messages for webhooks. A worker sends them later: see `workflow.webhooks.sending`.

A message is a row that is written in the transaction of its cause. So a rollback sends nothing, a
crash loses nothing, and whoever caused it never waits for a receiver.
"""

import json
import secrets
from collections.abc import Sequence
from typing import Any

from django.utils import timezone

from annotation.models import Delivery, Project, WebhookEvent
from annotation.models.sql.statements import Statement, execute

Listeners = dict[int, list[str]]  # the events that each webhook asks for, by its key

# For `rows.select`, so that reading a project also tells whether there is any webhook to ask for.
HAS_WEBHOOKS = {
    "site_has_webhooks": "EXISTS (SELECT 1 FROM annotation_webhook WHERE deleted_at IS NULL)"
}


def listeners(project: Project) -> Listeners:
    """Paused webhooks are among them, as their messages wait."""
    sql = """
        SELECT id, CAST(events AS text) FROM annotation_webhook
        WHERE deleted_at IS NULL AND (all_projects OR id IN (
            SELECT webhook_id FROM annotation_webhook_projects WHERE project_id = :project
        ))
    """
    found = execute(Statement(sql, {"project": project.pk}))
    return {key: json.loads(events) for key, events in found}


def announce(project: Project, event: WebhookEvent, /, **data: Any) -> None:
    """Call it inside the transaction that makes the event true. `data` holds only ids."""
    announce_to(listeners(project), project, event, [data])


def announce_to(
    found: Listeners, project: Project, event: WebhookEvent, messages: Sequence[dict[str, Any]]
) -> None:
    Delivery.objects.bulk_create(
        unsaved(webhook, event.value, {"project": project.slug, **data}, project)
        for webhook, events in found.items()
        if event in events
        for data in messages
    )


def unsaved(
    webhook: int, event: str, data: dict[str, Any], project: Project | None = None
) -> Delivery:
    now = timezone.now()
    payload = {"type": event, "timestamp": f"{now:%Y-%m-%dT%H:%M:%S.%fZ}", "data": data}
    return Delivery(
        webhook_id=webhook,
        project=project,
        message_id=f"msg_{secrets.token_hex(16)}",
        event=event,
        body=json.dumps(payload, separators=(",", ":")),
        due_at=now,
    )
