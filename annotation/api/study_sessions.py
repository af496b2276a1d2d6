"""Remembers which crowd worker a browser is. This opens one study's pages and routes, no others."""

from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.http import HttpRequest
from drf_spectacular.authentication import SessionScheme
from rest_framework.authentication import SessionAuthentication
from rest_framework.exceptions import NotAuthenticated
from rest_framework.request import Request

from annotation.models import CrowdWorker
from annotation.workflow.annotate import crowd


def remember(request: HttpRequest, worker: CrowdWorker) -> None:
    request.session.cycle_key()
    request.session[f"study:{worker.study.token}"] = worker.worker_id


def worker_in(request: HttpRequest, token: str) -> CrowdWorker | None:
    worker_id = request.session.get(f"study:{token}")
    return crowd.find_worker(token, worker_id) if worker_id else None


class StudySession(SessionAuthentication):
    """Gives the worker's Annotator as `request.auth`."""

    def authenticate(self, request: Request) -> tuple[Any, Any]:
        worker = worker_in(request, (request.parser_context or {})["kwargs"]["token"])
        if worker is None:
            raise NotAuthenticated("Open the study link again to go on.")
        self.enforce_csrf(request)
        return AnonymousUser(), worker.annotator

    def authenticate_header(self, request: Request) -> str:
        return "Session"


class StudySessionScheme(SessionScheme):
    target_class = "annotation.api.study_sessions.StudySession"
    name = "studySession"
