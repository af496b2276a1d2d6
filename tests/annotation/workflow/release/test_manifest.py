"""The card says what this project's people did not make."""

import json

from annotation.formats.release import layout
from goldsmith.commands import verify
from tests.support.outside import import_gold, import_predictions
from tests.support.releases import files, make, rows


def checks(team):
    return {row["name"]: row["sentence"] for row in team.lead.rows("release-checklist/")}


def test_gold_from_a_file_or_a_rule_is_declared_with_its_measured_accuracy(team):
    team.upload([{"id": f"s{n}", "text": f"Review {n}.", "stars": 5} for n in range(4)])
    cases = [{"answer": "positive", "low": 4, "high": 5}]
    team.lead.put("questions/sentiment/rule/", field="stars", cases=cases)
    rule = team.lead.rows("gold-sources/")[0]["id"]
    import_gold(team, [{"id": "g", "text": "Given.", "label": "neutral"}], "private-name.jsonl")
    team.lead.post("spot-checks/", source=rule, size=2)
    team.ann.label("positive", 1)
    team.ann.label("negative")
    assert "the 1 gold label from private-name.jsonl" in checks(team)["outside_gold"]
    assert "/outside-labels/" in team.lead.browser().get("/projects/reviews/releases/").text
    held = files(make(team))
    card = held["README.md"].decode()
    assert "**3 of the 5 gold labels came from a file or a rule**" in card
    assert "The rule agrees with people on 1 of 2 items" in card
    assert "1 label came from an imported file. Their accuracy was not measured." in card
    assert b"private-name" not in b" ".join(held.values())


def test_answers_given_with_an_outside_models_suggestion_are_declared(team):
    ids = team.add_items(30)
    guesses = [{"id": uid, "prediction": "positive"} for uid in ids]
    made = import_predictions(team, guesses, name="Big model")["result"]["set"]
    team.lead.put(f"predictions/{made}/suggestions/", question="sentiment", on=True)
    team.open_main()
    team.ann.label()
    held = files(make(team))
    assisted = sum(row["assisted"] for row in team.export("annotations"))
    assert json.loads(held["manifest.json"])["assisted"] == assisted > 0
    assert "suggestion on screen, from predictions “Big model”" in held["README.md"].decode()


def test_imported_judgments_without_texts_are_released_beside_the_splits(team, tmp_path):
    labels = ("positive", "negative")
    lines = [f"t{n},WORKER{who},{labels[n % 2]}\n" for n in range(4) for who in "XY"]
    upload = team.store("item,annotator,sentiment\n" + "".join(lines), "private-name.csv")["id"]
    assert team.job(team.lead.post(f"uploads/{upload}/judgments/"))["state"] == "done"
    assert checks(team)["without_text"].startswith("4 items came as labels with no text")
    assert checks(team)["duplicates"] == "No item repeats another."
    archive = make(team)
    assert rows(archive, "data/train.jsonl") == []
    assert [row["sentiment"] for row in rows(archive, layout.UNSETTLED)] == [*labels, *labels]
    assert "2 outside annotators gave 8 annotations" in files(archive)["README.md"].decode()
    everything = b" ".join(files(archive).values())
    assert [word for word in (b"WORKER", b"private-name") if word in everything] == []
    (tmp_path / "release.zip").write_bytes(archive)
    verify.command([str(tmp_path / "release.zip")], standalone_mode=False)
