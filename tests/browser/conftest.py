"""One real server and one of each browser for the session; new people for each test.

A test runs in Chromium, and also in Firefox if it is marked `firefox`. TEST_BROWSER=firefox runs
every test in Firefox alone.
"""

import os
import re
from contextlib import contextmanager
from functools import cached_property
from itertools import count
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import browsers
from tests.support.accessibility import AccessibilityCheck
from tests.support.server import Server

ONLY_BROWSER = os.environ.get("TEST_BROWSER")
WAIT_MS = 20_000
CSRF_TOKEN = re.compile(r'name="csrfmiddlewaretoken" value="(\w+)"')
REPORT_CSP_VIOLATIONS = """addEventListener("securitypolicyviolation", (event) =>
    console.error(`CSP: ${event.violatedDirective} blocked ${event.blockedURI}`))"""


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("firefox") and not ONLY_BROWSER:
        metafunc.parametrize("browser", ["chromium", "firefox"], indirect=True)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Browser tests go last: while Playwright's event loop runs, Django refuses queries."""
    items.sort(key=lambda item: Path(__file__).parent in item.path.parents)


@pytest.fixture(scope="session")
def server(request, tmp_path_factory):
    settings = {"TEST_QUICK_PASSWORDS": "1", "TEST_CACHED_FILES": "1"}  # see sitecustomize.py
    if os.environ.get("TEST_POSTGRES"):
        postgres = request.getfixturevalue("shared_postgres")
        settings["GOLDSMITH_DATABASE_URL"] = postgres.migrated_database()
    with Server(tmp_path_factory.mktemp("server"), **settings) as running:
        yield running


@pytest.fixture(scope="session")
def admin_api(server):
    return server.add_users("admin", admin=True)["admin"]


@pytest.fixture(scope="session")
def spare_accounts(server):
    """Made in batches, as each run of the command takes a second or two."""
    batches = ([f"person-{n}" for n in range(first, first + 200)] for first in count(100, 200))
    return (account for names in batches for account in server.add_users(*names).items())


@pytest.fixture(scope="session")
def playwright():
    expect.set_options(timeout=WAIT_MS)
    with sync_playwright() as running:
        yield running


@pytest.fixture(scope="session")
def chromium(playwright):
    with browsers.chromium(playwright) as running:
        yield running


@pytest.fixture(scope="session")
def firefox(playwright):
    with browsers.firefox(playwright) as running:
        yield running


@pytest.fixture
def browser(request):
    return request.getfixturevalue(getattr(request, "param", ONLY_BROWSER or "chromium"))


class Pages:
    """Opens pages, each with cookies of its own, and collects what goes wrong on them."""

    def __init__(self, browser, url):
        self.browser = browser
        self.url = url
        self.contexts = []
        self.problems = []
        self.allowed = {}

    def open(self, **options):
        """A signed-out page. Options go to Playwright's `new_context`."""
        if options.get("has_touch") and self.browser.browser_type.name == "firefox":
            pytest.skip("Playwright cannot tap in Firefox.")
        context = self.browser.new_context(**{"base_url": self.url} | options)
        self.contexts.append(context)
        self.allowed[context] = []
        context.set_default_timeout(WAIT_MS)
        context.add_init_script(REPORT_CSP_VIOLATIONS)
        context.on("console", lambda message: self._hear(context, message))
        context.on("weberror", lambda event: self._catch(str(event.error)))
        return context.new_page()

    def allow(self, page, *fragments):
        """Let requests fail with these words, such as "400" or "net::ERR_", from now on."""
        self.allowed[page.context] += map(str, fragments)

    def _catch(self, error):
        # Firefox calls it an error when it keeps a cookie from a frame, as study pages expect.
        if "rejected because it is in a cross-site context" not in error:
            self.problems.append(f"Uncaught: {error}")

    def _hear(self, context, message):
        failed_request = message.text.startswith("Failed to load resource")
        expected = failed_request and any(words in message.text for words in self.allowed[context])
        if message.type == "error" and not expected:
            self.problems.append(f"{message.text} ({message.location['url']})")


class Person:
    password = "quiet harbour lantern"

    def __init__(self, name, api, admin_api, pages, options):
        self.name = name
        self.api = api
        self._admin_api = admin_api
        self._pages = pages
        self._options = options

    @cached_property
    def page(self):
        """Signed in, and blank. Made at first use, so those who only call the API are cheap."""
        page = self._pages.open(**self._options)
        link = self._admin_api.post(f"users/{self.name}/password-link/")["link"]
        # These requests share the page's cookies, and spare the browser two pages for each person.
        token = CSRF_TOKEN.search(page.request.get(link).text())[1]
        form = dict.fromkeys(("new_password1", "new_password2"), self.password)
        reply = page.request.post(link, form=form | {"csrfmiddlewaretoken": token}, max_redirects=0)
        assert reply.status == 302, reply.text()
        return page

    def allow(self, *fragments):
        self._pages.allow(self.page, *fragments)

    @contextmanager
    def offline(self):
        self.allow("net::ERR_")
        self.page.context.set_offline(True)
        yield
        self.page.context.set_offline(False)


@pytest.fixture
def pages(browser, server):
    """Fails the test on any console error, CSP violation or uncaught exception."""
    opened = Pages(browser, server.url)
    logged = len(server.log)
    yield opened
    print(server.log[logged:], end="")  # pytest shows it beside a failure
    problems = list(opened.problems)  # closing aborts requests, which is no fault of the page
    for context in opened.contexts:
        context.close()
    assert not problems, "\n".join(problems)


@pytest.fixture
def new_person(pages, admin_api, spare_accounts):
    def make(*, admin=False, **context_options):
        name, api = next(spare_accounts)
        if admin:
            admin_api.patch(f"users/{name}/", {"admin": True})
        return Person(name, api, admin_api, pages, context_options)

    return make


@pytest.fixture(scope="session")
def assert_accessible():
    return AccessibilityCheck()


@pytest.fixture
def forget_services(admin_api):
    """All tests share one site, and a service is offered to every project."""
    yield
    for each in admin_api.get("services/")["results"]:
        admin_api.delete(f"services/{each['id']}/")


@pytest.fixture
def forget_webhooks(admin_api):
    yield
    for each in admin_api.get("webhooks/")["results"]:
        admin_api.delete(f"webhooks/{each['id']}/")
