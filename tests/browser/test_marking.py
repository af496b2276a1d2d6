"""Links, attributes and long documents in a real browser."""

from playwright.sync_api import expect

from tests.support.studies import Study

STORY = (
    "🙂 Ada joined Acme in Oslo. " + "Nothing happened for a while. " * 8 + "Then Bob left Bergen."
)
RELATIONS = {
    "name": "facts",
    "kind": "relations",
    "labels": ["person", "firm", "place"],
    "relations": [
        {"name": "works at", "heads": ["person"], "tails": ["firm"]},
        {"name": "knows", "heads": ["person"], "tails": ["person"]},
        {"name": "is in", "tails": ["place"]},
        {"name": "left", "tails": ["place"]},
    ],
    "attributes": [
        {"name": "negated"},
        {"name": "role", "values": ["agent", "patient"], "labels": ["person"]},
    ],
}
# The arcs, and their labels, that lie over a word or over another label.
COLLISIONS = """() => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    const texts = document.createTreeWalker(all(".marked")[0], NodeFilter.SHOW_TEXT);
    const words = [];
    while (texts.nextNode()) {
        const range = new Range();
        range.selectNode(texts.currentNode);
        words.push(...range.getClientRects());
    }
    const meet = (a, b) =>
        a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    const labels = all(".arc > span").map((label) => label.getBoundingClientRect());
    const points = all(".arc path:first-child").flatMap((path) =>
        Array.from({ length: path.getTotalLength() / 4 }, (_, n) => {
            const { x, y } = path.getPointAtLength(4 * n).matrixTransform(path.getScreenCTM());
            return new DOMRect(x, y, 0, 0);
        }));
    const covers = (box, others) => others.some((other) => other !== box && meet(box, other));
    return points.filter((point) => covers(point, words)).length
        + labels.filter((label) => covers(label, [...words, ...labels])).length;
}"""
TOP_LINE = """() => [...document.querySelectorAll(".marked .span")]
    .findIndex((span) => span.getBoundingClientRect().top > 200)"""


def span(words, label, text=STORY, **more):
    start = text.index(words)
    return {"start": start, "end": start + len(words), "label": label, **more}


def test_links_are_made_by_mouse_touch_and_keys_within_the_rules(new_person, assert_accessible):
    study = Study(new_person(has_touch=True), [RELATIONS], [{"text": STORY}])
    page = study.page
    said = page.locator(".said [role=status]")

    def mark(words):
        return page.locator(".marked .span", has_text=words)

    study.press("→ → 1 @ 3 → → 2 → → 3 End ← 3 ← ← 1")
    mark("Ada").drag_to(mark("Acme"), steps=3)  # only one label fits
    expect(said).to_contain_text("Ada→ works at →Acme")
    study.press("<")
    expect(said).to_have_text("works at cannot lead from firm to person.")

    mark("Acme").tap()
    page.get_by_role("button", name="Link", exact=True).tap()
    expect(page.locator("[data-tint=faded]")).to_have_text(["Ada", "Bob"])
    mark("Oslo").tap()
    page.get_by_role("button", name="is in").tap()

    # From Bob to Ada, where one label fits and Enter takes it. The link is then reversed.
    study.press("Escape [ [ > ← ← ← Enter <")
    study.press("] ] ] > → 3 4 Escape [ @ 1 #")
    page.keyboard.type("<b>1.")
    study.press("Enter")
    expect(page.locator(".arc > span")).to_have_count(4)
    assert page.evaluate(COLLISIONS) == 0
    assert_accessible(page)

    study.press("[ 2")
    expect(said).to_contain_text("Removed 1 link that no longer fit.")
    study.press("Control+z")

    # The draft outlasts a new name for a link's label, and the arcs a narrow window.
    expect(page.locator("#saving")).to_have_text("Draft saved")
    (question,) = study.api.get(f"{study.path}questions/")["results"]
    question["relations"][0]["name"] = "works for"
    renamed = {"relations": question["relations"]}
    study.api.patch(f"{study.path}questions/{question['id']}/", renamed)
    page.set_viewport_size({"width": 360, "height": 700})
    study.visit("label/", ready=".arc > span")
    assert page.evaluate(COLLISIONS) == 0
    study.press("Enter")
    (answer,) = study.answers()
    assert answer["facts"]["spans"] == [
        span("Ada", "person", attributes={"role": "patient"}),
        span("Acme", "firm"),
        span("Oslo", "place"),
        span("Bob", "person"),
        span("Bergen", "place", attributes={"negated": True}, note="<b>1."),
    ]
    links = {
        tuple(link[key] for key in ("head", "label", "tail"))
        for link in answer["facts"]["relations"]
    }
    assert links == {(0, "works for", 1), (1, "is in", 2), (0, "knows", 3), (3, "left", 4)}


def test_a_document_is_searched_marked_throughout_and_opened_where_it_was_left(
    new_person, assert_accessible
):
    line = "Café Roma is no café Romana, and not CAFÉ ROMA. 🙂 We met at café\nRoma again.\n\n"
    text = line * 40 + "Nothing more was said. " * 320
    questions = [
        {"name": "names", "kind": "spans", "labels": ["place", "city"]},
        {"name": "tone", "kind": "choice", "labels": ["warm", "cold"]},
    ]
    study = Study(new_person(), questions, [{"text": text}])
    page, marks = study.page, study.page.locator(".marked .span[data-label]")
    found = page.get_by_role("search").get_by_role("status")
    page.wait_for_selector(".reader")
    study.press("Control+f")
    page.keyboard.type("cafe roma")
    study.press("Shift+Enter")
    expect(found).to_have_text("160 of 160")
    expect(page.locator(".picked")).to_be_in_viewport()
    study.press("Escape 1 *")
    expect(marks).to_have_count(80)
    study.press("Control+z")
    expect(marks).to_have_count(1)
    # A word inside the last span gets the same label, and both are kept.
    study.press("Control+Shift+z End [ → ← 1 + 2 =")
    page.get_by_label("Filter the marks").fill("CITY")
    expect(page.get_by_role("heading", name="1 of 81 marks")).to_be_visible()
    page.get_by_label("Filter the marks").fill("")
    study.press(" ".join(["↑"] * 40))
    expect(page.locator(".picked")).to_be_in_viewport()
    assert_accessible(page, without=[".marked > div"])

    expect(page.locator("#saving")).to_have_text("Draft saved")
    page.wait_for_timeout(300)  # the place is kept once the scrolling has paused
    place = page.evaluate(TOP_LINE)
    study.press("Enter 2")  # an edit just before leaving is not lost
    study.visit("", ready="h1")
    study.visit("label/", ready=".reader")
    assert 30 < place < 45
    assert abs(page.evaluate(TOP_LINE) - place) <= 1

    # In Firefox, Playwright's own click would first scroll the button to the middle.
    box = page.get_by_role("button", name="Question after").bounding_box()
    page.mouse.click(box["x"] + 9, box["y"] + 9)
    for name in ("warm", "Next"):
        expect(page.get_by_role("button", name=name, exact=True)).to_be_in_viewport(ratio=1)
    expect(page.locator("#saving")).to_be_in_viewport()
    assert abs(page.evaluate(TOP_LINE) - place) <= 1
    study.press("1")
    (answer,) = study.answers()
    marked = [(text[each["start"] : each["end"]], each["label"]) for each in answer["names"]]
    expected = [("Café Roma", "place"), ("café\nRoma", "place")] * 40 + [("Roma", "city")]
    expected[40] = ("Café Roma", "city")
    assert marked == expected
