import json

import pytest

from annotation.formats import release
from annotation.formats.release import layout
from annotation.models import Annotation, Annotator, Item, Project, Release
from annotation.workflow.release.contents import released_items
from tests.support.releases import files, make, rows
from tests.support.team import SENTIMENT, Team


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


def test_a_release_holds_gold_by_split_and_answers_under_pseudonyms(team, released, tmp_path):
    train, test = rows(released, "data/train.jsonl"), rows(released, "data/test.jsonl")
    assert train == [{"id": "i0", "text": "Text number 0.", "sentiment": "positive"}]
    by_split = [row | {"split": "train"} for row in train] + [
        row | {"split": "test"} for row in test
    ]
    assert by_split == team.export("gold")
    people = [row["annotator"] for row in rows(released, release.ANNOTATIONS)]
    assert people == [team.ann.actor.pseudonym, team.bob.actor.pseudonym] * 3
    (tmp_path / "release.zip").write_bytes(released)
    assert release.verify(tmp_path / "release.zip")["left_out"] == {"disputed": 1, "excluded": 1}
    settled = {row["item"]: row for row in rows(released, layout.PROVENANCE)}
    assert (settled["i0"]["method"], settled["i0"]["agreeing"]) == ("unanimous", 2)
    assert (settled["i1"]["method"], settled["i1"]["split"]) == ("disputed", None)
    spread = [(mark["label"], mark["votes"]) for mark in settled["i1"]["spread"]]
    assert spread == [("negative", 1), ("positive", 1)]
    counts = team.lead.get("releases/1.0.0/")["manifest"]["questions"][0]["labels"][0]["counts"]
    assert counts == {"train": 1, "validation": 0, "test": 1}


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
    assert (
        reply.getvalue().decode("utf-8-sig").splitlines()[1] == "i0,Text number 0.,positive,train"
    )
    team.lead.get("exports/gold.pdf", 404)


def test_the_same_data_gives_the_same_bytes_in_batches_of_any_size(team, released, monkeypatch):
    Release.objects.all().delete()
    monkeypatch.setattr(released_items, "READ_BATCH", 1)
    monkeypatch.setattr("time.time", lambda: 2e9)
    assert make(team) == released


def test_alpha_with_answers_set_aside_covers_the_batches_before_the_first_of_them(
    team, released, monkeypatch
):
    Annotation.objects.filter(item__uid="i3", annotator=team.bob.actor).update(standing="set_aside")
    monkeypatch.setattr(released_items, "READ_BATCH", 1)
    (question,) = json.loads(files(make(team, "2"))[layout.MANIFEST])["questions"]
    assert (question["krippendorff_alpha"]["n"], question["with_set_aside"]["n"]) == (2, 3)


def test_another_projects_items_between_ours_stay_out(team):
    """Our keys then have a gap, and our columns are each found on a later item than the last."""
    other = {"id": "theirs", "text": "Not ours.", "split": "train"}
    team.upload([{"id": "a", "text": "One.", "split": "train", "context": {"title": "T"}}])
    team.lead.post("/projects/", slug="other", name="Other", questions=[SENTIMENT])
    team.upload([other])
    team.upload(
        [{"id": "b", "text": "Two.", "split": "train", "lemma": "two", "start": 0, "end": 3}]
    )
    team.open_main(1)
    team.ann.label()
    Item.objects.filter(uid="theirs").update(project=Project.objects.get(slug="other"))
    archive = make(team)
    found = [(x["id"], x["context"], x["lemma"]) for x in rows(archive, "data/train.jsonl")]
    assert found == [("a", {"title": "T"}, ""), ("b", {}, "two")]
    assert [row["item"] for row in rows(archive, release.ANNOTATIONS)] == ["a", "b"]


def test_items_with_many_answers_are_read_in_smaller_batches(team, released, monkeypatch):
    reader = released_items.ItemReader(team.project, metadata=False)
    assert list(map(len, reader.batches())) == [4]
    monkeypatch.setattr(released_items, "MAX_ANSWERS", 6)  # half of 4 items and 8 annotations
    assert list(map(len, reader.batches())) == [2, 2]


def test_details_are_checked_and_remembered_for_the_next_version(team, released):
    for wrong in ({"license": "gpl"}, {"license": "other"}, {"languages": ["English"]}):
        team.lead.post("releases/", 400, version="2", **wrong)
    team.lead.post("releases/", 400, version="2", metadata=["missing"])
    own = {"license": "other", "license_name": "Lab Terms 1", "license_text": "Ask first."}
    team.lead.patch("release-details/", authors="Doe, Jo\nLab\n", **own)
    make(team, "2", purpose="To test.")
    third = files(make(team, "3"))
    assert third["LICENSE"] == b"Lab Terms 1\n\nAsk first.\n"
    assert b"license_name: lab-terms-1" in third["README.md"]
    facts = json.loads(third["manifest.json"])
    assert (facts["authors"], facts["purpose"]) == (["Doe, Jo", "Lab"], "To test.")


def test_no_file_holds_a_name_an_address_or_metadata_that_was_not_chosen(site):
    team = Team([SENTIMENT, {"name": "why", "kind": "text"}])
    said = "Zelda (zelda@example.org) and A2X9K1"
    item = {"text": "Fine.", "split": "train", "by": said, "WorkerId": "7", "secret": "hush"}
    team.upload([item | {"id": "a", "group": "zelda"}], "from-zelda.jsonl")
    team.lead.post("guidelines/", text=f"Ask {said}.")
    zelda, worker = team.join("zelda"), team.join("worker")
    Annotator.objects.filter(user=worker.user).update(name="A2X9K1")
    team.open_pilot(1)
    for person in (zelda, worker):
        person.label({"sentiment": "positive", "why": said})
    team.lead.post("rounds/1/decision/", decision="go", reason=said)
    team.lead.post("releases/", 400, version="1", metadata=["WorkerId"])
    archive = make(team, notes=said, source=said, metadata=["by"])
    everything = b" ".join(files(archive).values()).lower()
    assert [w for w in (b"zelda", b"a2x9k1", b"example.org", b"hush") if w in everything] == []
    assert rows(archive, "data/train.jsonl")[0]["metadata"] == {"by": "████ (████) and ████"}
    assert "The pilot in round 1" in files(archive)["README.md"].decode()


def test_two_releases_are_compared_and_a_rename_is_no_change_of_gold(team, released):
    team.lead.patch(f"labels/{team.label_ids()['positive']}/", name="good")
    team.lead.post("adjudications/", item="i0", answers={"sentiment": "neutral"})
    team.lead.post("adjudications/", item="i1", answers={"sentiment": "negative"})
    team.lead.post("redactions/", item="i3", words="number 3")
    make(team, "2")
    found = team.lead.get("releases/2/since/1.0.0/")
    assert found["counts"] == {"added": 1, "removed": 0, "gold": 1, "text": 1}
    changes = [(c["change"], c["item"], c["before"], c["after"]) for c in found["changes"]]
    assert changes == [
        ("gold", "i0", "positive", "neutral"),
        ("added", "i1", None, None),
        ("text", "i3", None, None),
    ]
    good = found["questions"][0]["labels"][0]
    assert (good["former_name"], good["before"], good["after"]) == ("positive", 2, 1)
    assert {"name": "train", "before": 1, "after": 2} in found["figures"]
    assert team.lead.get("releases/1.0.0/since/2/")["counts"]["removed"] == 1
    lines = team.lead.download("releases/2/since/1.0.0/changes.jsonl").splitlines()
    assert list(map(json.loads, lines)) == found["changes"]
    page = team.lead.browser().get("/projects/reviews/releases/2/since/1.0.0/").text
    assert "adds 1 item, changes the gold of 1 item and redacts 1 item differently" in page
