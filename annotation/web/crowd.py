"""The lead's page for the study link, and the pages that crowd workers see."""

from collections.abc import Callable
from functools import wraps

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import ensure_csrf_cookie

from annotation.access import Can
from annotation.api import study_sessions
from annotation.errors import Forbidden
from annotation.models import Annotator, CrowdWorker
from annotation.web import annotate, quality, visitors
from annotation.web import guidelines as guideline_pages
from annotation.web.pages import Context, View, paged, project_page
from annotation.workflow import guidelines
from annotation.workflow.annotate import crowd
from annotation.workflow.quality import holds

PROLIFIC = "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"


@project_page(Can.MANAGE, "crowd/set_up.html", "define")
def set_up(request: HttpRequest, actor: Annotator) -> Context:
    study = crowd.study_of(actor.project)
    if study is None:
        return {}
    link = request.build_absolute_uri(reverse("study", args=[study.token]))
    return {
        "study": study,
        "link": link,
        "prolific_link": link + PROLIFIC,
        "is_local": request.get_host().rsplit(":", 1)[0] in ("localhost", "127.0.0.1", "[::1]"),
        "obstacle": crowd.obstacle(study),
        "page": paged(request, crowd.work_done(study)),
    }


@never_cache
def arrive(request: HttpRequest, token: str) -> HttpResponse:
    study, query = crowd.access_study(token), request.GET
    arrival = crowd.Arrival(
        worker_id=query.get("PROLIFIC_PID") or query.get("workerId") or query.get("worker", ""),
        study=query.get("STUDY_ID") or query.get("hitId", ""),
        session=query.get("SESSION_ID") or query.get("assignmentId", ""),
    )
    crowd.check_arrival(arrival)
    if arrival.worker_id:
        worker = crowd.find_worker(token, arrival.worker_id)
    else:
        worker = study_sessions.worker_in(request, token)
    if worker is None and request.method == "POST":
        worker = crowd.join(study, arrival, visitors.address(request) or "")
    if worker is None:
        context = {"study": study, "obstacle": crowd.obstacle(study)}
        return render(request, "crowd/consent.html", context)
    study_sessions.remember(request, worker)
    return redirect("study-label", token)


def worker_page(view: Callable[[HttpRequest, CrowdWorker], HttpResponse]) -> View:
    @wraps(view)
    def page(request: HttpRequest, token: str) -> HttpResponse:
        worker = study_sessions.worker_in(request, token)
        if worker is None:
            return redirect("study", token)
        if not worker.annotator.role:
            raise Forbidden("Your part in this study has ended. Contact the researcher.")
        return view(request, worker)

    return never_cache(ensure_csrf_cookie(page))


def _frame(request: HttpRequest, worker: CrowdWorker) -> Context:
    token = worker.study.token
    start = request.build_absolute_uri(reverse("study", args=[token]))
    return {
        "study": worker.study,
        "actor": worker.annotator,
        "api": f"/api/v1/study/{token}/",
        "resume_link": f"{start}?worker={worker.worker_id}",
    }


@worker_page
def label(request: HttpRequest, worker: CrowdWorker) -> HttpResponse:
    actor, frame = worker.annotator, _frame(request, worker)
    token = worker.study.token
    if worker.finished_at:
        return redirect("study-finish", token)
    if worker.study.is_open and guidelines.must_read(actor):
        reading = guideline_pages.reading(actor) | {"guideline": guidelines.latest(actor.project)}
        return render(request, "crowd/guidelines.html", frame | reading)
    if worker.study.is_open and holds.on(actor) == holds.QUIZ:
        return redirect("study-quiz", token)
    routes = {
        "next": f"{frame['api']}next/",
        "history": f"{frame['api']}history/",
        "assignments": f"{frame['api']}assignments/",
        "finish": reverse("study-finish", args=[token]),
        "quiz": reverse("study-quiz", args=[token]),
    }
    context = frame | annotate.screen(actor, routes) | {"cap": worker.study.cap}
    return render(request, "crowd/label.html", context)


@worker_page
def quiz(request: HttpRequest, worker: CrowdWorker) -> HttpResponse:
    frame = _frame(request, worker)
    routes = {
        "quiz": f"{frame['api']}quiz/",
        "hand_in": f"{frame['api']}quiz/hand-in/",
        "label": reverse("study-label", args=[worker.study.token]),
    }
    return render(request, "crowd/quiz.html", frame | quality.quiz_screen(worker.annotator, routes))


@worker_page
def finish(request: HttpRequest, worker: CrowdWorker) -> HttpResponse:
    finished = crowd.finish(worker)
    if finished and worker.study.completion_url:
        return redirect(worker.study.completion_url)
    if crowd.has_more_to_do(worker):
        return redirect("study-label", worker.study.token)
    context = {"finished": finished, "answered": worker.annotator.annotations.count()}
    return render(request, "crowd/finish.html", _frame(request, worker) | context)
