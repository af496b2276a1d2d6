def test_versions_are_numbered_and_the_same_text_is_the_same_version(team):
    texts = ["Be very fair here.", "Be very fair here.", "Be very kind here."]
    assert [team.lead.post("guidelines/", text=text)["version"] for text in texts] == [1, 1, 2]
    changes = [(row["kind"], row["text"]) for row in team.ann.rows("guidelines/2/diff/1/")]
    assert changes[1:3] == [("removed", "fair"), ("added", "kind")]
    assert list(team.lead.post("guidelines/", 400, text=" ")) == ["text"]


def test_the_first_draft_lists_the_labels(team):
    assert "<strong>neutral</strong>" in team.lead.get("guidelines/draft/")["html"]


def test_a_quoted_item_is_not_served_even_if_it_arrives_later(team):
    team.add_items(2)
    team.open_main()
    team.ann.take(2)
    team.lead.post("guidelines/", text="> Text number 0.\n\nAlso “text number 2.” is positive.")
    team.add_items(2)
    assert sorted(team.ann.label()) == ["i1", "i3"]


def test_an_example_comes_from_train_and_becomes_gold(team):
    team.add_items(1)
    team.add_items(1, "test")
    answers = {"sentiment": "neutral"}
    team.lead.post("guidelines/examples/", 409, item="i1", answers=answers)
    draft = team.lead.post("guidelines/examples/", item="i0", answers=answers, why="No opinion.")
    assert draft["text"].endswith("> Text number 0.\n\n**neutral**. No opinion.\n")
    assert team.gold() == {"i0": "neutral"}
    team.open_main()
    assert list(team.ann.label()) == ["i1"]
