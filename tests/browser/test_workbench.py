import json

from playwright.sync_api import expect

from tests.classifier.trained import rows
from tests.support.team import SENTIMENT


def test_a_lead_trains_two_models_and_compares_them(new_person, assert_accessible):
    lead = new_person()
    api, page, path = lead.api, lead.page, f"projects/{lead.name}/"
    api.post("projects/", {"slug": lead.name, "name": "Bench", "questions": [SENTIMENT]})
    lines = "\n".join(map(json.dumps, [*rows("train", 5), *rows("validation", 3)]))
    upload = api.upload(f"{path}uploads/", "gold.jsonl", lines)["id"]
    api.finish(api.post(f"{path}uploads/{upload}/gold/", {}))

    page.goto(f"/{path}model/workbench/")
    page.get_by_role("link", name="Train a model").click()
    page.get_by_text("Advanced").click()
    page.get_by_label("Word forms").select_option("none")
    page.get_by_label("Try these settings").fill("7 Geese")
    expect(page.locator("#steps dd").last).to_have_text("⟨number⟩geese")
    assert_accessible(page)
    page.get_by_role("button", name="Train", exact=True).click()
    expect(page.get_by_text("It gets 100% of 9 validation items right")).to_be_visible(
        timeout=120_000  # the worker loads torch
    )

    page.get_by_role("link", name="Train again with changes").click()
    page.get_by_label("Least count").fill("6")  # which leaves only “meal”
    expect(page.get_by_text("2 changed")).to_be_visible()
    page.get_by_role("button", name="Train", exact=True).click()
    expect(page.get_by_text("It gets 33% of 9 validation items right")).to_be_visible()

    page.get_by_role("button", name="Compare").click()
    expect(page.locator(".verdict")).to_contain_text(
        "33% against 100% on 9 items is evidence that run 1 is better (p = 0.031)."
    )
    expect(page.locator(".differing tbody tr")).to_have_count(6)
    assert_accessible(page)
