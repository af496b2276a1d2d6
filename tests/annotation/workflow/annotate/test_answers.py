import pytest

from annotation.models import Revision


@pytest.fixture
def held(team):
    team.add_items(1)
    team.lead.post("guidelines/", text="Be fair.")
    team.open_main()
    return team.ann.take()[0]


def test_a_changed_answer_sent_twice_is_one_annotation_and_gold_follows(team, held):
    team.ann.answer(held, "positive", seconds=2)
    team.ann.answer(held, "negative", seconds=1)
    team.ann.answer(held, "negative", seconds=1)
    (row,) = team.export("annotations")
    assert (row["answers"], row["revision"], row["seconds"]) == ({"sentiment": "negative"}, 2, 3)
    assert (row["annotator"], row["guideline_version"], row["picked"]) == ("ann", 1, "random")
    assert team.gold() == {"i0": "negative"}
    assert list(Revision.objects.get().answers.values()) == [team.label_ids()["positive"]]


def test_a_lower_revision_never_overwrites_a_higher(team, held):
    team.ann.answer(held, "positive", revision=1)
    team.ann.answer(held, "positive", revision=5)
    reply = team.ann.answer(held, "negative", revision=3)
    assert (reply["answers"], reply["revision"]) == ({"sentiment": "positive"}, 5)


@pytest.mark.parametrize(
    "answers", [{}, {"sentiment": None}, {"sentiment": "odd"}, {"sentiment": []}, {"x": "positive"}]
)
def test_an_empty_or_wrong_answer_is_not_counted_as_done(team, held, answers):
    assert list(team.ann.answer(held, answers, expect=400)) == ["answers"]
    assert team.ann.take() == [held]


def test_nobody_else_can_touch_an_assignment(team, held):
    for person in (team.bob, team.lead, team.outsider):
        person.answer(held, expect=404)
        person.post(f"/assignments/{held['id']}/skip/", 404)
        person.post(f"/assignments/{held['id']}/flags/", 404, comment="Hm")


def test_a_skip_can_become_an_answer_but_not_the_reverse(team, held):
    team.ann.skip(held)
    assert team.ann.answer(held)["surplus"] is False
    team.ann.skip(held)
    (row,) = team.ann.rows("my/history/")
    assert (row["state"], row["answers"]) == ("answered", {"sentiment": "positive"})


def test_a_closed_round_takes_a_repeat_but_no_change(team, held):
    team.ann.answer(held)
    team.lead.patch("rounds/1/", state="closed")
    team.ann.answer(held)
    team.ann.answer(held, "negative", expect=409)
    assert team.ann.rows("my/history/")[0]["changeable"] is False


def test_a_flag_reaches_the_inbox_and_the_reply_only_its_author(team, held):
    for _ in range(2):
        team.ann.post(f"/assignments/{held['id']}/flags/", comment="Irony?")
    (flag,) = team.reviewer.rows("flags/", state="open")
    assert (flag["annotator"], flag["comment"], flag["item"]["id"]) == ("ann", "Irony?", "i0")
    team.reviewer.post(f"flags/{flag['id']}/reply/", reply="Yes.")
    assert team.reviewer.rows("flags/", state="open") == []
    assert [row["reply"] for row in team.ann.rows("my/flags/")] == ["Yes."]
    assert team.bob.rows("my/flags/") == []
