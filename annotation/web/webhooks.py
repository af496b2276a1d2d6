"""The admin's pages for webhooks."""

from django.contrib.auth.models import User
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from annotation import jobs
from annotation.access import Who
from annotation.models import Delivery, WebhookEvent
from annotation.web.core.pages import Context, choice, open_to, paged, signed_in
from annotation.workflow.webhooks import deliveries, signing, subscriptions


@open_to(Who.ADMIN)
@require_safe
@never_cache
def index(request: HttpRequest) -> HttpResponse:
    found = subscriptions.all_webhooks(signed_in(request))
    rows = [(webhook, deliveries.counts(webhook)) for webhook in found]
    return render(request, "webhooks/index.html", {"webhooks": rows})


@open_to(Who.ADMIN)
@require_safe
@never_cache
def new(request: HttpRequest) -> HttpResponse:
    context = _choices(signed_in(request)) | {"chosen_events": WebhookEvent.values}
    return render(request, "webhooks/new.html", context)


@open_to(Who.ADMIN)
@require_safe
@never_cache
def show(request: HttpRequest, webhook: int) -> HttpResponse:
    admin, state = signed_in(request), choice(request, "state", Delivery.State.values)
    found = subscriptions.access_webhook(admin, webhook)
    log = deliveries.log(admin, webhook, state).annotate(slug=F("project__slug"))
    context = _choices(admin) | {
        "webhook": found,
        "api": f"/api/v1/webhooks/{found.pk}/",
        "chosen_events": found.events,
        "chosen_projects": [project.slug for project in found.projects.all()],
        "is_readable": signing.is_readable(found),
        "counts": deliveries.counts(found),
        "has_failed": deliveries.unsuccessful(found).exists(),
        "fault": deliveries.latest_fault(found) if found.failures else "",
        "states": Delivery.State.choices,
        "state": state,
        "page": paged(request, log, 20),
        "worker_is_running": jobs.worker_is_running,
    }
    return render(request, "webhooks/show.html", context)


def _choices(admin: User) -> Context:
    slugs = subscriptions.offered_projects(admin).values_list("slug", flat=True)
    return {"events": WebhookEvent.choices, "slugs": slugs}
