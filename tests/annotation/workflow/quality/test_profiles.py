import pytest

from tests.support.quality import page, steer
from tests.support.team import Team


def truth(uid):
    return "positive" if int(uid[1:]) % 2 else "negative"


def test_someone_who_turns_to_one_label_shows_bias_drift_and_haste(team):
    team.add_items(40)
    team.open_main(3)
    for person in (team.ann, team.bob):
        for held in person.take(40):
            person.answer(held, truth(held["item"]["id"]), seconds=8)
    for n, held in enumerate(team.cy.take(40)):
        label = truth(held["item"]["id"]) if n < 20 else "neutral"
        team.cy.answer(held, label, seconds=1 if n else 900)

    path = f"annotators/{team.cy.actor.pk}/"
    found = team.reviewer.get(path)
    summary = found["summary"]
    assert (summary["agreement"]["value"], summary["stands_out"]) == (0.5, True)
    assert (summary["median_seconds"], found["others_median_seconds"]) == (1, 8)
    neutral = next(row for row in found["bias"] if row["label"] == "neutral")
    assert (neutral["own"], neutral["others"], neutral["stands_out"]) == (0.5, 0, True)
    assert (found["drift"]["state"], found["drift"]["rising"]) == ("down", ["neutral"])
    shown = page(team.lead, path)
    assert all(words in shown for words in ("unusually quick", "“neutral” more", "others fell"))
    assert "cy disagrees with the others clearly more" in page(team.lead, "quality/")

    steer(team, team.cy, set_aside=True)
    rows = team.lead.rows("annotators/")
    assert [row["agreement"]["value"] for row in rows] == [1, 1, 0.5]


def test_undefined_figures_say_why(team):
    team.add_items(1)
    team.open_main()
    team.ann.label()
    idle = team.bob.actor.pk
    ann, bob = team.lead.rows("annotators/")
    assert ann["accuracy"] == {
        "value": None,
        "reason": "they have answered no hidden check",
        "n": 0,
    }
    assert "nobody else answered" in ann["kappa"]["reason"]
    assert (bob["answers"], bob["median_seconds"], bob["kappa"]["value"]) == (0, None, None)
    assert "share no item with anyone" in page(team.lead, f"annotators/{ann['person']['id']}/")
    assert "No answers yet" in page(team.lead, f"annotators/{idle}/")


@pytest.mark.parametrize(
    ("question", "answers", "lean"),
    [
        ({"kind": "scale", "min": 1, "max": 5}, [4, 2], True),
        ({"kind": "multi", "labels": ["a", "b"]}, [["a"], ["a", "b"]], False),
        ({"kind": "spans", "labels": ["a"]}, [[{"start": 0, "end": 4, "label": "a"}], []], False),
    ],
)
def test_other_kinds_get_figures_too(site, question, answers, lean):
    team = Team([{"name": "q", **question}])
    team.add_items(6)
    team.open_main(2)
    team.ann.label({"q": answers[0]})
    team.bob.label({"q": answers[1]})
    path = f"annotators/{team.ann.actor.pk}/"
    found = team.lead.get(path)
    assert found["drift"]["earlier"]["n"] == found["drift"]["later"]["n"] == 3
    assert bool(found["lean"] and found["lean"]["value"] > 0) is lean
    assert "On 6 shared items" in page(team.lead, path)


def test_figures_are_for_reviewers_and_leads_of_that_project(team):
    own = f"annotators/{team.ann.actor.pk}/"
    for path in ("quality/", "annotators/", own):
        team.ann.get(path, 403)
        team.outsider.get(path, 404)
    for path in ("quality/", "quality/references/", own):
        page(team.ann, path, 403)
    team.lead.post("/projects/", slug="other", name="Other")
    team.lead.get(f"/projects/other/{own}", 404)
    assert list(team.lead.get("annotators/", 400, question="nope")) == ["question"]


def test_tie_breaks_are_compared_and_the_pages_say_that_the_report_differs(team):
    team.add_items(1)
    team.open_main(2, max_overlap=3)
    for person, label in ((team.ann, "negative"), (team.bob, "positive"), (team.cy, "positive")):
        person.label(label)
    assert [row["agreement"]["value"] for row in team.lead.rows("annotators/")] == [0, 0.5, 0.5]
    for path in ("quality/", f"annotators/{team.cy.actor.pk}/"):
        assert "The Agreement report leaves those out" in page(team.lead, path)
