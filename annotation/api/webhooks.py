"""Webhooks and their deliveries. All but a project's own list is for admins."""

import json
from typing import Any

from rest_framework import serializers as s

from annotation.access import Can, Who
from annotation.api.core.editing import Editable
from annotation.api.core.endpoints import Call, endpoint
from annotation.api.core.shapes import Shape, one_of
from annotation.models import Delivery, Webhook, WebhookEvent
from annotation.workflow.webhooks import deliveries, signing, subscriptions

MAX_PROJECTS = 1000


class ProjectSlugs(s.ListField):
    child = s.SlugField(max_length=50)

    def to_representation(self, data: Any) -> list[str]:
        return sorted(project.slug for project in data.all())


class WebhookIn(Shape):
    name = s.CharField(max_length=60)
    address = s.CharField(max_length=500, help_text="Where messages are posted.")
    events = s.ListField(
        child=s.ChoiceField(WebhookEvent.values),
        required=False,
        max_length=len(WebhookEvent),
        help_text="By default, all.",
    )
    all_projects = s.BooleanField(required=False, help_text="Later ones too. Or give `projects`.")
    projects = ProjectSlugs(required=False, max_length=MAX_PROJECTS, help_text="Their slugs.")
    paused = s.BooleanField(required=False, help_text="Messages wait meanwhile.")


class WebhookOut(WebhookIn):
    id = s.IntegerField()
    paused_by = s.CharField(help_text="`admin`, `gone`, `restored`, `secret` or empty.")
    failures = s.IntegerField(help_text="Failed attempts since the latest success.")
    rests_until = s.DateTimeField(allow_null=True, help_text="Set by a failure.")
    secret_state = s.SerializerMethodField(help_text="`stored` or `unreadable`.")
    counts = s.SerializerMethodField(help_text="Of the deliveries `waiting` and `failed`.")

    def get_secret_state(self, webhook: Webhook) -> str:
        return "stored" if signing.is_readable(webhook) else "unreadable"

    def get_counts(self, webhook: Webhook) -> dict[str, int]:
        return deliveries.counts(webhook)


class SecretOut(Shape):
    secret = s.CharField(help_text="Shown only this once.")


class NewWebhook(WebhookOut, SecretOut):
    pass


class ProjectWebhookOut(Shape):
    name = s.CharField()
    origin = s.CharField(help_text="The address, without its path.")
    events = s.ListField(child=s.CharField())
    paused = s.BooleanField()


class DeliveryFilter(Shape):
    state = one_of(Delivery.State.values)


class DeliveryOut(Shape):
    id = s.IntegerField()
    message_id = s.CharField(help_text="The header `webhook-id`.")
    payload = s.SerializerMethodField()
    state = s.CharField(help_text="`waiting`, `delivered`, `failed` or `dropped`.")
    attempts = s.IntegerField()
    attempted_at = s.DateTimeField(allow_null=True)
    status = s.IntegerField(allow_null=True, help_text="Of the latest reply.")
    fault = s.CharField(help_text="Why the latest attempt failed.")
    created_at = s.DateTimeField()

    def get_payload(self, delivery: Delivery) -> dict[str, Any]:
        return json.loads(delivery.body)


class ResentOut(Shape):
    deliveries = s.IntegerField()


@endpoint(Who.ADMIN, gives=WebhookOut, listed=True)
def index(call: Call) -> Any:
    """The site's webhooks. Admins only."""
    return list(subscriptions.all_webhooks(call.user))


@endpoint(Who.ADMIN, takes=WebhookIn, gives=NewWebhook, status=201)
def add(call: Call) -> Webhook:
    """Add a webhook. Admins only. Give the `secret` of the reply to the receiver."""
    webhook, secret = subscriptions.add(call.user, **call.data)
    vars(webhook)["secret"] = secret
    return webhook


@endpoint(Who.ADMIN, gives=WebhookOut)
def show(call: Call, webhook: int) -> Webhook:
    """One webhook. Admins only."""
    return subscriptions.access_webhook(call.user, webhook)


@endpoint(Who.ADMIN, takes=WebhookIn, gives=WebhookOut, edits=Editable(show.handler))
def change(call: Call, webhook: int) -> Webhook:
    """Change, pause or resume a webhook. Admins only."""
    return subscriptions.change(call.user, webhook, **call.data)


@endpoint(Who.ADMIN)
def remove(call: Call, webhook: int) -> None:
    """Delete a webhook, with its log and the messages that wait. Admins only."""
    subscriptions.remove(call.user, webhook)


@endpoint(Who.ADMIN, gives=SecretOut, status=201)
def renew_secret(call: Call, webhook: int) -> Any:
    """Make a new secret. Admins only. The old one signs too for 24 hours."""
    return {"secret": subscriptions.renew_secret(call.user, webhook)}


@endpoint(Who.ADMIN, gives=DeliveryOut, status=202)
def send_test(call: Call, webhook: int) -> Delivery:
    """Queue a test message. Admins only. Its delivery shows the outcome within seconds."""
    return deliveries.send_test(call.user, webhook)


@endpoint(Who.ADMIN, takes=DeliveryFilter, gives=DeliveryOut, listed=True)
def log(call: Call, webhook: int) -> Any:
    """A webhook's deliveries of the last 30 days, newest first. Admins only."""
    return deliveries.log(call.user, webhook, **call.data)


@endpoint(Who.ADMIN, gives=DeliveryOut)
def show_delivery(call: Call, webhook: int, delivery: int) -> Delivery:
    """One delivery. Admins only."""
    return deliveries.access_delivery(call.user, webhook, delivery)


@endpoint(Who.ADMIN, gives=DeliveryOut, status=202)
def send_again(call: Call, webhook: int, delivery: int) -> Delivery:
    """Send a message again, under the same id. Admins only."""
    return deliveries.send_again(call.user, webhook, delivery)


@endpoint(Who.ADMIN, gives=ResentOut, status=202)
def send_failed_again(call: Call, webhook: int) -> Any:
    """Send again every message whose latest attempt failed. Admins only."""
    return {"deliveries": deliveries.send_failed_again(call.user, webhook)}


@endpoint(Can.MANAGE, gives=ProjectWebhookOut, listed=True)
def of_project(call: Call) -> Any:
    """Where this project's events are sent."""
    return list(subscriptions.of_project(call.actor))
