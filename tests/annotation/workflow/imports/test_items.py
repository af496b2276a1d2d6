from collections import Counter, defaultdict
from random import Random

import pytest

from annotation.models import Item, Job
from annotation.workflow.imports.items import staging

TEXTS = ["NA", "007", " two\r\nlines ", '=1+1, "quoted"', "🙂 שלום"]


class Killed(BaseException):
    """Like a kill, this runs no clean-up."""


@pytest.fixture
def small_batches(monkeypatch):
    """Five batches of three rows, and then larger ones."""
    monkeypatch.setattr(staging, "BATCH", 3)


def row(uid, text=None, **more):
    return {"id": uid, "text": text or f"About {uid}.", **more}


def splits(team):
    return {item["id"]: item["split"] for item in team.export("items")}


def test_pasted_lines_get_ids_from_their_text_so_a_repeat_adds_nothing(team):
    first, second = (team.job(team.lead.post("imports/", lines="a\n\nb\n")) for _ in range(2))
    assert [(job["result"]["added"], job["result"]["known"]) for job in (first, second)] == [
        (2, 0),
        (0, 2),
    ]


@pytest.mark.parametrize("extension", ["jsonl", "csv", "xlsx", "parquet"])
def test_an_export_imported_again_is_the_same_data(team, extension):
    extras = {"group": "g", "context": {"title": "T"}, "source": "web"}
    team.upload([row(f"0{n}", text, **extras) for n, text in enumerate(TEXTS)])
    before, file = team.export("items"), team.lead.download(f"exports/items.{extension}")
    assert [item["text"] for item in before] == TEXTS
    team.lead.slug = team.lead.post("/projects/", name="Copy")["slug"]
    team.upload(file, f"items.{extension}")
    assert team.export("items") == before


def test_a_bad_row_stops_everything_until_the_lead_skips_it(team, small_batches):
    job = team.upload([*map(row, "abcd"), row("a", "Another text.")])
    assert job["state"] == "failed"
    assert "Line 5: The id “a” already belongs to another text." in job["error"]
    assert Item.objects.count() == 0
    (source,) = team.lead.rows("imports/")
    result = team.job(team.lead.post(f"imports/{source['id']}/retry/", skip_bad_rows=True))[
        "result"
    ]
    assert (result["added"], result["bad_rows"]) == (4, 1)


@pytest.mark.parametrize(
    "options", [{"encoding": "nonesuch"}, {"mapping": {"text": "nonesuch"}}, {"format": "parquet"}]
)
def test_a_wrong_option_fails_with_its_cause(team, options):
    assert team.upload("text\nHi\n", "a.csv", **options)["error"].startswith("Nothing was imported")


def test_a_killed_import_shows_nothing_and_its_second_run_adds_each_item_once(
    team, broker, monkeypatch, small_batches
):
    def die_in_the_second_batch(*arguments, real=staging.NewRows.insert):
        if Item.objects.exists():
            raise Killed
        real(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(staging.NewRows, "insert", die_in_the_second_batch)
        with broker.held():
            job = team.upload([*map(row, "abcde")])
        with pytest.raises(Killed):
            broker.deliver()
    assert (Item.objects.count(), team.export("items"), team.lead.rows("items/")) == (3, [], [])
    Job.objects.update(state="queued")
    broker.send_task("import_file", [job["id"]])
    assert (team.job(job)["result"]["added"], list(splits(team))) == (5, list("abcde"))


@pytest.mark.parametrize(("drop", "kept"), [(False, ["a", "b"]), (True, ["a"])])
def test_a_repeated_text_is_reported_and_kept_unless_dropped(team, drop, kept):
    job = team.upload([row("a", "Good food"), row("b", "good  FOOD")], drop_duplicates=drop)
    assert (job["result"]["duplicate_ids"], list(splits(team))) == (["b"], kept)


def test_splits_are_drawn_in_the_projects_shares(team):
    team.add_items(100, split=None)
    assert Counter(splits(team).values()) == {"train": 80, "validation": 10, "test": 10}


def test_a_late_duplicate_or_group_mate_joins_its_split_against_the_files_word(team):
    team.upload([row("a", "Same", group="g", split="test")])
    late = [row("b", "same", group="", split="train"), row("c", group="g", split="dev")]
    assert team.upload(late)["result"]["moved"] == 2
    assert splits(team) == dict.fromkeys("abc", "test")


def test_only_the_item_that_would_bridge_two_splits_is_kept_out(team):
    team.upload([row("a", "One", group="g", split="test"), row("b", group="h", split="dev")])
    job = team.upload([row("bridge", "One", group="h"), row("mate", group="h")])
    assert job["result"]["bridge_ids"] == ["bridge"]
    assert (splits(team)["bridge"], splits(team)["mate"]) == ("train", "validation")
    team.lead.post("rounds/", 409, kind="pilot", size=5)


@pytest.mark.parametrize("seed", range(3))
def test_tied_items_share_a_split_however_the_batches_fall(team, small_batches, seed):
    rng = Random(seed)
    for upload in range(2):
        rows = [
            row(
                f"{upload}-{n}",
                f"Text {rng.randrange(40)}",
                group=f"g{rng.randrange(40)}",
                split=rng.choice(["train", "dev", "test"]),
            )
            for n in range(40)
        ]
        before = splits(team)
        job = team.upload(rows)
        assert upload or job["result"]["bridges"] == 0
        assert before.items() <= splits(team).items()
    found = defaultdict(set)
    for item in Item.objects.filter(bridge=False):
        found[item.text].add(item.split)
        found[item.group].add(item.split)
    assert {len(some) for some in found.values()} == {1}


def test_items_can_be_searched_and_filtered(team):
    team.upload([row("a/1", "100% good", split="train"), row("b", "100 bad", split="test")])
    team.open_main()
    team.ann.label({"a/1": "positive", "b": "negative"}.get)
    filters = [{"search": "0% G"}, {"split": "train"}, {"label": team.label_ids()["positive"]}]
    for query in filters:
        assert [item["id"] for item in team.lead.rows("items/", **query)] == ["a/1"]
    assert team.lead.rows("items/", status="unlabeled") == []
    assert team.lead.get("items/a/1/")["gold"] == {"sentiment": "positive"}


def test_a_file_whose_ids_clash_can_be_imported_without_them(team):
    team.upload("id,text\n1,First.\n", "a.csv")
    assert team.upload("id,text\n1,Other.\n", "b.csv")["result"]["id_clashes"] == 1
    source = team.lead.rows("imports/")[0]["id"]
    job = team.job(team.lead.post(f"imports/{source}/retry/", mapping={"id": ""}))
    assert job["result"]["added"] == 1
    assert team.export("items")[1]["metadata"] == {"id": "1"}
