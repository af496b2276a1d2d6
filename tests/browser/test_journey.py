"""A lead and two annotators take a project through all six steps, on pages alone."""

import json
import zipfile
from pathlib import Path

from playwright.sync_api import expect

from annotation.formats.release import verify
from tests.support.browsers import intercept

KEYS = {"good": "1", "bad": "2"}
TEXTS = {f"Meal {n} was {'good' if n % 2 else 'bad'}.": n for n in range(14)}
PILOT_SIZE = 4


def press(page, name):
    page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).first.click()


def go(page, step):
    page.get_by_role("navigation", name="Project").get_by_role("link", name=step).click()


def label(page, count, contrary=lambda text: False):
    """Answer by key, and return the texts in the order seen."""
    seen = []
    for _ in range(count):
        text = page.locator(".passage").inner_text()
        seen.append(text)
        page.keyboard.press(KEYS["good" if ("good" in text) != contrary(text) else "bad"])
        expect(page.get_by_text(text, exact=True)).to_have_count(0)
    return seen


def finish(page):
    expect(page.get_by_text("Nothing is left for you just now")).to_be_visible()
    expect(page.locator("#saving")).to_have_text("All saved")


def define(lead):
    lead.goto("/")
    press(lead, "New project")
    lead.get_by_label("Name", exact=True).fill("Meals")
    press(lead, "Create project")
    press(lead, "Add a question")
    lead.get_by_label("Short name").fill("verdict")
    lead.get_by_label("Name of label 1").fill("good")
    lead.get_by_label("Definition of label 1").fill("The writer would come back.")
    lead.get_by_label("Name of label 2").fill("bad")
    expect(lead.locator("#preview")).to_contain_text("The writer would come back.")
    press(lead, "Save question")
    press(lead, "Next: import items")
    rows = "id,text,stars\n" + "".join(f"m{n},{text},SECRET\n" for text, n in TEXTS.items())
    file = {"name": "meals.csv", "mimeType": "text/csv", "buffer": rows.encode()}
    lead.get_by_label("A file").set_input_files(file)
    lead.get_by_role("button", name="Import", exact=True).click()
    expect(lead.get_by_text("14 items added")).to_be_visible()
    press(lead, "Team")
    press(lead, "Make invite link")
    return lead.get_by_label("To copy").input_value()


def join(pages, invite, name):
    page = pages.open()
    page.goto(invite)
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password", exact=True).fill("a long walk home")
    page.get_by_label("Password confirmation").fill("a long walk home")
    press(page, "Create account and join")
    expect(page.get_by_text("No round is open for you just now.")).to_be_visible()
    return page


def start_labeling(page, reads=None):
    page.goto(page.url.split("/projects/")[0] + "/projects/meals/")
    press(page, "labeling")
    if reads:
        expect(page.get_by_role("main")).to_contain_text(reads)
        press(page, "I have read them")
    expect(page.locator(".passage")).to_be_visible()
    assert "SECRET" not in page.content()


def start_pilot(lead):
    go(lead, "Pilot")
    lead.get_by_role("spinbutton", name="Items").fill(str(PILOT_SIZE))
    press(lead, "Start pilot")
    expect(lead.get_by_text("0 of 8 answers are in")).to_be_visible()


def test_a_team_goes_from_a_file_to_a_verified_release(new_person, pages):
    lead = new_person().page
    invite = define(lead)
    one, two = join(pages, invite, "first"), join(pages, invite, "second")

    go(lead, "Guidelines")
    press(lead, "Write guidelines")
    expect(lead.locator("#preview")).to_contain_text("The writer would come back.")
    press(lead, "Publish version 1")
    expect(lead.get_by_text("The guidelines are published.")).to_be_visible()

    # The first pilot fails, as the second annotator gets everything the wrong way round.
    start_pilot(lead)
    start_labeling(one, reads="The writer would come back.")
    label(one, PILOT_SIZE)
    start_labeling(two, reads="Read these before you start")
    expect(two.locator("#guide")).to_contain_text("The writer would come back.")
    two.keyboard.press("!")
    two.keyboard.type("Good for whom?")
    two.keyboard.press("Enter")
    expect(two.get_by_text("Flagged.")).to_be_visible()
    label(two, PILOT_SIZE, contrary=lambda text: True)
    finish(one), finish(two)
    one.goto("/"), two.goto("/")
    lead.reload()
    expect(lead.get_by_text("4 items to learn from")).to_be_visible()
    expect(lead.get_by_text("Good for whom?")).to_be_visible()
    contest = lead.locator("li.columns").first
    example = contest.locator(".verdict").inner_text()
    contest.locator("form", has_text="first").get_by_role("button").click()
    expect(lead.get_by_text("example in the guidelines")).to_be_visible()
    lead.get_by_role("button", name="Revise").click()
    expect(lead.locator("#preview blockquote")).to_have_text(example)
    lead.get_by_label("What changed").fill("Added an example.")
    press(lead, "Publish version 2")
    expect(lead.get_by_text("The guidelines are published.")).to_be_visible()
    go(lead, "Flags")
    lead.get_by_label("Reply").fill("For the writer.")
    press(lead, "Reply and close")
    expect(lead.get_by_text("No open flags")).to_be_visible()

    start_pilot(lead)
    for page in (one, two):
        page.goto("/projects/meals/")
        start_labeling(page, reads="What changed since you read version 1")
        label(page, PILOT_SIZE)
        finish(page)
    press(two, "1 flag of yours got a reply")
    expect(two.get_by_text("For the writer.")).to_be_visible()
    one.goto("/projects/meals/")
    lead.reload()
    expect(lead.get_by_text("Agreement on “verdict”")).to_be_visible()
    lead.get_by_role("button", name="Go", exact=True).click()
    press(lead, "Open round")
    expect(lead.get_by_text("0 of 18")).to_be_visible()

    # Nine items are left. The first annotator slips and undoes, reloads, and loses the network.
    start_labeling(one)
    (slip,) = label(one, 1, contrary=lambda text: True)
    one.keyboard.press("Backspace")
    expect(one.locator(".passage")).to_have_text(slip)
    seen = label(one, 3)
    one.reload()
    seen += label(one, 1)
    expect(one.locator("#saving")).to_have_text("All saved")
    pages.allow(one, "net::ERR_")
    intercept(one, "**/api/**", lambda route: route.abort())
    seen += label(one, 2)
    expect(one.locator("#saving")).to_contain_text("2 answers not saved yet")
    one.reload()
    expect(one.locator("#saving")).to_contain_text("2 answers not saved yet")
    one.unroute("**/api/**")
    seen += label(one, 3)
    finish(one)
    assert len(set(seen)) == 9
    assert example not in seen
    start_labeling(two)
    label(two, 9, contrary=lambda text: text == slip)
    finish(two)

    go(lead, "Agreement")
    # Three of the thirteen were met in the first pilot, so they stay out of the headline.
    expect(lead.locator(".verdict").first).to_contain_text("on 10 items")
    go(lead, "Overview")
    press(lead, "Adjudicate")
    expect(lead.locator(".passage")).to_have_text(slip)
    lead.keyboard.press(KEYS["good" if "good" in slip else "bad"])
    expect(lead.get_by_text("No open disputes")).to_be_visible()

    go(lead, "Release")
    press(lead, "Make release")
    with lead.expect_download() as download:
        press(lead, "Download")
    path = Path(download.value.path())
    assert verify(path)["annotations"] == 8 + 8 + 18
    with zipfile.ZipFile(path) as archive:
        files = [archive.open(f"data/{split}.jsonl") for split in ("train", "validation", "test")]
        gold = {row["text"]: row["verdict"] for file in files for row in map(json.loads, file)}
    assert gold == {text: "good" if "good" in text else "bad" for text in TEXTS}
