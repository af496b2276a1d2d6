"""A language model in a pilot, and as a Model like any other."""

import json

import pytest

from annotation.models import Look, Prediction, Project
from classifier.models.llm import ServiceModel
from tests.support import releases
from tests.support.chat_service import answering, completion
from tests.support.outside import import_gold, import_predictions, undo_last_import
from tests.support.stored import count_as_large

SCORES = "predictions/{}/scores/"


def with_gold(team, split, count):
    rows = [{"id": f"{split}{n}", "text": f"{split} {n}", "split": split} for n in range(count)]
    import_gold(team, [row | {"label": "positive"} for row in rows])


def test_one_request_tries_the_guidelines_on_a_pilot_and_changes_neither_alpha_nor_gold(llm, team):
    team.add_items(4)
    team.lead.post("guidelines/", text="Be fair.")
    team.open_pilot(4)
    team.ann.label(lambda uid: "negative" if uid in ("i0", "i1") else "positive")
    team.bob.label(lambda uid: "negative" if uid == "i0" else "positive")
    alpha = team.lead.get("agreement/", round=1)
    assert llm.service.address in team.lead.browser().get("/projects/reviews/pilots/").text
    assert llm.service.address not in team.reviewer.browser().get("/projects/reviews/pilots/").text

    def trial():
        plan = team.lead.get("language-models/trial/")
        consent = {name: plan[name] for name in ("address", "budget")}
        llm.id = team.lead.post("language-models/trial/", **consent)["prompt"]
        return team.lead.get(f"{llm.path}differences/", pilot=1)

    found = trial()
    assert found["sentence"].startswith("The model agrees with people on 2 of 3 items: 67% (95%")
    assert found["left_out"] == {"on which people have no majority": 1}
    assert [(x["item"]["id"], x["reason"]) for x in found["differences"]] == [
        ("i0", "It says so."),
        ("i1", "It says so."),
    ]
    assert found["differences"][0]["people"] == [{"answer": "negative", "names": ["ann", "bob"]}]
    assert all(x in llm.page("differences/") for x in ("It says so.", "Use as example", "Revise"))
    assert team.lead.get("agreement/", round=1) == alpha
    team.decide(1, "go")
    assert (team.disputes(), team.gold()["i0"]) == (["i1"], "negative")

    team.lead.post("guidelines/examples/", item="i0", answers={"sentiment": "negative"})
    team.lead.post("guidelines/", text=team.lead.get("guidelines/draft/")["text"])
    assert trial()["left_out"]["shown to the model with the right answer"] == 1
    assert [each["guidelines"] for each in team.lead.rows("language-models/")] == [2, 1]


def test_abstaining_on_hard_items_wins_no_comparison(llm, team):
    with_gold(team, "validation", 10)
    with_gold(team, "test", 2)
    llm.prompt(name="Bold")
    llm.service.first(answering(sentiment="negative"))
    llm.run("validation")
    shy = llm.prompt(name="Shy", instructions="Be careful.")
    llm.service.first(*[completion("I wonder.")] * 4)
    llm.run("validation")

    rows = team.lead.rows("language-models/comparison/")
    figures = [(x["name"], x["right"]["value"], x["on_answered"]["value"]) for x in rows]
    assert figures == [("Bold", 0.9, 0.9), ("Shy", 0.6, 1)]
    assert rows[1]["against_best"].startswith("60% against 90% on 10 items is no evidence")
    scores = team.lead.get(SCORES.format(llm.id), split="validation")
    assert scores["sentence"].startswith("“Shy” is right on 60% of 10 items")
    assert (scores["abstained"], next(iter(scores["scores"]["measures"]))) == (4, "right_of_asked")
    assert team.lead.get(f"{llm.path}differences/")["agreement"]["value"] == 0.6
    table = team.lead.get("model/sentiment/workbench/")["models"]
    assert [each["accuracy"]["value"] for each in table] == [0.9, 0.6]

    llm.service.first(completion("I wonder."))
    llm.run("test")
    job = team.job(team.lead.post("model/sentiment/workbench/test-scores/", model=shy["model"]))
    assert job["result"]["accuracy"]["value"] == 0.5
    for path in ("language-models/", f"predictions/{llm.id}/", "model/workbench/"):
        assert "Shy" in team.lead.browser().get(f"/projects/reviews/{path}", follow=True).text


def test_test_items_are_sent_only_on_a_look_that_is_counted(llm, team):
    for split in ("train", "validation", "test"):
        with_gold(team, split, 1)
    llm.run("labeled")
    assert (sorted(llm.service.texts), Look.objects.count()) == (["train 0", "validation 0"], 0)
    assert "counted as a look" in llm.page("?items=all")
    llm.run("all")
    team.add_items(1, "test")
    llm.run("all")
    team.lead.delete(llm.path)
    assert (Look.objects.get().origin, Prediction.objects.count()) == ("language", 0)


def test_it_suggests_without_its_reasons_and_the_card_names_it_as_a_model(llm, team):
    team.add_items(1)
    llm.prompt(name="Helper")
    llm.run()
    team.lead.put(f"predictions/{llm.id}/suggestions/", on=True)
    team.add_items(1)
    llm.run()
    assert "makes suggestions" in team.lead.delete(llm.path, 409)["detail"]
    Project.objects.update(control_share=0)
    team.open_main()
    held = team.ann.label()
    assert all("positive" in str(each) for each in held.values())
    assert "It says so." not in str(held)
    card = releases.files(releases.make(team))["README.md"].decode()
    assert "had a model's suggestion on screen, from language model “Helper”" in card


@pytest.mark.parametrize("sure", [0.9, None])
def test_it_labels_the_rest_under_the_promise_if_it_has_confidences(llm, team, sure):
    llm.admin.patch(llm.service_path, concurrency=16)
    with_gold(team, "validation", 45)
    team.upload([{"id": uid, "text": uid, "split": "train"} for uid in ("sure", "unsure")])
    llm.service.reply = lambda x: answering(
        sentiment="positive", sure=sure and (0.3 if x.text == "unsure" else sure)
    )
    key = llm.prompt()["model"]
    llm.run()
    if not sure:
        assert "gives no log probabilities" in llm.page("labels/")
        team.lead.post("model/sentiment/labels/", 409, model=key, precision=0.8)
        return
    assert "Label at 80%" in llm.page("labels/")
    team.lead.post("model/sentiment/labels/", model=key, precision=0.8)
    team.add_items(1)
    llm.run()
    assert json.loads(team.lead.download("model/sentiment/labels.jsonl"))["id"] == "sure"
    assert "Language model “small, prompt 1” labeled every item" in llm.page("labels/")


def test_paid_answers_are_not_lost_to_an_undo_and_their_name_is_not_taken_by_a_file(llm, team):
    team.add_items(1)
    llm.prompt(name="Mine")
    llm.run()
    assert "Delete that model first" in undo_last_import(team, 409)["detail"]
    team.lead.delete("questions/sentiment/", 409)
    job = import_predictions(team, [{"id": "i0", "prediction": "neutral"}], name="Mine")
    assert "is a language model here" in job["error"]


def test_a_large_project_is_never_asked_to_consent_to_an_old_count_or_price(llm, team, monkeypatch):
    team.add_items(2)
    llm.prompt()
    count_as_large(monkeypatch)
    assert "being counted" in llm.page("?items=all")
    assert "Send 2 texts" in llm.page("?items=all")
    ServiceModel.objects.update(input_price=0, output_price=0)
    assert "Nothing. It takes" in llm.page("?items=all")
    team.upload([{"id": "late", "text": "One more."}])
    assert "Send 2 texts" not in llm.page("?items=all")
    assert "Send 3 texts" in llm.page("?items=all")
