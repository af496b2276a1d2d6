from datetime import date

import pytest

from annotation.models import Item, Prediction, PredictionBatch, Sighting
from annotation.workflow.core import specs
from annotation.workflow.results import samples
from annotation.workflow.table import columns as table_columns
from annotation.workflow.table import rows as table_rows
from tests.support.outside import import_predictions
from tests.support.stored import count_as_large

pytestmark = pytest.mark.database


@pytest.fixture
def model(team):
    """i0 is disputed. i1, i2 and the test item t are positive. The model says negative."""
    rows = [{"id": f"i{n}", "text": f"Text {n}", "stars": str(10 - n)} for n in range(3)]
    team.upload(
        [*(row | {"split": "train"} for row in rows), {"id": "t", "text": "Held", "split": "test"}]
    )
    team.open_main(2)
    team.ann.label()
    team.bob.label(lambda uid: "negative" if uid == "i0" else "positive")
    said = {"i0": 0.9, "i1": 0.6, "i2": 0.7, "t": 0.1}
    guesses = [
        {"id": uid, "prediction": "negative", "confidence": sure} for uid, sure in said.items()
    ]
    import_predictions(team, guesses, name="Guesser")
    return f"predictions-{team.lead.rows('predictions/')[0]['id']}"


def ids(team, **query):
    return [row["id"] for row in team.lead.get("table/", **query)["rows"]]


def act(team, action, expect=None, **body):
    return team.lead.call(
        "post", "table/actions/", {"action": action, "items": {}} | body, expect=expect
    )


def test_columns_filters_and_order(team, model):
    columns = [
        "gold",
        "votes",
        "person:bob",
        "metadata:stars",
        f"prediction:{model}",
        f"confidence:{model}",
    ]
    rows = team.reviewer.get("table/", columns=columns)["rows"]
    gold, votes, *others = rows[0]["cells"].values()
    assert gold is None
    assert sorted(each["answer"] for each in votes["sentiment"]) == ["negative", "positive"]
    assert others == [{"sentiment": "negative"}, "10", {"sentiment": "negative"}, 0.9]
    assert list(rows[3]["cells"].values())[-2:] == [None, None]  # a test item

    assert ids(team, sort="metadata:stars") == ["i2", "i1", "i0", "t"]
    assert ids(team, sort=f"confidence:{model}") == ["i1", "i2", "i0", "t"]
    assert ids(team, sort="-gold") == ["i1", "i2", "t", "i0"]
    assert ids(team, sort="ids", ids=["i2", "i0"]) == ["i2", "i0"]
    for sort in ("text", "answers", "split", f"prediction:{model}"):
        assert len(ids(team, sort=sort)) == 4
    assert ids(team, model=model, differs=True) == ["i1", "i2"]
    assert ids(team, model=model, predicted="negative", max_confidence=0.65) == ["i1"]
    assert ids(team, annotator="bob", answer="negative") == ids(team, disputed=True) == ["i0"]
    assert (
        ids(team, annotator="ann", answer="negative")
        == ids(team, answered_to=date(2001, 1, 1))
        == []
    )
    assert team.lead.get("table/count/", label="positive", imported_from=date(2001, 1, 1)) == {
        "items": 3
    }

    team.lead.post(f"labels/{team.label_ids()['negative']}/merge/", into="positive")
    assert ids(team, model=model, differs=True) == []
    assert ids(team, model=model, predicted="positive") == ["i0", "i1", "i2"]


def test_the_page_says_what_is_wrong_with_an_address(team):
    team.add_items(1)
    browser = team.lead.browser()
    for query in (
        "pattern=(",
        "model=gone",
        "sort=votes",
        "page=x",
        "metadata=%00",
        "question=no",
        "columns=x",
    ):
        assert 'role="alert"' in browser.get(f"/projects/reviews/items/?{query}").text, query


def test_seeing_answers_is_recorded_and_seeing_their_number_is_not(team):
    team.add_items(1)
    team.open_main(2)
    team.ann.label()
    team.reviewer.get("table/")
    assert not Sighting.objects.exists()
    team.reviewer.get("table/", columns="person:ann")
    assert Sighting.objects.get().annotator == team.reviewer.actor


def test_gold_is_set_as_rulings_that_keep_earlier_ones_and_can_be_withdrawn(team, model):
    team.reviewer.post("adjudications/", item="i0", answers={"sentiment": "negative"})
    ruling = {"items": {"words": "text"}, "answers": {"sentiment": "neutral"}, "note": "Bland"}
    plan = act(team, "rule", dry_run=True, **ruling)
    assert (plan["items"], plan["passed_over"], plan["job"]) == (2, 1, None)
    team.lead.call("post", "table/actions/", {"action": "rule", "expect": 3, **ruling}, expect=409)
    assert team.job(act(team, "rule", **ruling))["result"] == {"items": 2, "passed_over": 0}
    assert team.gold() == {"i0": "negative", "i1": "neutral", "i2": "neutral", "t": "positive"}
    assert act(team, "rule", overrule=True, **ruling)["items"] == 3
    assert act(team, "withdraw")["items"] == 3
    assert team.disputes() == ["i0"]


def test_a_filter_is_excluded_and_brought_back(team):
    team.add_items(3)
    assert act(team, "exclude", items={"pattern": "[01]"})["items"] == 2
    assert ids(team, status="excluded") == ["i0", "i1"]
    act(team, "exclude", 400, items={"ids": []})
    assert act(team, "restore")["items"] == 2
    act(team, "restore", 400)


def test_hand_picked_items_before_any_main_round_make_gold_and_no_figures(team):
    team.add_items(6)
    people = [team.ann.name, team.bob.name]
    act(team, "round", items={"ids": ["i0", "i1"]}, people=people, overlap=2)
    assert team.cy.take() == []
    assert sorted(team.ann.label()) == sorted(team.bob.label()) == ["i0", "i1"]
    assert team.gold() == {"i0": "positive", "i1": "positive"}
    assert team.lead.get("agreement/")["judgments"] == 0
    assert samples.find(team.project, specs.questions(team.project)[0]).items == {}
    team.lead.patch("rounds/1/", state="closed")
    team.lead.post("rounds/", 409, kind="main", overlap=2)  # it still needs a pilot or a reason
    team.open_main(2)
    assert sorted(team.ann.label()) == ["i2", "i3", "i4", "i5"]


def test_a_view_is_shared_and_never_overwritten(team):
    view = team.lead.post("views/", name="Late", query="?sort=id&words=late&split=&page=3")
    assert view["query"] == "words=late&sort=id"
    assert team.lead.post("views/", name="Late", query=view["query"]) == view
    team.reviewer.post("views/", 409, name="Late", query="")
    team.reviewer.post("views/", 400, name="Odd", query="colour=red")
    team.reviewer.delete(f"views/{view['id']}/", 403)
    assert team.reviewer.rows("views/") == [view]


def test_more_like_this_puts_the_closest_first(team):
    texts = {"a": "The parcel came late", "b": "Lovely soup", "c": "My parcel came very late"}
    team.upload([{"id": uid, "text": text} for uid, text in texts.items()])
    found = team.reviewer.get("similar/a/")
    assert (found["items"][0]["id"], found["compared"], found["complete"]) == ("c", 2, True)


def test_more_like_this_waits_for_a_job_in_a_large_project_and_follows_an_import(team, monkeypatch):
    team.upload([{"id": "a", "text": "The parcel came late"}, {"id": "b", "text": "The soup"}])
    count_as_large(monkeypatch)
    browser, address = team.lead.browser(), f"/projects/reviews/similar/{Item.objects.first().pk}/"
    assert "data-awaited" in browser.get(address).text
    assert "ids=a&ids=b&" in browser.get(address).url
    team.upload([{"id": "c", "text": "My parcel came very late"}])
    assert "data-awaited" in browser.get(address).text
    assert "ids=a&ids=c&ids=b&" in browser.get(address).url


@pytest.mark.parametrize("sign", ["", "-"])
def test_pages_by_confidence_are_the_same_from_the_index_as_from_a_full_sort(
    team, monkeypatch, sign
):
    """With ties, test items, predictions without a confidence, and some that were made again."""
    splits = ("train", "validation", "test")
    team.upload([{"id": n, "text": f"Text {n}", "split": splits[n % 3]} for n in range(18)])
    guesses = [{"id": n, "prediction": "negative", "confidence": n % 4 / 4} for n in range(16)]
    import_predictions(team, guesses, name="Guesser")
    model = PredictionBatch.objects.get().model
    later = PredictionBatch.objects.create(model=model)
    for uid, sure in (("0", 0.6), ("3", None), ("4", 0.9), ("7", 0.1)):
        again = Prediction.objects.get(item__uid=uid)
        again.pk, again.batch, again.confidence = None, later, sure
        again.save()
    monkeypatch.setattr(table_rows, "PER_PAGE", 3)

    def pages(first_keys, **only):
        monkeypatch.setattr(table_columns, "FIRST_KEYS", first_keys)
        sort = f"{sign}confidence:{model.key}"
        return [ids(team, sort=sort, page=page, **only) for page in (1, 2, 3, 4)]

    assert pages(0)[0] == (["4", "15", "0"] if sign else ["12", "7", "1"])
    for only in ({}, {"split": "train"}, {"pattern": r"1\d?$"}):
        assert pages(7, **only) == pages(100, **only) == pages(0, **only)
