from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from annotation.access import Can, Who, may
from annotation.formats.text.tokenizers import TOKENIZERS
from annotation.models import Annotator, Project
from annotation.starters import templates
from annotation.web.core.pages import (
    Context,
    open_to,
    paged,
    project_page,
    signed_in,
    stored_results,
)
from annotation.web.importing.imports import file_limit
from annotation.workflow import guidelines, overview, quick_start, setups
from annotation.workflow.annotate import flags
from annotation.workflow.define import projects
from annotation.workflow.gold import weighted_consensus
from annotation.workflow.screening import holds
from annotation.workflow.webhooks import subscriptions

STEP_PAGES = {
    "define": "items",
    "guidelines": "guidelines",
    "pilot": "pilots",
    "annotate": "rounds",
    "agreement": "agreement",
    "release": "releases",
}


@open_to(Who.ACCOUNT)
@never_cache
def index(request: HttpRequest) -> HttpResponse:
    memberships = list(projects.memberships(signed_in(request)))
    context = {
        "memberships": memberships,
        "file_limit": file_limit(),
        "current": [each for each in memberships if not each.project.archived_at],
        "archived": [each for each in memberships if each.project.archived_at],
    }
    return render(request, "project/index.html", context)


@open_to(Who.ACCOUNT)
def new(request: HttpRequest) -> HttpResponse:
    context = {"templates": templates().values(), "copyable": setups.copyable(signed_in(request))}
    return render(request, "project/new.html", context)


@project_page(Can.LABEL, "project/home.html", "home")
def home(request: HttpRequest, actor: Annotator) -> Context:
    context = {
        "answered": actor.annotations.count(),
        "replies": flags.unseen_replies(actor).count(),
        "must_read": guidelines.must_read(actor),
        "hold": holds.on(actor),
    }
    if not may(actor, Can.REVIEW):
        return context
    found = overview.of(actor.project, stored_results(request))
    pages = STEP_PAGES | {"define": "questions"} if may(actor, Can.MANAGE) else STEP_PAGES
    steps = [(step, pages[step.name]) for step in found.steps]
    begun_alone = actor.project.rounds.filter(skip_pilot_reason=quick_start.SKIP_REASON, overlap=1)
    context["can_grow"] = begun_alone.filter(closed_at=None).exists()
    return context | {"steps": steps, "advice": found.advice}


@project_page(Can.MANAGE, "project/settings.html", "settings")
def settings(request: HttpRequest, actor: Annotator) -> Context:
    return {
        "rules": Project.Consensus.choices,
        "unweighted": weighted_consensus.unweighted(actor.project),
        "tokenizers": TOKENIZERS,
        "webhooks": subscriptions.of_project(actor),
    }


@project_page(Can.MANAGE, "project/activity.html", "settings")
def activity(request: HttpRequest, actor: Annotator) -> Context:
    return {"page": paged(request, projects.events(actor.project))}
