"""Error pages that say what happened and what to do."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotation.errors import Refusal

TITLES = {
    400: "That did not work",
    403: "This page is not for your role",
    404: "There is nothing here",
    409: "Not right now",
}


def _page(request: HttpRequest, status: int, title: str, message: str) -> HttpResponse:
    return render(request, "errors/error.html", {"title": title, "message": message}, status=status)


class RefusalMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if "\0" in request.path:  # PostgreSQL cannot even look for this character
            return not_found(request)
        return self.get_response(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, Refusal):
            return None
        return _page(request, error.status, TITLES[error.status], str(error))


def not_found(request: HttpRequest, exception: Exception | None = None) -> HttpResponse:
    return _page(request, 404, TITLES[404], "Check the address, or start from your projects.")


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    message = "Go back, reload the page and send it again. Cookies must be allowed for this site."
    return _page(request, 403, "The form was out of date", message)
