"""Audits of the gold: the list, one audit's result, and the screen on which it is judged."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation.access import Can
from annotation.models import Annotator
from annotation.web.core import sheets
from annotation.web.core.pages import Context, key_in, paged_items, project_page
from annotation.workflow.adjudication import audits
from annotation.workflow.core import shown_orders, specs
from annotation.workflow.release.exports import shown_fields


@project_page(Can.REVIEW, "agreement/audits.html", "adjudicate")
def index(request: HttpRequest, actor: Annotator) -> Context:
    questions = specs.with_gold(actor.project)
    sizes = [(each, audits.population(each)[: audits.USUAL_SIZE].count()) for each in questions]
    return {
        "outcomes": audits.outcomes(actor.project),
        "questions": [question for question, size in sizes if size],
        "size": next((size for _, size in sizes if size), 0),
        "max_size": audits.MAX_SIZE,
    }


@project_page(Can.REVIEW, "agreement/audit.html", "adjudicate")
def result(request: HttpRequest, actor: Annotator, audit: int) -> Context:
    outcome = audits.access_outcome(actor.project, audit)
    errors = audits.cases(outcome.audit).filter(wrong=True)
    return {"outcome": outcome, "page": paged_items(request, actor.project, errors, "item__tokens")}


@project_page(Can.ADJUDICATE, "agreement/audit_judge.html", "adjudicate")
def screen(request: HttpRequest, actor: Annotator, audit: int) -> Context | HttpResponse:
    """The next case after the key in `?after=`. The page holds neither its gold nor its votes."""
    outcome = audits.access_outcome(actor.project, audit)
    waiting = audits.cases(outcome.audit).filter(wrong=None)
    after = key_in(request, "after")
    case = waiting.filter(pk__gt=after).first() or waiting.first()
    last = audits.last_judged(actor, outcome.audit)
    for each in filter(None, (case, last)):
        shown_orders.for_review(each.item, actor)
    context = {"outcome": outcome, "last": last}
    if case is None:
        return context if after else redirect("audit", actor.project.slug, audit)
    question = sheets.for_widget(outcome.question, [])
    return context | {
        "case": case,
        "config": {"question": question, "item": shown_fields(case.item)},
    }
