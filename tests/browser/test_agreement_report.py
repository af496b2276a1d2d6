import json

from playwright.sync_api import expect

from tests.support.agreement import blurred, truth

PROJECT = "projects/agreeing/"


def test_a_lead_filters_the_report_opens_a_cell_and_takes_a_copy(new_person, assert_accessible):
    lead, other = new_person(permissions=["clipboard-read", "clipboard-write"]), new_person()
    question = {"name": "mood", "kind": "choice", "labels": ["positive", "negative", "neutral"]}
    lead.api.post("projects/", {"slug": "agreeing", "name": "Agreeing", "questions": [question]})
    lead.api.post(f"{PROJECT}members/", {"username": other.name, "role": "annotator"})
    rows = [{"id": f"i{n}", "text": f"Text {n}.", "shop": "AB"[n % 2]} for n in range(12)]
    content = "\n".join(map(json.dumps, rows))
    lead.api.finish(lead.api.upload(f"{PROJECT}imports/", "items.jsonl", content))
    plan = {"kind": "main", "overlap": 2, "skip_pilot_reason": "A test."}
    lead.api.finish(lead.api.post(f"{PROJECT}rounds/", plan)["job"])
    for person, answer in ((lead, truth), (other, blurred)):
        for held in person.api.post(f"{PROJECT}next/", {"count": 12})["assignments"]:
            answers = {"mood": answer(held["item"]["id"])}
            person.api.put(f"assignments/{held['id']}/annotation/", {"answers": answers})

    page = lead.page
    page.goto(f"/{PROJECT}agreement/")
    expect(page.locator("#verdict")).to_contain_text("on 12 items")
    page.select_option("[name=field]", "shop")
    page.select_option("[name=value]", "A")
    page.get_by_role("button", name="Show").click()
    expect(page.locator("#verdict")).to_contain_text("on 6 items")
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert_accessible(page)

    page.get_by_role("button", name="Copy the paragraph").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()").startswith("2 annotators gave 12 ")
    with page.expect_download() as download:
        page.get_by_role("link", name="Web page").click()
    assert "whose shop is “A”" in download.value.path().read_text(encoding="utf-8")

    page.get_by_role("link", name="2 pairs: negative and neutral").click()
    expect(page.locator("main li")).to_have_count(2)
    expect(page.locator("main")).to_contain_text("Text 8.")
    assert_accessible(page)
