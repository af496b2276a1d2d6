import io
import json
import zipfile

import pytest

from annotation.formats import release


@pytest.fixture
def released(team):
    """`i0` and `i3` have gold, `i1` is disputed and `i2` excluded."""
    team.add_items(3)
    team.add_items(1, "test")
    team.lead.post("guidelines/", text="Be fair.")
    team.lead.post("releases/", 409, version="1.0.0")
    team.open_main(2)
    team.ann.label()
    team.bob.label(lambda uid: "negative" if uid == "i1" else "positive")
    team.lead.patch("items/i2/", excluded=True)
    assert team.job(team.lead.post("releases/", version="1.0.0"))["state"] == "done"
    return team.lead.download("releases/1.0.0/download/")


def rows(archive, name):
    return [json.loads(line) for line in zipfile.ZipFile(io.BytesIO(archive)).open(name)]


def test_a_release_holds_gold_by_split_and_answers_under_pseudonyms(team, released, tmp_path):
    train, test = rows(released, "data/train.jsonl"), rows(released, "data/test.jsonl")
    assert train == [{"id": "i0", "text": "Text number 0.", "sentiment": "positive"}]
    assert train + test == team.export("gold")
    people = [row["annotator"] for row in rows(released, release.ANNOTATIONS)]
    assert people == [team.ann.actor.pseudonym] * 3 + [team.bob.actor.pseudonym] * 3
    (tmp_path / "release.zip").write_bytes(released)
    assert release.verify(tmp_path / "release.zip")["left_out"] == {"disputed": 1, "excluded": 1}


def test_a_release_never_changes(team, released):
    team.lead.patch(f"labels/{team.label_ids()['positive']}/", name="good")
    team.lead.post("releases/", 409, version="1.0.0")
    team.lead.post("releases/", 400, version="../1")
    assert team.lead.download("releases/1.0.0/download/") == released


def test_an_export_has_a_row_per_answer_whatever_the_client_accepts(team, released):
    named = [row["annotator"] for row in team.export("annotations") if row["item"] == "i1"]
    assert named == ["ann", "bob"]
    path = team.lead.url("exports/gold.csv")
    reply = team.lead.client.get(path, headers={"Accept": "text/csv"})
    assert reply.getvalue().decode("utf-8-sig").splitlines()[1] == "i0,Text number 0.,positive"
    team.lead.get("exports/gold.pdf", 404)
