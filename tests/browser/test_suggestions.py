"""Suggestions of every kind on the labeling screen."""

import json

from playwright.sync_api import expect

from tests.browser.test_kinds import COLOURS, ITEM, LINE, MANY, SENSES, THE
from tests.support.server import wait_for

# The question, its suggestion, the keys pressed, and the answer that they give.
QUESTIONS = {
    "one": ({"kind": "choice", "labels": COLOURS}, "red", "Enter Space", "red"),
    "many": ({"kind": "choice", "labels": MANY}, "cash_lost", "Space", "cash_lost"),
    "several": ({"kind": "multi", "labels": COLOURS}, ["red", "green"], "Space 2 Enter", ["red"]),
    "stars": ({"kind": "scale", "min": 1, "max": 5}, 4, "2", 2),
    "slider": ({"kind": "scale", "min": 1, "max": 25}, 20, "Space ArrowRight Enter", 21),
    "sense": ({"kind": "sense", "labels": SENSES}, "line.queue", "Space", "line.queue"),
    "tags": (
        {"kind": "tokens", "labels": COLOURS},
        ["red"] * 4,
        "2 Space 3 Enter",
        ["green", "blue", "red", "red"],
    ),
    "taken": ({"kind": "spans", "labels": COLOURS}, [THE, LINE], "Space ] Delete Enter", [LINE]),
    "left": ({"kind": "spans", "labels": COLOURS}, [THE, LINE], "] 1 Enter", [THE]),
    "spare": ({"kind": "choice", "labels": COLOURS, "required": False}, "blue", "Enter", None),
}


def test_a_suggestion_is_taken_by_a_key_or_a_tap_and_never_sent_untaken(
    new_person, assert_accessible
):
    lead = new_person(viewport={"width": 360, "height": 700})
    api, page, path = lead.api, lead.page, f"projects/{lead.name}/"
    questions = [{"name": name, **row[0]} for name, row in QUESTIONS.items()]
    project = {"slug": lead.name, "name": "Study", "questions": questions, "control_share": 0}
    api.post("projects/", project)
    items = "".join(json.dumps({**ITEM, "id": uid, "split": "train"}) + "\n" for uid in "ab")
    api.finish(api.upload(f"{path}imports/", "items.jsonl", items))
    guess = {name: row[1] for name, row in QUESTIONS.items()}
    guesses = "".join(json.dumps({"id": uid, **guess}) + "\n" for uid in "ab")
    upload = api.upload(f"{path}uploads/", "model.jsonl", guesses)["id"]
    made = api.finish(api.post(f"{path}uploads/{upload}/predictions/"))["result"]["set"]
    for name in QUESTIONS:
        api.put(f"{path}predictions/{made}/suggestions/", {"on": True, "question": name})
    api.post(f"{path}rounds/", {"kind": "main", "overlap": 1, "skip_pilot_reason": "A test."})
    for job in api.get(f"{path}jobs/")["results"]:
        api.finish(job)

    page.goto(f"/{path}label/")
    expect(page.get_by_role("button", name="Take it")).to_have_count(len(QUESTIONS))
    page.get_by_role("button", name="Next").click()
    expect(page.get_by_role("alert")).to_contain_text("no answer until you take it")
    assert_accessible(page)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    for key in " ".join(row[2] for row in QUESTIONS.values()).split():
        page.keyboard.press(key)
    exported = wait_for(lambda: api.get(f"{path}exports/annotations.jsonl"), "the answer")
    row = json.loads(exported)
    assert row["answers"] == {name: each[3] for name, each in QUESTIONS.items() if each[3]}
    assert row["assisted"]

    # The next item is on record with its suggestion, so that stays in sight when a label goes.
    page.goto("/")  # an open screen would reload by itself
    red = api.get(f"{path}questions/")["results"][0]["labels"][0]["id"]
    api.patch(f"{path}labels/{red}/", {"retired": True})
    page.goto(f"/{path}label/")
    first, second = page.locator(".question").nth(0), page.locator(".question").nth(1)
    expect(first.locator(".suggestion")).to_have_text(
        "The model suggests red, but the labels have changed since."
    )
    second.get_by_role("button", name="Take it").click()
    expect(second.get_by_role("option", selected=True)).to_contain_text("cash_lost")
