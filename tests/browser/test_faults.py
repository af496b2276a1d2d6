"""The faults that need a browser. The others are in tests/faults."""

import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.support import disks
from tests.support.browsers import intercept
from tests.support.studies import Study

MOOD = {"name": "mood", "labels": ["glad", "cross"]}
GLAD, CROSS = {"mood": "glad"}, {"mood": "cross"}


def study_of(person, items, colleague=None):
    texts = [{"id": str(n), "text": f"Text {n}"} for n in range(items)]
    return Study(person, [MOOD], texts, colleague)


def shown(page):
    return page.locator(".passage").inner_text()


def second_tab(page):
    tab = page.context.new_page()
    tab.goto(page.url)
    return tab


def sign_in(page, person):
    page.get_by_label("Username").fill(person.name)
    page.get_by_label("Password").fill(person.password)
    page.get_by_role("button", name="Sign in").click()


def expire_sign_in(server, page):
    (key,) = [c["value"] for c in page.context.cookies() if c["name"] == "goldsmith_session"]
    with closing(sqlite3.connect(server.data_dir / "goldsmith.sqlite3", 60)) as database, database:
        sql = "UPDATE django_session SET expire_date = '2000-01-01 00:00:00' WHERE session_key = ?"
        assert database.execute(sql, [key]).rowcount == 1


def test_two_tabs_follow_each_other_and_no_item_is_answered_twice(new_person):
    study = study_of(new_person(), 3)
    tabs = [study.page, second_tab(study.page)]
    given = {}
    for acting, watching, key in ((*tabs, "1"), (*tabs[::-1], "2"), (*tabs, "1")):
        text = shown(acting)
        expect(watching.locator(".passage")).to_have_text(text)
        acting.keyboard.press(key)
        given[text.removeprefix("Text ")] = GLAD if key == "1" else CROSS
        expect(watching.get_by_text(text, exact=True)).to_have_count(0)

    rows = study.annotations()
    assert {row["item"]: row["answers"] for row in rows} == given
    assert [row["revision"] for row in rows] == [1, 1, 1]
    for tab in tabs:
        expect(tab.locator("#answered")).to_have_text("3")
        expect(tab.locator("#saving")).to_have_text("All saved")


def test_a_tab_sends_what_a_closed_one_could_not(new_person):
    person = new_person()
    study = study_of(person, 1)
    closed = second_tab(study.page)
    intercept(closed, "**/annotation/", lambda route: None)  # which never gets a reply
    shown(closed)
    closed.keyboard.press("2")
    closed.close()
    assert study.answers() == [CROSS]


def test_an_answer_that_lost_to_another_screen_is_not_called_saved(new_person):
    person = new_person()
    study = study_of(person, 1)
    person.allow(409)
    (held,) = study.api.post(f"{study.path}next/")["assignments"]
    study.api.put(f"assignments/{held['id']}/annotation/", {"answers": GLAD, "revision": 2})

    study.press("2")
    expect(study.page.locator("#refused")).to_contain_text("on another screen")
    study.page.get_by_role("button", name="Answer again").click()
    study.press("2")
    assert study.answers() == [CROSS]


@pytest.mark.parametrize("someone_else_first", [False, True])
def test_answers_outlast_an_expired_sign_in(
    new_person, server, assert_accessible, someone_else_first
):
    person = new_person()
    study, page = study_of(person, 3), person.page
    person.allow(401, 404)
    expire_sign_in(server, page)
    study.press("1 1 1")
    expect(page.locator("#saving")).to_have_text("3 answers not saved yet")
    expect(page.locator("#trouble")).to_contain_text("You have been signed out.")
    expect(page.get_by_role("heading", name="Waiting for you to sign in")).to_be_visible()
    assert study.api.get(f"{study.path}exports/annotations.jsonl") == b""
    assert_accessible(page)

    if someone_else_first:
        stranger = new_person()
        stranger.page.close()  # by now it has a password
        tab = second_tab(page)
        sign_in(tab, stranger)
        expect(page.get_by_role("heading", name="There is nothing here")).to_be_visible()
        tab.get_by_role("button", name="Sign out").click()
        expect(tab.get_by_role("heading", name="Sign in")).to_be_visible()
        page.reload()
    else:
        page.get_by_role("link", name="sign in again").click()
    sign_in(page, person)
    assert study.answers() == [GLAD] * 3


def test_answers_wait_in_the_browser_while_the_disk_is_full(new_person, server):
    person = new_person()
    study, page = study_of(person, 2), person.page
    person.allow(507)
    with disks.quota(server.processes()):
        study.press("1 1")
        expect(page.locator("#saving")).to_have_text("2 answers not saved yet. Retrying…")
        expect(page.locator("#trouble")).to_contain_text("disk is full")
    assert study.answers() == [GLAD] * 2
    expect(page.locator("#trouble")).to_be_hidden()


@pytest.mark.parametrize("status", [200, 404])
def test_a_page_from_a_proxy_neither_saves_nor_refuses_an_answer(new_person, status):
    person = new_person()
    study, page = study_of(person, 1), person.page
    person.allow(404)
    intercept(
        page, "**/api/**", lambda route: route.fulfill(status=status, content_type="text/html")
    )
    study.press("1")
    expect(page.locator("#saving")).to_have_text("1 answer not saved yet. Retrying…")
    page.unroute("**/api/**")
    assert study.answers() == [GLAD]


def test_a_reviewer_on_a_stale_page_cannot_bury_a_ruling_unseen(new_person):
    first, second = new_person(), new_person()
    study = study_of(first, 1, colleague=second)
    study.press("1")
    study.annotations()
    study.colleague_answers(CROSS)
    study.api.patch(f"{study.path}members/{second.name}/", {"role": "reviewer"})
    second.allow(409)
    for page in (first.page, second.page):
        page.bring_to_front()  # in Firefox, only one window has the focus
        page.goto(f"/{study.path}adjudicate/")
        page.wait_for_selector(".sheet:focus")

    def rulings():
        rows = study.api.get(f"{study.path}adjudications/")["results"]
        return [(row["reviewer"], row["answers"]) for row in rows]

    study.press("1")
    expect(first.page.get_by_role("heading", name="No open disputes")).to_be_visible()
    second.page.keyboard.press("2")
    expect(second.page.locator("#ruling")).to_contain_text(f"{first.name} has just ruled")
    assert rulings() == [(first.name, GLAD)]

    second.page.get_by_role("link", name="See how the item stands now").click()
    expect(second.page.get_by_text(f"{first.name} ruled")).to_be_visible()
    second.page.wait_for_selector(".sheet:focus")
    second.page.keyboard.press("2")
    expect(second.page.get_by_role("heading", name="No open disputes")).to_be_visible()
    assert rulings() == [(second.name, CROSS)]
