from playwright.sync_api import expect

SENTIMENT = {"name": "sentiment", "kind": "choice", "labels": ["positive", "negative"]}


def test_an_annotator_fails_the_quiz_learns_why_passes_and_is_later_paused(
    new_person, assert_accessible
):
    lead, ann = new_person().api, new_person()
    project = "projects/quizzed/"
    lead.post("projects/", {"slug": "quizzed", "name": "Quizzed", "questions": [SENTIMENT]})
    lead.post(f"{project}members/", {"username": ann.name})
    rows = "".join(f"i{n},Text number {n}.,train\n" for n in range(6))
    lead.finish(lead.upload(f"{project}imports/", "items.csv", f"id,text,split\n{rows}"))
    for n in range(4):
        right = {"answers": {"sentiment": "positive"}, "explanation": "It praises the dish."}
        lead.put(f"{project}references/i{n}/", {"purpose": "quiz", **right})
    lead.patch(f"{project}quality/", {"quiz_on": True, "quiz_size": 2})
    main = {"kind": "main", "overlap": 1, "skip_pilot_reason": "A test."}
    lead.finish(lead.post(f"{project}rounds/", main)["job"])
    page = ann.page

    def answer(number, key):
        expect(page.locator("#place")).to_have_text(f"Item {number} of 2")
        page.keyboard.press(key)

    page.goto(f"/{project}label/")
    page.get_by_role("button", name="Start the quiz").click()
    answer(1, "1")
    expect(page.locator("#place")).to_have_text("Item 2 of 2")
    page.reload()
    answer(2, "2")
    expect(page.get_by_role("button", name="Hand in")).to_be_visible()
    assert "praises" not in page.content()
    page.keyboard.press("Enter")
    expect(page.get_by_text("You got 1 of 2 right.")).to_be_visible()
    expect(page.get_by_text("It praises the dish.")).to_have_count(2)
    assert_accessible(page)

    page.get_by_role("button", name="Try again").click()
    answer(1, "2")
    expect(page.locator("#place")).to_have_text("Item 2 of 2")
    assert_accessible(page)
    page.keyboard.press("Backspace")
    answer(1, "1")
    answer(2, "1")
    page.get_by_role("button", name="Hand in").click()
    page.get_by_role("link", name="Start labeling").click()
    expect(page.locator(".passage")).to_contain_text("Text number")

    key = lead.get(f"{project}annotators/")["results"][0]["person"]["id"]
    lead.patch(f"{project}annotators/{key}/", {"paused": True})
    page.keyboard.press("1")
    expect(page.get_by_text("Your labeling is paused")).to_be_visible()
    assert len(lead.get(f"{project}items/?status=labeled")["results"]) == 1
