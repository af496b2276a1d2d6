"""Templates, copying, and a word-sense project from its inventory to its items."""

from playwright.sync_api import expect

INVENTORY = (
    b"lemma,sense,gloss,example\nline,1,a cord,cast a line\nline,2,a queue,\nbank,1,a slope,\n"
)


def start(page, name):
    page.goto("/new/")
    page.get_by_label("Name", exact=True).fill(name)


def create(page, slug):
    page.get_by_role("button", name="Create project").click()
    page.wait_for_url(f"**/projects/{slug}/")


def test_a_project_starts_from_a_template_and_another_from_its_copy(new_person, assert_accessible):
    lead = new_person()
    page = lead.page
    start(page, "From template")
    page.get_by_role("radio", name="Named entities").check()
    create(page, "from-template")
    page.goto("/projects/from-template/settings/")
    page.get_by_label("Tokenizer").select_option("tweet")
    page.get_by_role("button", name="Save settings").click()
    expect(page.get_by_text("Settings saved.")).to_be_visible()

    start(page, "From copy")
    page.get_by_role("radio", name="Emotion").check()
    page.get_by_role("combobox").select_option("from-template")
    assert_accessible(page)
    create(page, "from-copy")
    copy = lead.api.get("projects/from-copy/")
    assert (copy["tokenizer"], [q["name"] for q in copy["questions"]]) == ("tweet", ["entities"])


def test_a_lead_imports_senses_edits_one_and_finds_the_words(new_person, assert_accessible):
    lead = new_person()
    page = lead.page
    lead.api.post("projects/", {"name": "Own senses"})
    lead.api.finish(lead.api.post("projects/own-senses/imports/", {"lines": "Two lines.\nNone."}))
    page.goto("/projects/own-senses/questions/new/")
    page.get_by_label("Short name").fill("meaning")
    expect(page.get_by_label("Lemma of label 1")).to_be_hidden()
    page.locator("[name=kind]").select_option("sense")
    page.get_by_role("button", name="Save question").click()

    page.get_by_role("link", name="Sense inventory").click()
    file = {"name": "senses.csv", "mimeType": "text/csv", "buffer": INVENTORY}
    page.get_by_label("One sense a row").set_input_files(file)
    page.get_by_role("button", name="Import senses").click()
    expect(page.get_by_role("heading", name="3 senses of 2 words")).to_be_visible()
    assert_accessible(page)

    page.get_by_role("link", name="Edit or merge senses").click()
    expect(page.get_by_label("Lemma of label 3")).to_have_value("bank")
    page.get_by_label("Example of label 2").fill("wait in line")
    assert_accessible(page)
    page.get_by_role("button", name="Save question").click()
    page.get_by_role("link", name="Sense inventory").click()
    labels = lead.api.get("projects/own-senses/")["questions"][0]["labels"]
    assert [(label["lemma"], label["example"]) for label in labels] == [
        *(("line", "cast a line"), ("line", "wait in line"), ("bank", ""))
    ]

    page.get_by_role("button", name="Find occurrences").click()
    page.wait_for_url("**/import/")
    lead.api.finish(lead.api.get("projects/own-senses/imports/")["results"][0]["job"])
    expect(page.get_by_text("1 of 2 texts had no occurrence")).to_be_visible()
    assert_accessible(page)
    items = lead.api.get("projects/own-senses/items/")["results"]
    assert [item["target"] for item in items if not item["excluded"]] == [{"start": 4, "end": 9}]
