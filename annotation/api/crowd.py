"""The study link as the lead sets it up, and the routes that crowd workers label through."""

from typing import Any

from django.core.validators import URLValidator
from django.http import StreamingHttpResponse
from django.urls import reverse
from rest_framework import serializers as s

from annotation.access import Can
from annotation.api.endpoints import Call, endpoint
from annotation.api.labeling import MOST_AT_ONCE, NextIn, NextOut, offer
from annotation.api.releases import attachment
from annotation.api.shapes import Shape, text, whole
from annotation.models import Study
from annotation.workflow.annotate import crowd


class StudyIn(Shape):
    consent = s.CharField(max_length=50_000, help_text="Markdown.")
    cap = whole(1, 100_000, help_text="Items per worker.")
    max_workers = whole(1, 100_000, required=False)
    max_per_minute = whole(1, 100_000, required=False, help_text="New workers.")
    max_per_address = whole(
        1, 100_000, required=False, help_text="New workers from one address in 15 minutes."
    )
    completion_code = text(100, help_text="Made up for you if there is no code and no URL.")
    completion_url = text(500, validators=[URLValidator(["http", "https"])])
    open = s.BooleanField(source="is_open", required=False)


class StudyOut(StudyIn):
    link = s.SerializerMethodField()

    def get_link(self, study: Study) -> str:
        request = self.context["call"].request
        return request.build_absolute_uri(reverse("study", args=[study.token]))


class WorkerOut(Shape):
    worker_id = s.CharField()
    annotator = s.CharField(source="name")
    platform_study = s.CharField()
    platform_session = s.CharField()
    answered = s.IntegerField()
    skipped = s.IntegerField()
    seconds_labeling = s.FloatField()
    consented_at = s.DateTimeField()
    last_answer_at = s.DateTimeField(allow_null=True)
    finished_at = s.DateTimeField(allow_null=True)


@endpoint(Can.MANAGE, gives=StudyOut)
def show(call: Call) -> Study:
    """The study link and its settings."""
    return crowd.access_own_study(call.project)


@endpoint(Can.MANAGE, takes=StudyIn, gives=StudyOut)
def set_up(call: Call) -> Study:
    """Make the project's one study link, or change it."""
    return crowd.set_up(call.actor, **call.data)


@endpoint(Can.MANAGE, takes=StudyIn, gives=StudyOut)
def update(call: Call) -> Study:
    """Change some of the study's settings. `{"open": false}` closes the link."""
    crowd.access_own_study(call.project)
    return crowd.set_up(call.actor, **call.data)


@endpoint(Can.EXPORT, gives=WorkerOut, listed=True)
def workers(call: Call) -> Any:
    """Each crowd worker's work and time."""
    return crowd.work_done(crowd.access_own_study(call.project))


@endpoint(Can.EXPORT, file=True)
def payment_table(call: Call) -> StreamingHttpResponse:
    """Each crowd worker's work and time, as a file for payment."""
    return attachment(crowd.payment_table(call.actor), f"{call.project.slug}-workers", "csv")


@endpoint(Can.LABEL, takes=NextIn, gives=NextOut)
def take(call: Call) -> Any:
    """Lease items, up to the worker's cap."""
    count = min(call.data["count"], MOST_AT_ONCE)
    return offer(call, crowd.take(call.actor.crowd_worker, count))
