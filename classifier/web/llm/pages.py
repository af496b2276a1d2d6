"""The admin's page of services, and a lead's pages on a project's language models."""

from contextlib import suppress

from django.core.paginator import Paginator
from django.db.models import Count, OuterRef, Subquery
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from annotation.access import Can, Who
from annotation.errors import Refusal
from annotation.formats.tables.writing import WRITERS
from annotation.kinds import QuestionSpec, kind_of, scorer_of
from annotation.models import Annotator, Job, Project, Sighting
from annotation.web.core.pages import (
    Context,
    choice,
    open_to,
    paged,
    project_page,
    signed_in,
    stored_results,
)
from annotation.workflow.agreement import pilots
from annotation.workflow.cache import fingerprints, sizes
from annotation.workflow.core import specs
from annotation.workflow.gold import uses_of_test
from annotation.workflow.predictions import store
from classifier.models.llm import Prompt, Reply
from classifier.web import uses
from classifier.workflow.evaluation.staleness import Present
from classifier.workflow.llm import (
    comparing,
    differences,
    order_effects,
    prompt_runs,
    prompts,
    selections,
    services,
    stored_replies,
)
from classifier.workflow.uses import guarantees, model_labels

SECTION = "language-models"
PER_PAGE, RUNS_SHOWN = 25, 20


@open_to(Who.ADMIN)
@never_cache
def services_page(request: HttpRequest) -> HttpResponse:
    found = [(each, services.key_state(each)) for each in services.all_services(signed_in(request))]
    return render(request, "llm/services.html", {"services": found})


@project_page(Can.MANAGE, "llm/index.html", SECTION)
def index(request: HttpRequest, actor: Annotator) -> Context:
    project = actor.project
    replies = Reply.objects.filter(prompt=OuterRef("pk")).values("prompt")
    replied = Coalesce(Subquery(replies.annotate(n=Count("*")).values("n")), 0)
    listed = list(prompts.of(project).defer("questions").annotate(replied=replied))
    context: Context = {"prompts": listed, "offered": services.offered().exists()}
    context |= {"pilot": pilots.of(project).last()} | _question(request, specs.with_gold(project))
    if listed and (question := context["question"]):
        slow = sizes.much_gold(project, question)
        found = stored_results(request).get(comparing.standings, project, question, slow=slow)
        context |= {"standings": found, "looks": uses_of_test.total(question.id)}
    return context


@project_page(Can.MANAGE, "llm/new.html", SECTION)
def new(request: HttpRequest, actor: Annotator) -> Context:
    project = actor.project
    known = {str(each.pk): each for each in prompts.of(project)}
    like = known.get(choice(request, "like", known))
    asked = prompts.questions_today(project, like) if like else specs.with_gold(project)
    return {
        "like": like,
        "offered": services.offered(),
        "versions": range(project.guideline_version, 0, -1),
        "questions": specs.questions(project),
        "asked": [question.name for question in asked],
        "max_examples": prompts.MAX_EXAMPLES,
    }


@project_page(Can.MANAGE, "llm/overview.html", SECTION)
def overview(request: HttpRequest, actor: Annotator, prompt: int) -> Context:
    project, context = actor.project, _frame(request, actor, prompt)
    runs = list(prompt_runs.of(context["prompt"])[:RUNS_SHOWN])
    working = bool(runs) and runs[0].job.state in Job.ACTIVE
    scopes = dict(selections.SCOPES)
    if not (pilot := pilots.of(project).last()):
        del scopes["pilot"]
    usual = runs[0].items if runs else "pilot" if pilot and not pilot.decision else "validation"
    items = choice(request, "items", scopes) or usual
    selection = selections.RunScope(items, retry=bool(request.GET.get("retry")))
    context |= {"runs": [(run, selections.SCOPES[run.items]) for run in runs], "working": working}
    context |= {"run": runs and runs[0], "scopes": scopes.items(), "selection": selection}
    context["formats"] = [(name, uses.FORMATS.get(name, name)) for name in WRITERS]
    if not working and context["replied"]:
        context["flip_rates"] = _flip_rates(request, project, context)
    if not working:
        try:
            context["estimate"] = _estimate(request, project, context["prompt"], selection)
        except Refusal as refusal:
            context["refusal"] = str(refusal)
    return context


def _flip_rates(
    request: HttpRequest, project: Project, context: Context
) -> list[order_effects.FlipRate] | None:
    prompt = context["prompt"]
    slow = context["replied"] > sizes.MAX_READ and bool(order_effects.questions(project, prompt))
    return stored_results(request).get(order_effects.of, project, prompt, slow=slow)


def _estimate(
    request: HttpRequest, project: Project, prompt: Prompt, selection: selections.RunScope
) -> selections.RunEstimate | None:
    """None while a job counts. A lead agrees to the count, so it must follow every import."""
    if selection.items == "pilot" or prompts.why_not_run(project, prompt):
        return selections.estimate(project, prompt, selection)
    slow, basis = sizes.is_large(project), fingerprints.decisions(project)
    about = (project, prompt, selection)
    size = stored_results(request).get(selections.size_of, *about, slow=slow, basis=basis)
    return selections.estimate(project, prompt, selection, size) if size else None


@project_page(Can.MANAGE, "llm/prompt.html", SECTION)
def request_page(request: HttpRequest, actor: Annotator, prompt: int) -> Context:
    context = _frame(request, actor, prompt)
    context["system"] = prompts.template(actor.project, context["prompt"]).system
    with suppress(Refusal):  # there is no item to show yet
        context["sent"] = selections.preview(actor.project, context["prompt"])
    return context


@project_page(Can.MANAGE, "llm/differences.html", SECTION)
def differing(request: HttpRequest, actor: Annotator, prompt: int) -> Context:
    project, context = actor.project, _frame(request, actor, prompt)
    rounds = {str(each.number): each for each in pilots.of(project)}
    run = prompt_runs.of(context["prompt"]).first()
    usual = str(run.pilot) if run and "pilot" not in request.GET else ""
    pilot = rounds.get(choice(request, "pilot", rounds) or usual)
    context |= {"pilots": rounds.values(), "pilot": pilot, "run": run}
    context["working"] = run and run.job.state in Job.ACTIVE
    if question := context["question"]:
        slow = sizes.many_answers(project, pilot) if pilot else sizes.much_gold(project, question)
        about = (project, context["prompt"], question, pilot)
        report = stored_results(request).need(differences.report, *about, slow=slow)
        page = Paginator(report.differences, PER_PAGE).get_page(request.GET.get("page"))
        Sighting.objects.note(actor, [each.item.pk for each in page])
        context |= {"report": report, "page": page}
    return context


@project_page(Can.MANAGE, "llm/abstentions.html", SECTION)
def abstentions(request: HttpRequest, actor: Annotator, prompt: int) -> Context:
    context = _frame(request, actor, prompt)
    page = paged(request, stored_replies.of(context["prompt"]).filter(abstained=True))
    rows = [
        (
            reply,
            list(dict.fromkeys(x for x in stored_replies.readings(reply).values() if x.abstention)),
        )
        for reply in page
    ]
    return context | {"page": page, "rows": rows}


@project_page(Can.MANAGE, "llm/labels.html", SECTION)
def labels(request: HttpRequest, actor: Annotator, prompt: int) -> Context:
    project, context = actor.project, _frame(request, actor, prompt)
    model, question = context["prompt"].model, context["question"]
    if not question or model not in store.models(project, question):
        return context
    results, slow = stored_results(request), sizes.is_large(project)
    about = (project, context["prompt"], question)
    context["unasked"] = results.get(model_labels.count_unasked, *about, slow=slow)
    # A run or an import must not leave the earlier promise on offer.
    evidence = results.need(
        guarantees.of_model,
        *(project, question, model.key),
        slow=slow or sizes.much_gold(project, question),
        basis=fingerprints.decisions(project),
    )
    api = f"/api/v1/projects/{project.slug}/model/{question.id}/"
    context |= {"model": model, "model_api": api, "rules": scorer_of(question)}
    return context | uses.labels_context(request, Present(project, question), evidence)


def _frame(request: HttpRequest, actor: Annotator, prompt: int) -> Context:
    found = prompts.access_prompt(actor.project, prompt)
    asked = prompts.questions_today(actor.project, found)
    replies = found.replies.all()
    return {
        "prompt": found,
        "replied": replies.count(),
        "abstained": replies.filter(abstained=True).count(),
        **_question(request, [each for each in asked if kind_of(each).has_gold]),
    }


def _question(request: HttpRequest, among: list[QuestionSpec]) -> Context:
    by_name = {each.name: each for each in among}
    name = choice(request, "question", by_name) or next(iter(by_name), "")
    return {"questions": among, "question": by_name.get(name)}
