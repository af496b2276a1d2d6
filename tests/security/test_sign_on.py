"""Single sign-on against a real provider on loopback."""

import base64
import hashlib
import runpy
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta

import flask
import pytest
import time_machine
from allauth.socialaccount.models import SocialAccount, SocialToken
from click.testing import CliRunner
from cryptography.hazmat.primitives.asymmetric import rsa
from django.contrib.auth import authenticate
from django.contrib.auth.models import User
from django.core.exceptions import ImproperlyConfigured
from django.db import connection
from django.http import HttpRequest
from django.utils import timezone

from annotation.models import AccountEvent, Link
from annotation.web.sign_on.provider import SignOnProvider
from annotation.workflow.accounts import admission, user_accounts
from goldsmith.commands.site import user as user_command
from tests.support.people import PASSWORD, Browser, Person
from tests.support.sign_on import DISCOVERY, TOKEN, USERINFO, asked, running_provider
from tests.support.team import Team

pytestmark = pytest.mark.filterwarnings("ignore:.*found in sys.modules:RuntimeWarning")

SITE = "http://testserver"
ANN = {"preferred_username": "ann", "email": "ann@example.org", "email_verified": True}
PRESS = {"sign_on": ""}
NEW_PASSWORD = dict.fromkeys(("new_password1", "new_password2"), "another long phrase")


@pytest.fixture(scope="module")
def running():
    with running_provider() as provider:
        yield provider, provider.register(f"{SITE}/sign-on/callback/")


@pytest.fixture
def configure(settings, monkeypatch):
    """Sets GOLDSMITH_* variables, and reads the settings from them as a start does."""

    def configure(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(f"GOLDSMITH_{name}", value)
        for name, value in runpy.run_module("goldsmith.settings.sign_on").items():
            if name.isupper():
                setattr(settings, name, value)

    return configure


@pytest.fixture
def provider(running, db, configure):
    """It knows `ann`, and anyone at example.org may enter."""
    provider, variables = running
    provider.faults.clear()
    provider.know("ann-id", **ANN)
    configure(**variables, OIDC_DOMAINS="example.org")
    return provider


@pytest.fixture
def sign_on(provider):
    """Presses the button on a page, and returns the reply on coming back from the provider."""

    def sign_on(page="/sign-in/", subject="ann-id", browser=None, **fields):
        browser = browser or Browser()
        return browser.get(provider.authorize(browser.post(page, PRESS | fields), sub=subject))

    return sign_on


def who(browser):
    return browser.get("/api/v1/me/").json().get("username")


def log():
    return [f"{event.actor} {event.text}" for event in AccountEvent.objects.order_by("pk")]


def goldsmith_user(monkeypatch, *words):
    monkeypatch.setattr(user_command.boot, "migrate", lambda: None)
    printed = CliRunner().invoke(user_command.command, words, catch_exceptions=False).stdout
    return printed[printed.index("/welcome/") :].strip()


def test_a_newcomer_gets_an_account_and_keeps_it_whatever_their_name_becomes(provider, sign_on):
    back = sign_on(next="/account/")
    assert (back.url, who(back.client)) == ("/account/", "ann")
    assert "ann@example.org" in back.client.get(back.url).text
    provider.know("ann-id", **ANN | {"preferred_username": "lee", "email": "lee@example.org"})
    assert who(sign_on().client) == "ann"
    assert log() == [
        f"ann made their account, by sign-on at {provider.issuer}",
        "ann signed in by sign-on",
    ]
    user = User.objects.get()
    assert (user.has_usable_password(), user.is_superuser) == (False, False)
    assert not SocialToken.objects.exists()
    assert SocialAccount.objects.get().extra_data == {"address": "lee@example.org"}


def test_the_same_name_or_address_never_opens_another_account(provider, sign_on):
    Person("Ann", admin=True)
    User.objects.update(email="ann@example.org")
    provider.know("other-id", **ANN)
    provider.know("odd-id", **ANN | {"preferred_username": "../Zoë <b>@bank.example"})
    names = [who(sign_on(subject=each).client) for each in ("ann-id", "other-id", "odd-id")]
    assert names == ["ann-2", "ann-3", "Zoë-b"]


def test_an_admin_tells_namesakes_apart_by_their_verified_addresses(provider, sign_on, configure):
    configure(OIDC_DOMAINS="*")
    root = Person("root", admin=True)
    provider.know("other-id", **ANN | {"email": "a.lee@example.org"})
    provider.know("unsure-id", **ANN | {"email": "dean@example.org", "email_verified": False})
    for each in ("ann-id", "other-id", "unsure-id"):
        sign_on(subject=each)
    assert {row["username"]: row["address"] for row in root.rows("/users/")} == {
        "ann": "ann@example.org",
        "ann-2": "a.lee@example.org",
        "ann-3": None,
        "root": None,
    }
    page = root.browser().get("/people/").text
    assert ("a.lee@example.org" in page, "dean@" in page) == (True, False)


def test_long_subjects_that_differ_in_the_case_of_their_last_letter_are_two_people(
    provider, sign_on
):
    subjects = ["s" * 254 + last for last in "aA"]
    for each in subjects:
        provider.know(each, **ANN)
    assert [who(sign_on(subject=each).client) for each in subjects] == ["ann", "ann-2"]


def test_the_same_subject_at_another_issuer_is_another_person(provider, sign_on, configure):
    sign_on()
    configure(OIDC_ISSUER=provider.issuer.replace("localhost", "127.0.0.1"))
    assert who(sign_on().client) == "ann-2"
    configure(OIDC_ISSUER=provider.issuer + "/")
    assert who(sign_on().client) == "ann"


def test_the_request_has_a_nonce_and_pkce_and_takes_nothing_from_the_query(provider, configure):
    configure(OIDC_SCOPES="phone")
    browser = Browser()
    leaving = browser.post("/sign-in/?scope=address&auth_params=prompt%3Dnone", PRESS)
    sent = asked(leaving)
    assert set(sent) == {
        *("client_id", "redirect_uri", "scope", "response_type", "state", "nonce"),
        *("code_challenge", "code_challenge_method"),
    }
    assert sorted(sent["scope"].split()) == ["email", "openid", "phone", "profile"]
    browser.get(provider.authorize(leaving, sub="ann-id"))
    digest = hashlib.sha256(provider.forms[TOKEN]["code_verifier"].encode()).digest()
    assert sent["code_challenge"] == base64.urlsafe_b64encode(digest).decode().rstrip("=")


@pytest.mark.parametrize("away", ["https://example.org/", "//example.org", "/\\example.org"])
def test_next_stays_on_the_site(sign_on, away):
    assert sign_on(next=away).url == "/"


def test_behind_a_proxy_the_redirect_address_is_the_public_one(provider, settings):
    settings.PUBLIC_URL = "https://labels.example.org"
    address = "https://labels.example.org/sign-on/callback/"
    assert asked(Browser().post("/sign-in/", PRESS))["redirect_uri"] == address
    page = Person("root", admin=True).browser().get("/people/sign-on/").text
    assert address in page
    assert settings.OIDC_CLIENT_SECRET not in page


def id_token(**changes):
    return lambda provider: provider.change_id_token(**changes)


def json_at(path, **changes):
    return lambda provider: provider.change(path, **changes)


def reply_at(path, *reply):
    return lambda provider: provider.faults.update({path: lambda _: flask.Response(*reply)})


def another_key(provider):
    provider.change_id_token(rsa.generate_private_key(65537, 2048))


@pytest.mark.parametrize(
    ("fault", "status", "cause"),
    [
        (id_token(nonce="another"), 400, "nonce of another sign-in"),
        (id_token(nonce=None), 400, 'missing the "nonce"'),
        (id_token(aud="another-client"), 400, "Audience"),
        (id_token(azp="another-client"), 400, "another client"),
        (id_token(iss="https://example.org"), 400, "Invalid issuer"),
        (id_token(exp=1_000_000), 400, "expired"),
        (id_token(exp=None), 400, 'missing the "exp"'),
        (id_token(sub=""), 400, "subject"),
        (id_token(algorithm="none"), 400, "alg value is not allowed"),
        (id_token(algorithm="HS256", key="k" * 32), 400, "alg value is not allowed"),
        (another_key, 400, "Signature verification failed"),
        (json_at(TOKEN, id_token=None), 400, "no ID token"),
        (json_at(USERINFO, sub="someone-else"), 400, "someone else"),
        (json_at(DISCOVERY, issuer="https://example.org"), 400, "calls itself"),
        (json_at(DISCOVERY, jwks_uri=None), 400, "jwks_uri is missing"),
        (reply_at("/jwks", "<h1>Hello</h1>"), 400, "no JSON"),
        (reply_at(USERINFO, "", 502), 503, "status 502"),
        (reply_at(TOKEN, "<h1>Bad gateway</h1>", 502), 503, "no token"),
    ],
)
def test_a_reply_that_is_wrong_signs_nobody_in(provider, caplog, fault, status, cause):
    browser = Browser()
    back = provider.authorize(browser.post("/sign-in/", PRESS), sub="ann-id")
    fault(provider)
    page = browser.get(back)
    assert (page.status_code, who(browser), User.objects.count()) == (status, None, 0)
    assert "Try again" in page.text
    assert cause in caplog.text


def test_a_providers_clock_may_run_ahead_and_it_needs_no_userinfo(provider, sign_on):
    provider.change_id_token(iat=int(time.time()) + 60, nbf=int(time.time()) + 60)
    provider.change(DISCOVERY, userinfo_endpoint=None)
    assert who(sign_on().client) == "ann"


def test_a_wrong_secret_is_named_in_the_log_but_not_shown(sign_on, configure, caplog):
    configure(OIDC_CLIENT_SECRET="$not-the-secret")
    page = sign_on()
    assert (page.status_code, "invalid_client" in caplog.text) == (400, True)
    assert "not-the-secret" not in caplog.text + page.text


def test_a_provider_that_is_down_or_hangs_gives_a_page_that_says_so(provider, configure, settings):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        configure(OIDC_ISSUER=f"http://127.0.0.1:{silent.getsockname()[1]}")
        settings.SOCIALACCOUNT_REQUESTS_TIMEOUT = 0.05
        pages = [Browser().post("/sign-in/", PRESS)]
        silent.listen()
        pages.append(Browser().post("/sign-in/", PRESS))
    assert [(page.status_code, "does not answer" in page.text) for page in pages] == [
        (503, True)
    ] * 2


def test_a_request_holds_no_turn_and_makes_no_query_while_it_waits_for_the_provider(provider):
    away, seen = threading.Event(), []

    @contextmanager
    def waiting():
        away.set()
        with connection.execute_wrapper(lambda *query: pytest.fail(f"It ran {query[1]}")):
            yield
        away.clear()

    for path in (DISCOVERY, TOKEN, "/jwks", USERINFO):
        provider.faults[path] = lambda reply: seen.append(away.is_set())
    browser = Browser(**{"goldsmith.waiting": waiting})
    browser.get(provider.authorize(browser.post("/sign-in/", PRESS), sub="ann-id"))
    assert (who(browser), seen) == ("ann", [True] * 5)


def test_sign_ins_wait_for_the_provider_side_by_side(provider):
    together = threading.Barrier(2, timeout=5)

    def hold(reply):
        together.wait()

    provider.faults[DISCOVERY] = hold

    def issuer(_):
        exchange = SignOnProvider(HttpRequest(), SITE).get_oauth2_adapter(None)
        return exchange.openid_config["issuer"]

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(issuer, range(2))) == [provider.issuer] * 2


def test_cancelling_leads_back_to_where_one_was_going(provider):
    browser = Browser()
    leaving = browser.post("/sign-in/?next=/account/", PRESS)
    back = provider.authorize(leaving, action="deny")
    assert "Signing in was cancelled" in browser.get(back).text  # the mock leaves the state out
    page = browser.get(f"{back}&state={asked(leaving)['state']}")
    assert "Signing in was cancelled" in page.text
    assert 'href="/sign-in/?next=%2Faccount%2F"' in page.text


def test_the_way_back_works_once_soon_and_in_its_own_browser_for_each_tab(provider):
    browser, other = Browser(), Browser()
    first, second, late = (
        provider.authorize(browser.post("/sign-in/", PRESS), sub="ann-id") for _ in range(3)
    )
    assert (other.get(first).status_code, who(other)) == (400, None)
    assert [browser.get(each).status_code for each in (second, first)] == [302, 302]
    assert "Go on as ann" in browser.get(first).text
    with time_machine.travel(timezone.now() + timedelta(minutes=11)):
        assert "This sign-in is over" in browser.get(late).text


GROUPS = {"OIDC_DOMAINS": "", "OIDC_GROUPS": "lab, Team B"}


@pytest.mark.parametrize(
    ("rules", "claims", "enters"),
    [
        ({"OIDC_DOMAINS": "@Example.org"}, {"email": "Ann@EXAMPLE.ORG"}, True),
        ({}, {"email_verified": "true"}, True),
        ({}, {"email_verified": None, "xms_edov": True}, True),
        ({}, {"email_verified": None}, False),
        ({}, {"email_verified": False}, False),
        ({}, {"email_verified": "false"}, False),
        ({}, {"email": "ann@cs.example.org"}, False),
        ({}, {"email": "ann@badexample.org"}, False),
        ({}, {"email": "ann@example.org@example.com"}, False),
        ({"OIDC_DOMAINS": "k.org"}, {"email": "ann@\N{KELVIN SIGN}.org"}, False),
        ({"OIDC_DOMAINS": "*"}, {"email": None}, True),
        ({"OIDC_ISSUER": "https://accounts.google.com"}, {"hd": "example.org"}, True),
        ({"OIDC_ISSUER": "https://accounts.google.com"}, {}, False),
        (GROUPS, {"groups": ["staff", "Team B"], "email_verified": False}, True),
        (GROUPS, {"groups": "lab"}, True),
        (GROUPS, {"groups": "not lab"}, False),
        (GROUPS, {"groups": ["Lab", "labs", {"lab": 1}]}, False),
        (GROUPS, {"_claim_names": {"groups": "src1"}}, False),
        ({"OIDC_GROUPS": "lab"}, {"groups": ["lab"], "email": "ann@example.com"}, False),
        ({"OIDC_GROUPS": "lab"}, {"groups": []}, False),
        ({"OIDC_GROUPS": '["cn=lab,dc=org"]'}, {"groups": ["cn=lab,dc=org"]}, True),
        (GROUPS | {"OIDC_GROUPS_CLAIM": "realm.roles"}, {"realm": {"roles": ["lab"]}}, True),
        (GROUPS | {"OIDC_GROUPS_CLAIM": "a.org/roles"}, {"a.org/roles": ["lab"]}, True),
    ],
)
def test_who_may_enter_by_the_id_token_or_by_userinfo(configure, rules, claims, enters):
    client = {"OIDC_ISSUER": "https://id.example", "OIDC_CLIENT_ID": "i", "OIDC_CLIENT_SECRET": "s"}
    configure(**client | {"OIDC_DOMAINS": "example.org"} | rules)
    bare = {"sub": "1"}
    full = {name: value for name, value in (bare | ANN | claims).items() if value is not None}
    for pair in ((full, bare), (bare, full)):
        assert (not admission.obstacle(admission.identity_in(*pair))) == enters


def test_one_address_is_not_verified_by_the_word_for_another():
    token = {"sub": "1", "email": "ann@example.org"}
    identity = admission.identity_in(token, {"email": "ann@example.com", "email_verified": True})
    assert identity.address == "ann@example.com"


def test_the_rules_hold_at_each_sign_in_and_a_session_lasts_half_a_day(
    provider, sign_on, configure
):
    configure(OIDC_GROUPS="lab")
    provider.know("ann-id", **ANN, groups=["lab"])
    provider.change_id_token(groups=None)
    browser = sign_on().client
    assert who(browser) == "ann"
    provider.know("ann-id", **ANN, groups=["alumni"])
    refused = sign_on()
    assert (refused.status_code, who(refused.client)) == (403, None)
    assert log()[-1].startswith("ann was refused at sign-on: the sign-on service sent none")
    assert asked(refused.client.post("/sign-in/", PRESS))["prompt"] == "login"
    with time_machine.travel(timezone.now() + timedelta(hours=12, minutes=1)):
        assert who(browser) is None


def test_the_log_of_a_refusal_shows_what_the_provider_sent(provider, sign_on, configure, caplog):
    configure(OIDC_GROUPS="lab")
    provider.know("ann-id", **ANN, groups=["/lab", "two\nlines"])
    assert "/lab" not in sign_on().text
    assert "address 'ann@example.org', groups ['/lab', 'two\\nlines']" in caplog.text


def test_with_no_rule_it_takes_an_invite_and_no_invite_gets_round_a_rule(
    provider, sign_on, configure
):
    team = Team()
    provider.know("zoe-id", preferred_username="zoe")
    link = team.lead.post("invites/", role="reviewer")["link"]
    assert sign_on(link, "zoe-id").status_code == 403
    configure(OIDC_DOMAINS="")
    assert "No account here" in sign_on(subject="zoe-id").text
    late = Browser()
    leaving = late.post(link, PRESS)
    assert link.split("/")[-2] not in str(asked(leaving)) + str(dict(late.session))
    back = sign_on(link, "zoe-id")
    assert (back.url, who(back.client)) == ("/projects/reviews/", "zoe")
    assert team.project.annotators.get(name="zoe").role == "reviewer"
    assert who(sign_on(subject="zoe-id").client) == "zoe"
    accounts = User.objects.count()
    assert "has been used" in late.get(provider.authorize(leaving, sub="ann-id")).text
    assert User.objects.count() == accounts


def test_a_removed_member_does_not_come_back_by_an_earlier_invite(provider, sign_on):
    team = Team()
    used, unused = (team.lead.post("invites/", role="annotator")["link"] for _ in range(2))
    name = who(sign_on(used).client)
    team.lead.delete(f"members/{name}/")
    assert "before you left the team" in sign_on(unused).text


def test_blocking_ends_sessions_and_tokens_and_no_link_or_sign_on_undoes_it(
    sign_on, django_capture_on_commit_callbacks
):
    team, root = Team(), Person("root", admin=True)
    browser = sign_on().client
    name = who(browser)
    token = user_accounts.create_token(User.objects.get(username=name), "script")[1]
    with django_capture_on_commit_callbacks(execute=True):
        root.patch(f"/users/{name}/", active=False)
    assert who(Browser(headers={"Authorization": f"Bearer {token}"})) is None
    invite = team.lead.post("invites/", role="annotator")["link"]
    for refused in (sign_on(), sign_on(invite), sign_on("/account/", browser=team.bob.browser())):
        assert "the account is blocked" in refused.text
    root.delete(f"/users/{name}/sign-on/", 409)
    root.patch(f"/users/{name}/", active=True)
    assert (who(browser), who(sign_on().client)) == (None, name)


def test_a_password_account_connects_on_its_page_and_an_admin_disconnects_it(
    provider, sign_on, django_capture_on_commit_callbacks
):
    dee, root = Person("dee"), Person("root", admin=True)
    assert asked(dee.browser().post("/account/", PRESS))["prompt"] == "login"
    assert sign_on("/account/", browser=dee.browser()).url == "/account/"
    browser = sign_on().client
    assert (who(browser), authenticate_as("dee")) == ("dee", True)
    assert [row["sign_on"] for row in root.rows("/users/")] == [True, False]
    provider.know("other-id", **ANN)
    assert sign_on("/account/", "other-id", dee.browser()).status_code == 409
    assert "“dee” already" in sign_on("/account/", browser=root.browser()).text
    with django_capture_on_commit_callbacks(execute=True):
        root.delete("/users/dee/sign-on/")
    assert (who(browser), who(sign_on().client)) == (None, "ann")
    assert "root disconnected dee from sign-on" in log()


def authenticate_as(name):
    return Browser().post("/sign-in/", {"username": name, "password": PASSWORD}).status_code == 302


def test_a_connection_is_not_finished_for_an_account_that_is_no_longer_signed_in(provider):
    dee = Person("dee")
    browser = dee.browser()
    back = provider.authorize(browser.post("/account/", PRESS), sub="ann-id")
    user_accounts.change_password(dee.user, "another long phrase")
    assert browser.get(back).status_code >= 400
    assert not SocialAccount.objects.exists()


def test_a_second_account_made_by_mistake_gives_way_with_its_tokens(provider, sign_on):
    ann = Person("ann")
    mistaken = sign_on().client
    welcome = mistaken.get("/").text
    assert "Your username here is ann-2" in welcome
    assert "If you had one here before, sign out" in welcome
    token = user_accounts.create_token(User.objects.get(username="ann-2"), "script")[1]
    sign_on("/account/", browser=ann.browser())
    assert (who(sign_on().client), who(mistaken)) == ("ann", None)
    assert who(Browser(headers={"Authorization": f"Bearer {token}"})) is None
    provider.know("other-id", **ANN)
    assert "If you had one" not in sign_on(subject="other-id").client.get("/").text


def test_after_signing_out_the_provider_is_asked_who_is_there(sign_on):
    browser = sign_on().client
    assert "sign out there too" in browser.post("/sign-out/", follow=True).text
    assert asked(browser.post("/sign-in/", PRESS))["prompt"] == "login"
    sign_on(browser=browser)
    assert not browser.cookies["goldsmith_ask_again"].value


def test_passwords_off_closes_every_password_door_but_not_tokens(provider, sign_on, configure):
    team, root = Team(), Person("root", admin=True)
    by_password, connected = team.bob.browser(), team.lead.browser()
    sign_on("/account/", browser=connected)
    invite = team.lead.post("invites/", role="annotator")["link"]
    reset = root.post("/users/bob/password-link/")["link"]
    configure(PASSWORDS="off")
    assert (who(by_password), who(connected)) == (None, "lead")
    assert team.bob.get("/me/")["username"] == "bob"
    doors = {
        "/sign-in/": {"username": "bob", "password": PASSWORD},
        invite: {"username": "zoe", "password1": PASSWORD, "password2": PASSWORD},
        reset: NEW_PASSWORD,
        "/account/": {"old_password": PASSWORD} | NEW_PASSWORD,
    }
    for page, form in doors.items():
        browser = connected if page == "/account/" else Browser()
        assert 'type="password"' not in browser.get(page).text
        assert "Passwords are turned off" in browser.post(page, form).text
    basic = "Basic " + base64.b64encode(f"bob:{PASSWORD}".encode()).decode()
    assert who(Browser(headers={"Authorization": basic})) is None
    request = by_password.get("/").wsgi_request
    assert authenticate(request, username="bob", password=PASSWORD) is None


def test_an_admins_link_connects_an_account_and_ends_its_other_ways_in(provider, sign_on):
    dee, root = Person("dee"), Person("root", admin=True)
    earlier = sign_on("/account/", browser=dee.browser()).client
    provider.know("new-id", **ANN)
    link = root.post("/users/dee/password-link/")["link"]
    assert who(sign_on(link, "new-id").client) == "dee"
    assert (who(earlier), authenticate_as("dee"), who(sign_on().client)) == (None, False, "ann")
    assert Browser().get(link).status_code == 404


def test_with_passwords_off_the_first_admin_signs_on_and_gets_back_in_by_a_command(
    provider, sign_on, configure, monkeypatch
):
    configure(PASSWORDS="off", OIDC_DOMAINS="")
    first = sign_on(f"/welcome/{user_accounts.first_admin_link()}/").client
    assert first.get("/api/v1/me/").json()["admin"]
    assert first.delete("/api/v1/users/ann/sign-on/").status_code == 409
    provider.faults[DISCOVERY] = lambda reply: flask.Response("", 503)
    link, browser = goldsmith_user(monkeypatch, "sign-in", "ANN"), Browser()
    assert Link.objects.get(purpose="sign_in").expires_at < timezone.now() + timedelta(minutes=61)
    assert "Sign in as ann" in browser.get(link).text
    browser.post(link)
    assert "Passwords are off" in browser.get("/people/sign-on/").text
    assert Browser().post(link).status_code == 404
    assert log()[-2:] == [
        "the command line made a link that signs in as ann",
        "ann signed in by a link",
    ]


def test_it_is_off_by_default(db):
    assert 'name="sign_on"' not in Browser().get("/sign-in/").text
    assert Browser().post("/sign-in/", PRESS).status_code == 409
    assert Browser().get("/sign-on/callback/?code=1&state=2").url == "/sign-in/"
    assert "sign-on is off" in Person("root", admin=True).browser().get("/people/sign-on/").text


@pytest.mark.parametrize(
    ("variables", "named"),
    [
        ({"PASSWORDS": "off"}, "nobody could sign in"),
        ({"PASSWORDS": "never"}, "on or off"),
        ({"OIDC_CLIENT_ID": "goldsmith"}, "OIDC_ISSUER"),
        ({"OIDC_ISSUER": "http://id.example.org"}, "https://"),
        ({"OIDC_ISSUER": "https://id.example.org"}, "OIDC_CLIENT_SECRET"),
        ({"OIDC_DOMAINS": "*.example.org"}, "each subdomain"),
        ({"OIDC_GROUPS": '["lab"'}, "OIDC_GROUPS"),
        ({"OIDC_GROUPS": ","}, "OIDC_GROUPS"),
    ],
)
def test_settings_that_cannot_work_stop_the_start(configure, variables, named):
    with pytest.raises(ImproperlyConfigured, match=named):
        configure(**variables)


def test_settings_may_be_empty_or_keep_the_quotes_of_an_env_file(configure, settings):
    configure(
        OIDC_ISSUER='"https://id.example.org/"',
        OIDC_CLIENT_ID="goldsmith\r",
        OIDC_CLIENT_SECRET="'$e\"cret'",
        OIDC_NAME="King's",
        OIDC_GROUPS="'[\"a,b\"]'",
        OIDC_DOMAINS="",
        PASSWORDS='""',
        OIDC_SERVICE_HOST="made up by Kubernetes",
    )
    assert (settings.OIDC_ISSUER, settings.OIDC_NAME) == ("https://id.example.org", "King's")
    assert (settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET) == ("goldsmith", '$e"cret')
    assert (settings.OIDC_GROUPS, settings.OIDC_DOMAINS) == (["a,b"], [])
    assert settings.PASSWORDS_ALLOWED


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("OIDC_GROUP", "OIDC_GROUPS"), ("ODIC_DOMAINS", "OIDC_DOMAINS"), ("PASSWORD", "PASSWORDS")],
)
def test_a_misspelt_rule_does_not_count_as_no_rule(provider, configure, typed, meant):
    with pytest.raises(ImproperlyConfigured, match=f"Did you mean GOLDSMITH_{meant}"):
        configure(**{typed: "x"})
