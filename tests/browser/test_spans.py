"""Marking spans in a real browser: offsets in awkward text, and editing."""

import pytest
from playwright.sync_api import expect

from tests.support.browsers import firefox_by_webdriver
from tests.support.studies import Study

# The box of the character at a UTF-16 offset.
LOCATE = """(box, unit) => {
    const nodes = document.createTreeWalker(box, NodeFilter.SHOW_TEXT);
    while (unit >= nodes.nextNode().length) unit -= nodes.currentNode.length;
    const range = new Range();
    range.setStart(nodes.currentNode, unit);
    range.setEnd(nodes.currentNode, unit + 1);
    return range.getBoundingClientRect().toJSON();
}"""

QUESTION = {"name": "spans", "kind": "spans", "labels": ["A", "B"]}
# The text, where the mouse drags, the keys that select the same, and the span that results.
ROWS = {
    "emoji": ("🙂 nice cake", (7, 11), "→ → →", (7, 11)),
    "joined emoji": ("\U0001f469\u200d\U0001f52c likes Oslo", (10, 14), "End", (10, 14)),
    "CRLF": ("Hi\r\nAda Lee", (4, 11), "→ ↓ ⇧→", (4, 11)),
    "spaces": ("a   b Rome", (6, 10), "←", (6, 10)),
    "blank line": ("One.\n\n\n Two words \nEnd", (5, 18), "→ → → ⇧→", (8, 17)),
    "Hebrew": ("שלום עולם טוב", (5, 9), "← ←", (5, 9)),
    "Chinese": ("我住北京", (2, 4), "End", (2, 4)),
    # The browsers' own ideas of a word differ on these.
    "full stop": ("It ended.Bob left", (10, 11), "End ←", (9, 12)),
    "Korean": ("Seoul에서 3개", (1, 3), "→", (0, 5)),
}


def study_of(person, text, **settings):
    item = {"id": "one", "text": text, "tokens": text.split()}
    study = Study(person, [QUESTION | settings], [item])
    study.text = text
    return study


def point(study, offset, share=0.5):
    """A point that lies `share` of the way from the left of the character at a code point."""
    unit = len(study.text[:offset].encode("utf-16-le")) // 2
    box = study.page.locator(".marked").evaluate(LOCATE, unit)
    return box["x"] + share * box["width"], box["y"] + box["height"] / 2


def drag(study, start, end, rtl=False):
    mouse = study.page.mouse
    mouse.move(*point(study, start, 0.9 if rtl else 0.1))
    mouse.down()
    mouse.move(*point(study, end - 1, 0.1 if rtl else 0.9), steps=2)
    mouse.up()


def saved_by_item(study):
    return {
        row["item"]: [(s["start"], s["end"], s["label"]) for s in row["answers"]["spans"]]
        for row in study.annotations()
    }


def saved(study):
    study.press("Enter")
    return saved_by_item(study)["one"]


def highlights(study):
    return study.page.locator(".marked .span").all_text_contents()


@pytest.mark.firefox
def test_mouse_and_keyboard_give_offsets_in_code_points_that_survive_a_reload(new_person):
    items = [{"id": name, "text": row[0], "tokens": row[0].split()} for name, row in ROWS.items()]
    study = Study(new_person(), [QUESTION], items)
    met = []
    for _ in ROWS:
        study.text = study.page.locator(".marked").text_content()
        (name,) = (name for name, row in ROWS.items() if row[0] == study.text)
        drag(study, *ROWS[name][1], rtl=name == "Hebrew")
        study.press("1")
        if name == "Hebrew":
            first, second, third = (point(study, offset)[0] for offset in (0, 5, 10))
            assert first > second > third
        study.press("Enter")
        met.append(name)
    assert saved_by_item(study) == {name: [(*row[3], "A")] for name, row in ROWS.items()}

    study.page.reload()
    expect(study.page.locator("#finished")).to_be_visible()
    for name in met:
        text, _, keys, (start, end) = ROWS[name]
        study.press(",")
        study.page.locator(".past", has_text=" ".join(text.split())).click()
        assert study.page.locator(".marked").text_content() == text
        assert highlights(study) == [text[start:end]]
        study.page.locator(".marked").focus()
        study.press(f"] Delete Escape {keys} 2 Enter")
    assert saved_by_item(study) == {name: [(*row[3], "B")] for name, row in ROWS.items()}


@pytest.mark.firefox
def test_a_selection_snaps_to_words_and_spans_can_be_mended_nested_and_undone(new_person):
    study = study_of(new_person(), "The Bank of England, London.")
    drag(study, 5, 10)
    study.press("1")
    assert highlights(study) == ["Bank of"]
    drag(study, 4, 15)
    study.press("1")
    assert highlights(study) == ["Bank of England"]
    drag(study, 13, 15)
    study.press("2")
    study.page.mouse.click(*point(study, 23))
    study.press("1 2 Escape")
    study.page.mouse.click(*point(study, 5))
    study.press("Backspace")
    assert highlights(study) == ["England", "London"]
    study.press("Escape Backspace Control+z")
    assert saved(study) == [(4, 19, "A"), (12, 19, "B"), (21, 27, "B")]


def test_without_snapping_parts_of_words_are_marked_and_a_new_span_replaces_an_old(new_person):
    study = study_of(new_person(), "unhappy cafe\u0301s", snap=False, overlaps=False)
    drag(study, 0, 7)
    study.press("2")
    drag(study, 0, 2)
    study.press("1 End ← ⇧← 2")
    assert saved(study) == [(0, 2, "A"), (10, 13, "B")]


def test_a_double_click_selects_a_word_in_both_browsers(new_person, tmp_path):
    study = study_of(new_person(), "🙂 Ada met Bob in Oslo.")
    study.page.mouse.dblclick(*point(study, 3))
    study.press("1")
    expect(study.page.locator("#saving")).to_have_text("Draft saved")

    with firefox_by_webdriver(tmp_path) as send:
        send("Navigate", url=f"{study.api.url}/sign-in/")
        for cookie in study.page.context.cookies():
            send("AddCookie", cookie={"name": cookie["name"], "value": cookie["value"]})
        send("Navigate", url=study.page.url)
        marked = send("FindElement", using="css selector", value=".marked:has(.span)")
        unit = len("🙂 Ada met B".encode("utf-16-le")) // 2
        box = send("ExecuteScript", script=f"return ({LOCATE})(...arguments)", args=[marked, unit])
        move = {"type": "pointerMove", "x": round(box["x"]), "y": round(box["y"] + 9)}
        click = [{"type": name, "button": 0} for name in ("pointerDown", "pointerUp")]

        def perform(kind, actions):
            send("PerformActions", actions=[{"type": kind, "id": kind, "actions": actions}])

        for _ in range(3):  # on a busy machine, the clicks may come too far apart
            perform("pointer", [move, *click, *click])
            if send("ExecuteScript", script="return document.querySelector('.picked')", args=[]):
                break
        for key in ("2", "\ue007"):  # WebDriver's Enter
            perform("key", [{"type": name, "value": key} for name in ("keyDown", "keyUp")])
        send("FindElement", using="css selector", value="#finished:not([hidden])")
    study.page.reload()
    assert saved_by_item(study) == {"one": [(2, 5, "A"), (10, 13, "B")]}


def test_a_finger_taps_the_first_and_the_last_word_of_a_long_text(new_person):
    phone = new_person(viewport={"width": 360, "height": 700}, has_touch=True, is_mobile=True)
    study = study_of(phone, "Ada King Lovelace wrote." + " More words follow here." * 80)
    study.page.touchscreen.tap(*point(study, 1))
    study.page.touchscreen.tap(*point(study, 12))
    label = study.page.get_by_role("button", name="B", exact=True)
    expect(label).to_be_in_viewport()
    label.tap()
    study.press("End")
    expect(study.page.locator(".picked")).to_be_in_viewport()
    assert saved(study) == [(0, 17, "B")]
