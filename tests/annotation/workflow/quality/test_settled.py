import json

import pytest

from tests.support.quality import mark, page


@pytest.fixture
def held(team):
    """Ann's assignments on two disputed items, of which a reviewer has settled `i0`."""
    team.add_items(2)
    team.open_main(2)
    held = team.ann.label("positive")
    team.bob.label("negative")
    team.reviewer.post(
        "adjudications/", item="i0", answers={"sentiment": "neutral"}, note="A fact."
    )
    return held


def test_a_ruling_shows_only_on_request_and_without_other_people(team, held):
    assert team.ann.rows("my/settled/") == []
    before = page(team.ann, "settled/")
    assert "has settled 1 of your items" in before
    assert "A fact." not in before
    team.ann.post("my/settled/")
    (row,) = team.ann.rows("my/settled/")
    assert (row["answers"], row["gold"]) == ({"sentiment": "positive"}, {"sentiment": "neutral"})
    assert (row["same"], row["notes"]) == (False, ["A fact."])
    seen = json.dumps(row) + page(team.ann, "settled/")
    assert seen.count("A fact.") == 2
    assert [word for word in ("bob", "negative") if word in seen] == []
    assert team.cy.rows("my/settled/") == []


def test_looking_freezes_that_answer_and_no_other(team, held):
    team.ann.answer(held["i0"], "negative")
    team.ann.post("my/settled/")
    team.ann.answer(held["i0"], "neutral", expect=409)
    team.ann.answer(held["i0"], "negative")
    changeable = {row["item"]["id"]: row["changeable"] for row in team.ann.rows("my/history/")}
    assert changeable == {"i0": False, "i1": True}
    team.ann.answer(held["i1"], "negative")
    assert team.gold()["i1"] == "negative"


def test_a_later_answer_on_a_shown_item_stays_out_of_that_rounds_agreement(team, held):
    team.ann.post("my/settled/")
    team.lead.post("rounds/", kind="main", overlap=2, items={"ids": ["i0"]})
    team.bob.post("my/settled/")
    assert team.bob.rows("my/settled/") == []
    team.ann.label("neutral")
    team.bob.label("neutral")
    report = team.lead.get("agreement/", round=2)
    assert (report["judgments"], report["left_out"]) == (1, {"repeat": 1})


def test_reference_items_are_never_shown(team, held):
    mark(team, "check", ["i0"])
    team.ann.post("my/settled/")
    assert team.ann.rows("my/settled/") == []
    team.ann.answer(held["i0"], "negative")
