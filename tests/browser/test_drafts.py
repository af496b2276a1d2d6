"""Begun work is kept until it is sent, and the screen says truly what is saved."""

import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.browser.test_faults import CROSS, GLAD, MOOD, second_tab, shown, sign_in, study_of
from tests.support.browsers import intercept
from tests.support.server import wait_for
from tests.support.studies import Study

NOTE = {"name": "note", "kind": "text", "required": False}
MARKS = {"name": "marks", "kind": "spans", "labels": ["who", "what"]}
TAGS = {"name": "tags", "kind": "tokens", "labels": ["N", "V"]}


def study_with(person, questions, items=3, colleague=None):
    texts = [{"id": str(n), "text": f"Text number {n}"} for n in range(items)]
    return Study(person, questions, texts, colleague)


def saying(page, words):
    expect(page.locator("#saving")).to_have_text(words)


def click(page, name):
    page.get_by_role("button", name=name).click()


def other_device(pages, person):
    page = pages.open()
    page.goto(person.page.url)
    sign_in(page, person)
    page.wait_for_selector(".sheet")
    return page


def exported(study):
    return study.api.get(f"{study.path}exports/annotations.jsonl").splitlines()


def sql(server, statement, *values):
    with closing(sqlite3.connect(server.data_dir / "goldsmith.sqlite3", 60)) as database, database:
        return database.execute(statement, values).fetchall()


def age_leases(server, person):
    """Make them overdue. Returns a function that says whether they still are."""
    own = "state = 'held' AND annotator_id IN (SELECT id FROM annotation_annotator WHERE name = ?)"
    sql(server, f"UPDATE annotation_assignment SET expires_at = '2000-01-01' WHERE {own}", person)
    overdue = f"SELECT 1 FROM annotation_assignment WHERE expires_at < '2001-01-01' AND {own}"
    return lambda: sql(server, overdue, person)


def test_half_a_form_survives_reload_undo_history_skip_and_a_change_of_device(new_person, pages):
    person = new_person()
    study, page = study_with(person, [MARKS, TAGS, NOTE]), person.page
    study.press("- 1 1 1 Enter Enter")
    saying(page, "All saved")
    study.press("→ 1 Enter 2")
    page.get_by_role("textbox", name="note").fill("So far")

    def is_back(page):
        expect(page.get_by_role("textbox", name="note")).to_have_value("So far")
        expect(page.locator(".token .tag")).to_have_text(["V", "", ""])
        expect(page.get_by_text("1 span.")).to_be_visible()

    intercept(page, "**/draft/", lambda route: route.abort())
    person.allow("net::ERR_")
    page.reload()
    is_back(page)
    saying(page, "Draft in this browser only. Retrying…")
    page.unroute("**/draft/")
    saying(page, "Draft saved")
    page.goto("/")
    page.go_back()
    is_back(page)
    for leave in (lambda: click(page, "Undo"), lambda: study.press("Backspace")):
        leave()
        click(page, "Back to new items")
        is_back(page)
    is_back(other_device(pages, person))

    study.press(".")
    saying(page, "All saved")
    page.reload()
    click(page, "History")
    click(page, "draft · skipped")
    is_back(page)
    assert len(exported(study)) == 1


def test_a_change_to_an_earlier_answer_is_never_dropped_in_silence(new_person, assert_accessible):
    study = study_with(new_person(), [MOOD, NOTE], items=1)
    page = study.page
    study.press("1 Enter Backspace 2")
    page.reload()
    expect(page.locator("#revisiting")).to_contain_text("Until you send it, your answer is: glad")
    click(page, "Back to new items")
    saying(page, "1 draft not sent")
    assert_accessible(page)
    click(page, "Discard")
    assert study.answers() == [GLAD]

    click(page, "Undo")
    page.wait_for_selector(".sheet")
    study.press("2 Escape Escape")
    click(page, "Open")
    study.press("Enter")
    assert study.answers() == [CROSS]
    assert study.api.get(f"{study.path}my/drafts/")["results"] == []


def test_a_refused_answer_comes_back_whole_and_its_notice_goes_once_it_is_saved(new_person):
    person = new_person()
    study, page = study_with(person, [MOOD, NOTE], items=2), person.page
    person.allow(409)
    refuse = {"status": 409, "json": {"detail": "Not now."}}
    intercept(page, "**/annotation/", lambda route: route.fulfill(**refuse), times=1)
    study.press("2 o k Enter")
    saying(page, "1 answer refused")
    expect(page.locator("#answered")).to_have_text("0")
    click(page, "Answer again")
    expect(page.get_by_role("textbox", name="note")).to_have_value("ok")
    study.press("Enter 1 Enter")
    assert study.answers() == [CROSS | {"note": "ok"}, GLAD]
    expect(page.locator("#refused")).to_be_hidden()


def test_a_draft_follows_a_merge_and_a_new_question_and_shows_in_a_second_tab(new_person):
    study = study_with(new_person(), [MOOD | {"labels": ["glad", "cross", "sore"]}, NOTE], items=1)
    tab = second_tab(study.page)
    shown(tab)
    study.press("3 h m")
    expect(tab.get_by_role("textbox", name="note")).to_have_value("hm")
    tab.close()
    sore = study.api.get(f"{study.path}questions/")["results"][0]["labels"][2]["id"]
    study.api.post(f"{study.path}labels/{sore}/merge/", {"into": "cross"})
    study.api.post(f"{study.path}questions/", {"name": "sure", "labels": ["yes", "no"]})
    study.visit("label/")
    study.press("1")
    assert study.answers() == [CROSS | {"note": "hm", "sure": "yes"}]


def test_long_work_keeps_the_item_and_a_surplus_answer_is_told(new_person, server):
    person, colleague = new_person(), new_person()
    person.page.clock.install()
    study, page = study_with(person, [MOOD, NOTE], items=1), person.page
    study.api.post(f"{study.path}members/", {"username": colleague.name})
    overdue = age_leases(server, person.name)
    page.clock.fast_forward("02:00")  # reading, with nothing marked
    wait_for(lambda: not overdue(), "the lease to be renewed")
    age_leases(server, person.name)
    study.press("1")
    saying(page, "Draft saved")
    assert colleague.api.post(f"{study.path}next/")["assignments"] == []

    with person.offline():
        age_leases(server, person.name)
        study.colleague = colleague
        study.colleague_answers(CROSS)
    expect(page.locator("#lapsed")).to_be_visible()
    study.press("Enter")
    saying(page, "1 answer not counted")
    expect(page.locator("#surplus")).to_contain_text("your answer is surplus")


def test_older_offline_answers_never_overwrite_a_newer_one_from_another_device(new_person, pages):
    person = new_person()
    study = study_of(person, 1)
    phone = other_device(pages, person)
    person.allow(409)
    with person.offline():
        study.press("2 Backspace 1")
        phone.keyboard.press("2")
        expect(phone.locator("#finished")).to_be_visible()
    expect(study.page.locator("#refused")).to_contain_text("on another screen")
    (row,) = study.api.get(f"{study.path}my/history/")["results"]
    assert row["answers"] == CROSS


def test_spans_marked_on_two_devices_are_all_kept(new_person, pages):
    person = new_person()
    study, page = study_with(person, [MARKS], items=1), person.page
    phone = other_device(pages, person)
    with person.offline():
        study.press("→ 1")
        for key in ("End", "2"):
            phone.keyboard.press(key)
        saying(phone, "Draft saved")
    expect(page.get_by_text("2 spans.")).to_be_visible()
    study.press("] Delete")
    saying(page, "Draft saved")
    study.press("Enter")
    assert study.answers() == [{"marks": [{"start": 12, "end": 13, "label": "what"}]}]


def test_an_answer_does_not_drop_a_flag_that_was_begun(new_person):
    study = study_of(new_person(), 1)
    study.press("! o d d Escape 1")
    expect(study.page.locator("#flag input")).to_be_visible()
    study.press("Enter 1")
    assert study.answers() == [GLAD]
    assert [row["comment"] for row in study.api.get(f"{study.path}flags/")["results"]] == ["odd"]


def test_the_count_includes_an_answer_that_was_given_as_the_questions_changed(new_person):
    study = study_with(new_person(), [MOOD, NOTE], items=2)
    page = study.page
    study.press("1")
    study.api.post(f"{study.path}questions/", {"name": "more", "kind": "text", "required": False})
    with page.expect_response("**/next/"):
        page.evaluate("dispatchEvent(new Event('focus'))")
    saying(page, "Draft saved")
    study.press("Enter")
    expect(page.get_by_role("textbox", name="more")).to_be_visible()
    expect(page.locator("#answered")).to_have_text("1")


def test_someone_who_is_removed_halfway_is_told_what_was_not_saved(new_person):
    lead, ann = new_person(), new_person()
    study, page = study_of(lead, 2), ann.page
    study.api.post(f"{study.path}members/", {"username": ann.name})
    study.press("1 1")
    study.annotations()
    study.api.patch(f"{study.path}rounds/1/", {"overlap": 2})
    page.goto(f"/{study.path}label/")
    page.wait_for_selector(".sheet")
    expect(page.locator("#guide")).to_be_hidden()  # as there are no guidelines
    study.api.delete(f"{study.path}members/{ann.name}/")
    ann.allow(404)
    page.keyboard.press("1")
    expect(page.get_by_text("you do not have access")).to_be_visible()
    expect(page.get_by_text("Your work on 1 item is not saved.")).to_be_visible()
    expect(page.locator(".notice a")).to_have_count(0)
    page.goto("/")
    expect(page.locator(".notice a")).to_have_text(f"Open {study.api.get(study.path)['name']}")


def test_25_items_are_at_hand_and_signing_out_warns_and_any_page_sends_them(new_person):
    person = new_person()
    study, page = study_of(person, 30), person.page
    with person.offline():
        study.press("1 " * 25)
        saying(page, "25 answers not saved yet. Retrying…")
        with page.expect_event("dialog") as asked:
            page.once("dialog", lambda dialog: dialog.dismiss())
            click(page, "Sign out")
        assert "25 items has not reached the server" in asked.value.message
        intercept(page, "**/annotation/", lambda route: route.abort())
    page.goto("/")
    expect(page.get_by_text("Your work on 25 items is not saved.")).to_be_visible()
    page.unroute("**/annotation/")
    expect(page.get_by_text("is not saved")).to_be_hidden()
    assert len(exported(study)) == 25


def test_after_an_answer_the_screen_fetches_only_the_one_new_item(new_person):
    study = study_of(new_person(), 30)
    with study.page.expect_response("**/next/") as refill:
        study.press("1")
    reply = refill.value.json()
    assert (len(reply["assignments"]), len(reply["kept"])) == (1, 24)


def test_a_flags_comment_stays_with_its_item_until_it_is_cancelled(new_person):
    study = study_of(new_person(), 2)
    page, comment = study.page, study.page.locator("#flag input")
    study.press("! o l d")
    study.visit("label/")
    study.press("!")
    expect(comment).to_have_value("old")
    click(page, "Cancel")
    study.press("1 ! n e w Enter 1")
    study.annotations()
    assert [row["comment"] for row in study.api.get(f"{study.path}flags/")["results"]] == ["new"]


def test_a_dispute_keeps_what_was_marked_and_typed(new_person):
    colours = {"name": "colours", "kind": "multi", "labels": ["red", "green", "blue"]}
    study = study_with(new_person(), [colours], items=1, colleague=new_person())
    study.press("1 Enter")
    study.annotations()
    study.colleague_answers({"colours": ["green"]})
    study.visit("adjudicate/", ready=".sheet:focus")
    study.press("3 ! w h y")
    study.visit("adjudicate/", ready=".sheet:focus")
    expect(study.page.get_by_text("This is your draft")).to_be_visible()
    study.press("Enter")
    expect(study.page.get_by_text("No open disputes")).to_be_visible()
    (ruling,) = study.api.get(f"{study.path}adjudications/")["results"]
    assert (ruling["answers"], ruling["note"]) == ({"colours": ["blue"]}, "why")


@pytest.mark.parametrize("touch", [False, True])
def test_a_double_click_or_tap_answers_one_item(new_person, touch):
    study = study_of(new_person(has_touch=touch), 3)
    label = study.page.get_by_role("button", name="cross")
    study.page.clock.install()
    study.page.clock.pause_at("2100-01-01")  # so that the two come together on a slow machine too
    box = label.bounding_box()
    for _ in range(2):
        (study.page.touchscreen.tap if touch else study.page.mouse.click)(
            box["x"] + 9, box["y"] + 9
        )
    expect(study.page.locator("#answered")).to_have_text("1")
    study.page.clock.resume()
    label.click()
    study.press("1")
    assert study.answers() == [CROSS, CROSS, GLAD]


def test_the_quiz_keeps_half_an_answer_and_takes_a_double_click_once(new_person):
    lead, ann = new_person(), new_person()
    study, page = study_with(lead, [NOTE, MOOD], items=4), ann.page
    study.api.post(f"{study.path}members/", {"username": ann.name})
    for n in range(3):
        study.api.put(f"{study.path}references/{n}/", {"purpose": "quiz", "answers": GLAD})
    study.api.patch(f"{study.path}quality/", {"quiz_on": True, "quiz_size": 3})
    page.goto(f"/{study.path}label/")
    click(page, "Start the quiz")
    page.get_by_role("textbox", name="note").fill("Half")
    page.reload()
    expect(page.get_by_role("textbox", name="note")).to_have_value("Half")
    page.clock.install()
    page.clock.pause_at("2100-01-01")
    box = page.get_by_role("button", name="glad").bounding_box()
    for _ in range(2):
        page.mouse.click(box["x"] + 9, box["y"] + 9)
        expect(page.locator("#place")).to_have_text("Item 2 of 3")
    expect(page.get_by_role("button", name="glad")).to_have_attribute("aria-pressed", "false")


def test_an_item_that_comes_back_for_a_new_question_asks_only_that(new_person):
    study = study_with(new_person(), [MOOD], items=1)
    study.press("2")
    study.annotations()
    study.api.post(f"{study.path}questions/", {"name": "sure", "labels": ["yes", "no"]})
    study.visit("label/")
    expect(study.page.locator(".asked")).to_have_text(["sure"])
    study.press("1")
    assert study.answers() == [CROSS | {"sure": "yes"}]
