"""The way to a provider on another site and back, under the real cookies and security policy."""

import re

from playwright.sync_api import expect

from tests.browser.conftest import Pages
from tests.support.server import Server
from tests.support.sign_on import running_provider


def test_the_first_admin_signs_on_signs_out_and_comes_back(browser, tmp_path, assert_accessible):
    with running_provider() as provider:
        provider.know(
            "ann-id", preferred_username="ann", email="a@example.org", email_verified=True
        )
        server = Server(tmp_path, "--no-worker", GOLDSMITH_PASSWORDS="off", no_proxy="localhost")
        client = provider.register(f"{server.url}/sign-on/callback/")
        server.env |= {f"GOLDSMITH_{name}": value for name, value in client.items()}
        with server:
            pages = Pages(browser, server.url)
            page = pages.open()

            def sign_on():
                assert_accessible(page)
                page.get_by_role("button", name="Continue with Example University").click()
                page.get_by_placeholder("sub").fill("ann-id")
                page.get_by_role("button", name="Authorize").click()

            page.goto(re.search(r"first admin: (\S+)", server.output)[1])
            sign_on()
            expect(page.get_by_text("Your username here is ann")).to_be_visible()
            page.get_by_role("button", name="Sign out").click()
            expect(page.get_by_text("sign out there too")).to_be_visible()
            page.goto("/people/sign-on/")
            sign_on()
            expect(page.get_by_text("Every account that is not blocked")).to_be_visible()
            assert_accessible(page)
            assert [each for each in pages.problems if provider.issuer not in each] == []
            page.context.close()
