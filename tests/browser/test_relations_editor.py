"""Relations and attributes in the question editor."""

from playwright.sync_api import expect


def test_a_lead_defines_renames_and_merges_relations_and_attributes(new_person, assert_accessible):
    lead = new_person()
    page = lead.page
    lead.api.post("projects/", {"name": "Side effects"})
    page.goto("/projects/side-effects/questions/new/")
    page.get_by_label("Short name").fill("effects")
    expect(page.get_by_label("Name of relation 1")).to_be_hidden()
    page.locator("[name=kind]").select_option("relations")
    page.get_by_label("Name of label 1").fill("pill")
    page.get_by_label("Name of label 2").fill("symptom")
    page.get_by_label("Name of relation 1").fill("causes")
    page.get_by_text("From: any label").click()
    page.get_by_role("group", name="From, of relation 1").get_by_label("pill").check()
    page.get_by_label("Name of label 1").fill("drug")
    expect(page.get_by_text("From: drug")).to_be_visible()
    page.get_by_role("button", name="Add a relation").click()
    page.keyboard.type("brings on")
    page.get_by_role("button", name="Add an attribute").click()
    page.keyboard.type("severity")
    page.get_by_label("Type of attribute 1").select_option("values")
    page.get_by_label("Value 1 of attribute 1", exact=True).fill("mild")
    page.get_by_label("Value 2 of attribute 1", exact=True).fill("severe")
    assert_accessible(page)
    page.get_by_role("button", name="Save question").click()
    page.wait_for_url("**/questions/")
    (before,) = lead.api.get("projects/side-effects/")["questions"]

    page.get_by_role("link", name="Edit effects").click()
    page.get_by_label("Name of label 1").fill("medicine")
    page.get_by_label("Value 1 of attribute 1", exact=True).fill("slight")
    page.get_by_role("button", name="Save question").click()
    page.get_by_role("link", name="Edit effects").click()
    page.get_by_role("combobox", name="Take").select_option(label="brings on")
    page.get_by_role("button", name="Merge these").click()
    expect(page.get_by_text("The relation “brings on” is merged into “causes”.")).to_be_visible()
    (after,) = lead.api.get("projects/side-effects/")["questions"]
    assert [(each["name"], each["heads"]) for each in after["relations"]] == [
        ("causes", ["medicine"])
    ]
    ids = before["attributes"][0]["value_ids"]
    assert after["attributes"][0]["value_ids"] == {"slight": ids["mild"], "severe": ids["severe"]}
