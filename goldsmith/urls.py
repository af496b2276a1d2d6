from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse
from django.urls import include, path, re_path

from annotation.api import accounts, schema
from annotation.api.endpoints import methods
from annotation.api.errors import unknown_route
from annotation.web import accounts as account_pages
from annotation.web import reference


def health(request: HttpRequest) -> HttpResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return HttpResponse("The database does not answer.\n", "text/plain", status=503)
    return HttpResponse("ok\n", "text/plain")


urlpatterns = [
    path("api/v1/", include("annotation.api.urls")),
    path("api/v1/", include("classifier.api.urls")),
    path("api/v1/schema/", schema.view, name="schema"),
    path("api/v1/account-events/", methods(get=accounts.events)),
    path("api/v1/users/<str:username>/tokens/", methods(delete=accounts.revoke_all_tokens)),
    re_path("^api/", unknown_route),
    path("healthz", health),
    path("reference/", reference.page, name="api-reference"),
    path("people/activity/", account_pages.activity, name="account-activity"),
    path("", include("annotation.web.urls")),
    path("", include("classifier.web.urls")),
]
handler404 = "annotation.web.errors.not_found"
handler500 = "annotation.web.errors.server_error"
