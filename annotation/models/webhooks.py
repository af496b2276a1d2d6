"""The addresses that are told of events, and every message to one of them."""

from datetime import UTC, datetime
from urllib.parse import urlsplit

from django.db import models
from django.utils import timezone

from annotation.models.projects import Project


class WebhookEvent(models.TextChoices):
    """What a webhook can ask for. The value is a message's `type`."""

    ITEM_SETTLED = "item.settled", "An item gets gold, or its gold changes"
    ITEM_UNSETTLED = "item.unsettled", "An item loses gold"
    ROUND_FINISHED = "round.finished", "A round is finished"
    JOB_FAILED = "job.failed", "A job fails"
    RELEASE_MADE = "release.made", "A release is made"


class Webhook(models.Model):
    class Pause(models.TextChoices):
        ADMIN = "admin", "An admin has paused it."
        GONE = "gone", "The receiver answered 410 Gone, so it wants no more messages."
        RESTORED = "restored", "This site was restored from a backup, and may be only a copy."
        SECRET = "secret", "Its secret could not be read, as the site’s secret key had changed."

    name = models.CharField(max_length=60)
    address = models.CharField(max_length=500)
    encrypted_secrets = models.TextField()  # see `workflow.webhooks.signing`
    events = models.JSONField()  # values of `WebhookEvent`
    all_projects = models.BooleanField(default=False)  # later ones too; otherwise only `projects`
    projects = models.ManyToManyField(Project, related_name="+")
    paused_by = models.CharField(max_length=16, choices=Pause, blank=True)  # messages then wait
    failures = models.PositiveIntegerField(default=0)  # attempts in a row, of any messages
    rests_until = models.DateTimeField(null=True)  # after a failure
    leased_until = models.DateTimeField(null=True)  # while a worker is sending to it
    # The row outlives its deletion for a while, so that an answer that is writing a delivery for
    # it at that moment does not fail, and so that its log can be removed in batches.
    deleted_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["name"], condition=models.Q(deleted_at=None), name="webhook_name_unique"
            )
        ]

    @property
    def paused(self) -> bool:
        return bool(self.paused_by)

    @property
    def origin(self) -> str:
        """What leads and logs are shown. The rest of an address often holds a token."""
        parts = urlsplit(self.address)
        return f"{parts.scheme}://{parts.netloc}"


class Delivery(models.Model):
    """One message to one webhook: first its place in the queue, and then its line in the log."""

    class State(models.TextChoices):
        WAITING = "waiting"
        DELIVERED = "delivered"
        FAILED = "failed"
        DROPPED = "dropped"  # by its turn, the webhook no longer asked for its event or project

    TEST = "webhook.test"
    # The `due_at` of what an admin has just asked for. It goes first, and even during a pause.
    AT_ONCE = datetime(2000, 1, 1, tzinfo=UTC)

    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries")
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="+")
    message_id = models.CharField(max_length=40)  # the same in every attempt
    event = models.CharField(max_length=40)  # a `WebhookEvent`, or `TEST`
    body = models.TextField()  # exactly as it is signed and sent
    state = models.CharField(max_length=16, choices=State, default=State.WAITING)
    due_at = models.DateTimeField(default=timezone.now)
    attempts = models.PositiveIntegerField(default=0)
    attempted_at = models.DateTimeField(null=True)
    status = models.PositiveIntegerField(null=True)  # of the latest reply
    fault = models.CharField(max_length=200, blank=True)  # in our words, never the receiver's
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name_plural = "deliveries"
        indexes = [models.Index(fields=["webhook", "state", "due_at"], name="delivery_queue")]

    @property
    def is_urgent(self) -> bool:
        return self.state == self.State.WAITING and self.due_at == self.AT_ONCE
