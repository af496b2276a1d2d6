"""The journeys for choices and for a lost connection, in both browsers. Spans have their own."""

from threading import Event

import pytest
from playwright.sync_api import expect

from tests.browser.test_drafts import click, exported, saying, study_with
from tests.browser.test_faults import CROSS, GLAD, MOOD, second_tab, shown, study_of
from tests.support.browsers import wait_until_routed

pytestmark = pytest.mark.firefox

COLOURS = {"name": "colours", "kind": "multi", "labels": ["red", "green", "blue"]}
NOTE = {"name": "note", "kind": "text", "required": False}
# The keys that the page leaves to the browser. Firefox searches for them, and takes the focus.
WATCH_KEYS = """window.unused = [];
    addEventListener("keypress", (event) => event.defaultPrevented || unused.push(event.key))"""


def test_choices_are_made_by_key_and_mouse_undone_and_never_left_to_the_browser(new_person):
    study = study_with(new_person(), [MOOD, COLOURS, NOTE], items=2)
    page, first = study.page, shown(study.page)
    page.evaluate(WATCH_KEYS)
    study.press("' x /")
    expect(page.locator("#guide")).to_be_visible()
    study.press("1 3 1 2 2 Enter i ' / Enter")
    assert page.evaluate("unused") == ["i", "'", "/"]  # which went into the note
    expect(page.locator(".passage")).not_to_have_text(first)

    study.press("Backspace")
    expect(page.locator(".passage")).to_have_text(first)
    chosen = page.locator(".option[aria-pressed=true]")
    expect(chosen).to_contain_text(["glad", "red", "blue"])
    study.press("2 3 Enter")
    expect(page.locator(".passage")).not_to_have_text(first)
    for name in ("glad", "green"):
        click(page, name)
    page.reload()
    expect(chosen).to_contain_text(["glad", "green"])
    click(page, "Next")
    assert study.answers() == [
        CROSS | {"colours": ["red"], "note": "i'/"},
        GLAD | {"colours": ["green"]},
    ]


def test_answers_outlast_a_lost_connection_a_reload_and_a_second_tab_and_arrive_once(new_person):
    person = new_person()
    study, page = study_of(person, 5), person.page
    given = {}

    def answer(tab, key):
        text = shown(tab)
        tab.keyboard.press(key)
        given[text.removeprefix("Text ")] = GLAD if key == "1" else CROSS
        expect(tab.get_by_text(text, exact=True)).to_have_count(0)

    blocked = Event()
    page.context.route(
        "**/annotation/", lambda route: route.abort() if blocked.is_set() else route.continue_()
    )
    wait_until_routed(page)
    with person.offline():
        answer(page, "1")
        answer(page, "2")
        study.press("Backspace")
        answer(page, "1")
        saying(page, "3 answers not saved yet. Retrying…")
        assert exported(study) == []
        blocked.set()  # so pages can be loaded again before answers get through
    page.reload()
    saying(page, "3 answers not saved yet. Retrying…")
    tab = second_tab(page)
    saying(tab, "3 answers not saved yet. Retrying…")

    page.context.unroute("**/annotation/")
    for each in (page, tab):
        saying(each, "All saved")
    expect(tab.locator(".passage")).to_have_text(shown(page))
    with person.offline():
        answer(tab, "2")
        saying(page, "1 answer not saved yet. Retrying…")
        tab.close()
        answer(page, "1")
    answer(page, "2")
    rows = study.annotations()
    assert {row["item"]: row["answers"] for row in rows} == given
    assert sorted(row["revision"] for row in rows) == [1, 1, 1, 1, 2]
    assert page.evaluate("Object.keys(localStorage).filter((key) => key.includes('outbox'))") == []
