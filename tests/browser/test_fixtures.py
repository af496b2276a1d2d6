"""The other browser tests prove nothing unless these guards can fail."""

import pytest


def test_csp_violations_exceptions_and_failed_requests_are_noticed(pages):
    page = pages.open()
    page.route("**/favicon.ico", lambda route: route.fulfill(status=204))
    page.goto("/healthz")
    pages.allow(page, 401)
    page.evaluate("fetch('/api/v1/me/').then(() => {})")
    with page.expect_console_message(lambda message: "404" in message.text):
        page.evaluate("fetch('/api/v1/nothing/').then(() => {})")
    with page.expect_console_message(lambda message: message.text.startswith("CSP: script")):
        page.evaluate("document.body.setAttribute('onclick', 'void 0'); document.body.click()")
    with page.context.expect_event("weberror"):
        page.evaluate("setTimeout(() => { throw new Error('broken') })")

    heard = "\n".join(pages.problems)
    pages.problems.clear()
    assert all(words in heard for words in ("status of 404", "CSP: script", "Uncaught: broken"))
    assert "status of 401" not in heard


def test_an_inaccessible_page_fails_the_check(pages, assert_accessible):
    page = pages.open()
    page.set_content("<html lang='en'><title>Form</title><input></html>")
    with pytest.raises(AssertionError, match="label at"):
        assert_accessible(page)


def test_faint_text_fails_though_its_colour_and_its_ground_have_each_passed(
    pages, assert_accessible
):
    page = pages.open()

    def show(colour, ground):
        words = f"<div style='background: {ground}'><p style='color: {colour}'>Some words</p></div>"
        page.set_content(f"<html lang='en'><title>Text</title>{words}</html>")

    for colours in (("#555", "#fff"), ("#fff", "#444")):
        show(*colours)
        assert_accessible(page)
    for _ in range(2):
        show("#555", "#444")
        with pytest.raises(AssertionError, match="color-contrast at"):
            assert_accessible(page)


def test_each_new_person_is_signed_in_as_themselves(new_person):
    people = [new_person(), new_person(admin=True)]
    for person in people:
        person.page.goto("/")
    seen = [person.page.evaluate("fetch('/api/v1/me/').then(r => r.json())") for person in people]
    assert seen == [person.api.get("me/") for person in people]
    assert [me["admin"] for me in seen] == [False, True]


def test_the_password_form_that_new_people_skip_works_in_a_browser(new_person, admin_api, pages):
    person, page = new_person(), pages.open()
    page.goto(link := admin_api.post(f"users/{person.name}/password-link/")["link"])
    page.fill("[name=new_password1]", person.password)
    page.fill("[name=new_password2]", person.password)
    page.press("[name=new_password2]", "Enter")
    page.wait_for_url(lambda url: url != link)
    assert page.evaluate("fetch('/api/v1/me/').then(r => r.json())") == person.api.get("me/")
