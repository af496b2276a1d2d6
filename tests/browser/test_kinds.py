"""Each kind's widget, in a real browser."""

import json
import re
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from annotation.formats import release
from annotation.kinds import KINDS
from tests.annotation.kinds.samples import rated
from tests.support.studies import Study

PHONE = {"viewport": {"width": 360, "height": 700}}
ITEM = {
    "id": "one",
    "text": "🙂 the <b> line",
    "tokens": ["🙂", "the", "<b>", "line"],
    "start": 10,
    "end": 14,
    "lemma": "Line",
}
REPLIES = {"x": "Yes", "y": "No"}
COLOURS = ["red", "green", "blue"]
SENSES = [
    {"name": "bank.river", "lemma": "bank"},
    {
        "name": "line.cord",
        "lemma": "line",
        "definition": "a thin rope",
        "example": "a fishing line",
    },
    {"name": "line.queue", "lemma": "line", "definition": "people waiting"},
]
MANY = [
    f"{thing}_{event}"
    for thing in ("card", "cash", "top_up")
    for event in ("fee", "late", "lost", "limit")
]
THE, LINE = {"start": 2, "end": 9, "label": "red"}, {"start": 10, "end": 14, "label": "blue"}
BUDGETS = {"relations": 135_000}  # bytes of JavaScript, where 100,000 do not do

# The question; the keys that answer it and their answer; a colleague's answer; the keys that
# settle the dispute and their gold.
JOURNEYS = {
    "choice": ({"labels": COLOURS}, "2", "green", "red", "3", "blue"),
    "multi": (
        {"labels": COLOURS},
        "3 1 2 2 Enter",
        ["red", "blue"],
        ["red"],
        "2 Enter",
        ["red", "green"],
    ),
    "scale": ({"min": 1, "max": 25, "max_label": "polite"}, "2 1 → Enter", 22, 3, "9 Enter", 9),
    "sense": ({"labels": SENSES}, "2", "line.queue", "line.cord", "1", "line.cord"),
    "tokens": (
        {"labels": COLOURS},
        "1 3 Backspace 2 2 3 Enter",
        ["red", "green", "green", "blue"],
        ["red", "red", "green", "red"],
        "3 2 Enter",
        ["red", "blue", "green", "green"],
    ),
    "spans": (
        {"labels": COLOURS},
        "→ → ⇧→ ⇧→ ⇧→ 1 → 3 Enter",
        [THE, LINE],
        [LINE],
        "1 Enter",
        [THE, LINE],
    ),
    "relations": (
        {"labels": COLOURS, "relations": ["near", "far"]},
        "→ → ⇧→ ⇧→ ⇧→ 1 → 3 > ← 2 Enter",
        {"spans": [THE, LINE], "relations": [{"head": 1, "tail": 0, "label": "far"}]},
        {"spans": [THE, LINE], "relations": []},
        "1 Enter",
        {"spans": [THE, LINE], "relations": [{"head": 1, "tail": 0, "label": "far"}]},
    ),
    # Which field is shown as A is random, so these answers are ties.
    "comparison": ({"fields": [*REPLIES]}, "t", "tie", "x", "t", "tie"),
    "ranking": (
        {"fields": [*REPLIES]},
        "b = a Enter",
        [["x", "y"]],
        [["x"], ["y"]],
        "a b = Enter",
        [["x", "y"]],
    ),
    "rubric": (
        {"labels": COLOURS},
        "4 2 Backspace 3 5",
        rated(red=4, green=3, blue=5),
        rated(red=3, green=3, blue=1),
        "2",
        rated(red=3.5, green=3, blue=2),
    ),
    "text": ({}, "o k . ⇧Enter ? Enter", "ok.\n?", "fine", None, None),
}


def ask(kind, name="answer", **more):
    return {"name": name, "kind": kind, **more}


@pytest.mark.parametrize("kind", KINDS)
def test_a_kind_goes_from_labeling_to_release_by_keyboard_alone(kind, new_person, tmp_path):
    fields, keys, answer, rival, ruling, gold = JOURNEYS[kind]
    questions = [ask("choice", "usable", labels=["yes", "no"]), ask(kind, **fields)]
    item = ITEM | ({"context": REPLIES} if "fields" in fields else {})
    study = Study(new_person(), questions, [item], colleague=new_person())
    loaded = study.page.evaluate("performance.getEntriesByType('resource').map((r) => r.toJSON())")
    sizes = {r["name"]: r["decodedBodySize"] for r in loaded if r["name"].endswith(".js")}
    assert sum(sizes.values()) < BUDGETS.get(kind, 100_000)
    study.press("1 Enter")
    expect(study.page.get_by_role("alert")).to_have_text("Answer first: answer")
    study.press(keys)
    assert study.answers() == [{"usable": "yes", "answer": answer}]

    study.colleague_answers({"usable": "yes", "answer": rival})
    if ruling:
        study.visit("adjudicate/")
        study.press(ruling)
        expect(study.page.get_by_text("No open disputes")).to_be_visible()

    path = tmp_path / "release.zip"
    path.write_bytes(study.release())
    release.verify(path)
    with zipfile.ZipFile(path) as archive:
        assert json.loads(archive.read("data/train.jsonl")).get("answer") == gold
        notes = map(json.loads, archive.read(release.ANNOTATIONS).splitlines())
    assert [row["answers"]["answer"] for row in notes] == [answer, rival]


def test_all_kinds_fit_a_phone_and_pass_axe(new_person, assert_accessible):
    questions = [ask(kind, f"a {kind}", **JOURNEYS[kind][0]) for kind in KINDS]
    questions += [ask("scale", "likert", min=0, max=10), ask("multi", "many", labels=MANY)]
    study = Study(new_person(**PHONE), questions, [ITEM])
    page = study.page
    study.press(
        "1 1 Enter 7 Enter 1 1 2 3 1 Enter → 2 → Enter → 1 Enter a b = a Enter "
        "4 3 5 a Enter 5 Enter c a Enter t"
    )
    expect(page.get_by_role("combobox")).to_have_value("t")
    assert_accessible(page)
    page.emulate_media(color_scheme="dark")
    study.press("Escape")
    assert_accessible(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator(".sheet mark").all_inner_texts() == ["line"] * 4
    assert page.locator(".sheet b", has_text="line").count() == 0


def test_many_labels_are_found_by_typing_and_the_screens_keys_still_work(new_person):
    items = [{"text": f"Text {n}"} for n in range(3)]
    study = Study(new_person(), [ask("choice", labels=MANY)], items)
    options = study.page.get_by_role("option")
    study.press("x y Enter")
    expect(study.page.get_by_text("No label matches “xy”")).to_be_visible()
    study.press("Escape . l i Space c a")
    expect(options).to_have_text(["card_limit", "cash_limit"])
    study.press("↓ Enter Backspace")
    expect(study.page.get_by_role("option", selected=True)).to_have_text("cash_limit")
    study.press("u p Space f Enter l o s t Enter")
    assert study.answers() == [{"answer": "top_up_fee"}, {"answer": "card_lost"}]


def test_none_is_an_answer_and_an_untouched_optional_question_is_missing(new_person):
    questions = [
        ask("multi", "colours", labels=COLOURS),
        ask("text", "why", shown_if={"question": "colours", "answers": ["red"]}),
        ask("spans", "marks", labels=COLOURS),
        ask("multi", "more", labels=COLOURS, required=False),
        ask("scale", "tone", min=-2, max=2),
    ]
    study = Study(new_person(), questions, [ITEM])
    study.press("1")
    expect(study.page.get_by_label("why", exact=True).last).to_be_visible()
    study.press("- - Enter - 1")
    assert study.answers() == [{"colours": [], "marks": [], "tone": -1}]


def test_a_half_given_answer_is_neither_sent_nor_dropped(new_person):
    questions = [
        ask("tokens", "tags", labels=list("NVADOPRSTU^,"), required=False),
        ask("scale", "tone", min=1, max=25, required=False),
        ask("sense", "sense", labels=SENSES[:1], required=False),
    ]
    study = Study(new_person(), questions, [ITEM])
    alert = study.page.get_by_role("alert")
    expect(study.page.get_by_text("The inventory has no senses of “Line”")).to_be_visible()
    study.press(", d . Enter")
    expect(alert).to_have_text("“<b>” has no tag yet.")
    study.press("^ n Enter 2 7 Enter")
    expect(alert).to_contain_text("27 is not a point of the scale")
    study.press("2 Enter Enter")
    assert study.answers() == [{"tags": [",", "D", "^", "N"], "tone": 2}]


def test_no_style_makes_every_edit_restyle_a_whole_marked_text():
    """Chromium restyles all that could end such a selector whenever the page changes."""
    sheets = list((Path(__file__).parents[2] / "frontend" / "css").glob("*.css"))
    assert sheets
    costly = re.compile(r":has\([^{,]*\)[^{,]*[ >](?:span|div|\*) *[,{]")
    styles = [re.sub(r"/\*.*?\*/", "", each.read_text(), flags=re.S) for each in sheets]
    assert [found for each in styles for found in costly.findall(each)] == []
