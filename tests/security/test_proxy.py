"""The headers of every reply, and the settings that an https address turns on."""

import runpy

import pytest
from django.core.checks import run_checks
from django.core.exceptions import ImproperlyConfigured
from django.test import Client

from tests.support.people import PASSWORD, Person

URL = "https://labels.example.org"
PROXY = {"Host": "labels.example.org", "X-Forwarded-Proto": "https", "X-Forwarded-For": "192.0.2.1"}


def read_settings():
    return runpy.run_module("goldsmith.settings.security", alter_sys=False)


pytestmark = pytest.mark.filterwarnings("ignore:.*found in sys.modules:RuntimeWarning")


@pytest.fixture
def https(db, settings, monkeypatch):
    monkeypatch.setenv("GOLDSMITH_URL", URL)
    for name, value in read_settings().items():
        if name.isupper():
            setattr(settings, name, value)


def test_djangos_checks_for_deployment_find_nothing(https):
    found = run_checks(tags=["security"], include_deployment_checks=True)
    assert [each.id for each in found if not each.is_silenced()] == []


def test_plain_http_is_sent_to_the_public_address_but_health_checks_are_answered(https):
    direct = Client(headers={"Host": "127.0.0.1:8000"})
    assert direct.get("/sign-in/").url == f"{URL}/sign-in/"
    assert direct.get("/healthz").status_code == 200
    assert Client(headers=PROXY | {"Host": "other.example.org"}).get("/").status_code == 400


def test_through_the_proxy_one_signs_in_with_secure_cookies_and_gets_https_links(https):
    Person("root", admin=True)
    browser = Client(enforce_csrf_checks=True, headers=PROXY | {"Origin": URL})
    assert "max-age=31536000" in browser.get("/sign-in/")["Strict-Transport-Security"]

    def post(path, body, **headers):
        headers["X-CSRFToken"] = browser.cookies["goldsmith_csrf"].value
        return browser.post(path, body, headers=headers)

    assert post("/sign-in/", {"username": "root", "password": PASSWORD}).status_code == 302
    session = browser.cookies["goldsmith_session"]
    assert (session["secure"], session["httponly"], session["samesite"]) == (True, True, "Lax")
    assert post("/api/v1/users/", {"username": "dee"}).json()["link"].startswith(f"{URL}/welcome/")
    assert (
        post("/api/v1/users/", {"username": "eve"}, Origin="https://x.example").status_code == 403
    )


@pytest.mark.parametrize("path", ["/sign-in/", "/nowhere/", "/api/v1/me/"])
def test_a_reply_may_load_only_our_own_files_and_cannot_be_framed(db, path):
    reply = Client().get(path)
    policy = dict(each.split(" ", 1) for each in reply["Content-Security-Policy"].split("; "))
    assert policy == {
        **dict.fromkeys(("default-src", "base-uri", "frame-ancestors"), "'none'"),
        **dict.fromkeys(("script-src", "style-src", "connect-src", "form-action"), "'self'"),
        "img-src": "'self' data:",
    }
    assert reply["X-Content-Type-Options"] == "nosniff"
    assert reply["Referrer-Policy"] == "same-origin"  # links and study addresses hold secrets


def test_a_count_of_proxies_that_is_no_number_is_refused_by_name(monkeypatch):
    monkeypatch.setenv("GOLDSMITH_PROXIES", "nginx")
    with pytest.raises(ImproperlyConfigured, match="GOLDSMITH_PROXIES"):
        read_settings()
