from playwright.sync_api import expect

TALK = (
    "Interviewer: How did you come to work on the ward?\r\n"
    "Nurse: My aunt, Dr. Ames, got me in. I was 19. I have never left.\r\n"
    "Interviewer: Would you do it again?\r\n"
)


def test_a_lead_cuts_a_transcript_into_sentences_and_labels_one_amid_the_others(
    new_person, assert_accessible
):
    lead = new_person()
    question = {"name": "tone", "labels": ["warm", "cold"]}
    all_train = {"validation_share": 0, "test_share": 0}  # only train items can be checks
    setup = {"slug": "talks", "name": "Talks", "questions": [question]}
    lead.api.post("projects/", setup | all_train)
    page = lead.page
    page.goto("/projects/talks/import/")
    file = {"name": "talk.txt", "mimeType": "text/plain", "buffer": TALK.encode()}
    page.get_by_label("a file").set_input_files(file)
    page.wait_for_url("**/items/")
    page.get_by_label("One item is").select_option("sentences")
    expect(page.locator("#verdict")).to_contain_text("1 document in 5 segments")
    page.get_by_label("Language").select_option("en")
    expect(page.locator("#start [name=language]")).to_have_value("en")
    assert_accessible(page)
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("5 items added")).to_be_visible()

    for number in (1, 2, 4, 5):
        body = {"purpose": "check", "answers": {"tone": "warm"}}
        lead.api.put(f"projects/talks/references/talk.txt~{number}/", body)
    plan = {"kind": "main", "overlap": 1, "skip_pilot_reason": "A test."}
    lead.api.finish(lead.api.post("projects/talks/rounds/", plan)["job"])
    page.goto("/projects/talks/label/")
    expect(page.locator(".amid")).to_have_text("I was 19.")
    expect(page.get_by_role("group", name="Before this item")).to_contain_text("Dr. Ames")
    expect(page.get_by_role("group", name="After this item")).to_contain_text("do it again?")
    assert_accessible(page)
