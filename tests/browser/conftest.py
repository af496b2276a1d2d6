"""One real server and one Chromium for the session; new people for each test."""

import os
import re
import shutil
from contextlib import contextmanager
from functools import cached_property
from itertools import count
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.support.server import Server
from tests.support.services import lacking

# The headless shell draws no window around a page, and so opens one in a third of the time.
CHROMIUMS = ["chromium-headless-shell", "chromium", "chromium-browser"]
WAIT_MS = 20_000
CSRF_TOKEN = re.compile(r'name="csrfmiddlewaretoken" value="(\w+)"')
WCAG_22_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
REPORT_CSP_VIOLATIONS = """addEventListener("securitypolicyviolation", (event) =>
    console.error(`CSP: ${event.violatedDirective} blocked ${event.blockedURI}`))"""


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Browser tests go last: while Playwright's event loop runs, Django refuses queries."""
    items.sort(key=lambda item: Path(__file__).parent in item.path.parents)


@pytest.fixture(scope="session")
def server(request, tmp_path_factory):
    settings = {"TEST_QUICK_PASSWORDS": "1"}  # a real hash for each person adds up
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
def browser():
    expect.set_options(timeout=WAIT_MS)
    with sync_playwright() as playwright:
        candidates = [*CHROMIUMS, playwright.chromium.executable_path]
        path = next(filter(None, map(shutil.which, candidates)), None)
        if path:
            chromium = playwright.chromium.launch(executable_path=path, args=["--disable-quic"])
            yield chromium
            chromium.close()
            return
    lacking("No Chromium: put it on PATH, or run `.venv/bin/playwright install chromium`.")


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
        context = self.browser.new_context(**{"base_url": self.url} | options)
        self.contexts.append(context)
        self.allowed[context] = []
        context.set_default_timeout(WAIT_MS)
        context.add_init_script(REPORT_CSP_VIOLATIONS)
        context.on("console", lambda message: self._hear(context, message))
        context.on("weberror", lambda event: self.problems.append(f"Uncaught: {event.error}"))
        return context.new_page()

    def allow(self, page, *fragments):
        """Let requests fail with these words, such as "400" or "net::ERR_", from now on."""
        self.allowed[page.context] += map(str, fragments)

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
    """Playwright evaluates axe through the debugger, so the page's CSP stays in force."""
    loader = f"() => {{ {Axe().axe_script} }}"

    def check(page, without=()):
        # Preloading would fetch style sheets again and inject them inline, against the CSP.
        options = {"runOnly": WCAG_22_AA, "resultTypes": ["violations"], "preload": False}
        if not page.evaluate("window.axe || window.loadAxe?.(), !!window.axe"):
            page.evaluate(loader)
            page.add_init_script(f"window.loadAxe = {loader}")  # so the tab compiles it only once
        run = "([exclude, options]) => axe.run({ exclude }, options).then((r) => r.violations)"
        found = [
            f"{violation['id']} at {node['target']}: {node['failureSummary']}"
            for violation in page.evaluate(run, [list(without), options])
            for node in violation["nodes"]
        ]
        assert not found, "\n".join([page.url, *found])

    return check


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
