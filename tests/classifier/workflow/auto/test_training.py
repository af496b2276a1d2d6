import pytest
from django.core.files.storage import default_storage
from django.db.models import Q

from annotation.models import Entry, Gold, Item, Job, Suggestion
from annotation.workflow.annotate import assistance
from classifier.learning.documents import Document
from classifier.learning.encoders.features import featurize
from classifier.models import Run, Shard
from classifier.workflow.auto import active_learning, embedding, pool
from classifier.workflow.evaluation import assessment
from classifier.workflow.trained import runs, schedule
from tests.classifier.corpus import Corpus, truth
from tests.support.team import SENTIMENT, Team

pytestmark = pytest.mark.usefixtures("unassessed", "whole_pool")


def head():
    entries = Entry.objects.exclude(priority=None).order_by("-priority")
    return list(entries.values_list("item__uid", flat=True))


def test_a_run_records_its_gold_settings_and_seed(team, corpus):
    corpus.add_gold(2)
    corpus.add_gold(1, labels=["positive"])
    corpus.add_gold(1, labels=["neutral"], split="test")
    run = corpus.switch(True)["run"]
    assert (run["number"], run["train_items"], run["test_items"]) == (1, 5, 1)
    assert run["label_counts"] == {"positive": 3, "negative": 2, "neutral": 0}
    assert (run["settings"]["strategy"], run["encoder"], run["stored"]) == ("margin", "none", True)
    assert run["seed"] == schedule.model_jobs(team.project).get().seed
    team.lead.post("adjudications/", item="neutral-5", answers={"sentiment": "positive"})
    seen = runs.gold_seen(Run.objects.get())
    assert seen["test"].keys == [Item.objects.get(uid="neutral-5").pk]
    assert seen["test"].values == [team.label_ids()["neutral"]]
    assert runs.digest(seen) == run["digest"]


def test_other_test_texts_and_labels_give_the_same_model(team, corpus, encoder, broker):
    def model():
        corpus.switch(False)
        Shard.objects.all().delete()
        Run.objects.update(assessed=False)
        with broker.held():
            corpus.switch(True)
        Job.objects.update(seed=1)
        broker.deliver()
        return Run.objects.latest("number").model_file.read()

    corpus.add_gold(4)
    corpus.add(120)
    corpus.add_gold(2, split="test")
    corpus.add_gold(2, split="validation")
    team.open_main()
    first, neutral = model(), team.label_ids()["neutral"]
    Item.objects.filter(split="test").update(text="wonderful dreadful secret meal")
    Gold.objects.filter(item__split="test").update(value=neutral)
    assert model() == first
    assert "wonderful dreadful secret meal" in encoder.read
    Gold.objects.filter(item__split="validation").update(value=neutral)
    assert model() != first
    assert Run.objects.count() == 3


def test_validation_gold_changes_confidences_and_no_answer(team, corpus):
    corpus.add_gold(3)
    corpus.add(2)
    team.open_main()
    corpus.switch(True)
    answers, sure = corpus.suggestions(), Suggestion.objects.earliest("confidence").confidence
    for uid in corpus.add(2, split="validation"):
        team.lead.post("adjudications/", item=uid, answers={"sentiment": "neutral"})
    corpus.tick(after=1000)
    assert corpus.suggestions() == answers
    assert Suggestion.objects.latest("confidence").confidence < sure


def test_waiting_train_items_get_suggestions_and_held_out_items_get_none(team, corpus, encoder):
    corpus.add_gold(3)
    waiting = corpus.add(5)
    held_out = corpus.add(2, split="test") + corpus.add(2, split="validation")
    team.open_main()
    corpus.switch(True)
    found = corpus.suggestions()
    assert [found[uid] for uid in waiting] == [truth(uid) for uid in waiting]
    assert not found.keys() & held_out
    assert sorted(head()) == sorted(waiting)


def test_the_labels_names_give_suggestions_before_any_gold(team, corpus):
    (plain,) = corpus.add(1, labels=["negative"], text="a negative review")
    corpus.add(1, text="zzz {n}")
    team.open_main()
    assert corpus.switch(True)["run"]["train_items"] == 0
    assert corpus.suggestions() == {plain: "negative"}


def test_each_strategy_puts_its_item_first_and_no_twin_beside_it(team, corpus):
    corpus.add_gold(3, labels=["positive", "negative", "neutral"])
    corpus.add(3)
    twins = corpus.add(2, labels=["positive"], text="a meal")
    (rare,) = corpus.add(1, labels=["neutral"])
    team.open_main()
    for strategy in ("margin", "entropy", "least_confident"):
        corpus.switch(True, strategy=strategy)
        assert head()[0] in twins
        assert len(set(head()) & set(twins)) == 1
    assert corpus.switch(True, strategy="rare_label", wanted="neutral")["wanted"] == "neutral"
    assert head()[0] == rare
    team.lead.patch(f"labels/{team.label_ids()['neutral']}/", retired=True)
    corpus.tick()
    status = corpus.status()
    assert (status["strategy"], status["run"]["left_out"]) == ("margin", 3)
    assert set(corpus.suggestions().values()) == {"positive", "negative"}


def test_a_large_pool_is_sampled_anew_in_each_job(team, corpus, monkeypatch):
    monkeypatch.setattr(embedding, "SHARD", 4)
    monkeypatch.setattr(pool, "POOL", 8)
    monkeypatch.setattr(pool, "MIN_ITEMS", 0)
    monkeypatch.setattr(assistance, "NEXT_FRESH", 2)
    corpus.add(40)
    team.open_main()
    assert 8 <= corpus.switch(True)["run"]["settings"]["pool_items"] <= 10
    heads = [set(head())]
    for _ in range(2):
        team.lead.post("model/sentiment/runs/")
        heads.append(set(head()))
    assert max(map(len, heads)) <= 10
    assert heads != [heads[0]] * 3


def test_started_items_have_suggestions_wherever_each_annotator_stands(team, corpus, monkeypatch):
    monkeypatch.setattr(assistance, "NEXT_STARTED", 2)
    monkeypatch.setattr(assistance, "NEXT_FRESH", 1)
    corpus.add_gold(2)
    corpus.add(4)
    team.open_main(overlap=3)
    order = list(team.ann.label(truth, count=10))
    team.bob.label(truth, count=6)
    corpus.switch(True, order=False)
    fresh = Entry.objects.filter(ticket=None).earliest("rank").item.uid
    assert corpus.suggestions().keys() == {*order[:2], *order[6:8], fresh}


def test_questions_take_turns_at_the_head(monkeypatch):
    monkeypatch.setattr(active_learning, "HEAD", 5)
    assert active_learning.shared([[1, 2, 3, 4, 5], [9, 1, 8], []]) == [1, 9, 2, 3, 8]


def test_a_follow_up_picks_only_items_on_which_it_is_likely_to_be_asked(team, corpus):
    follow_up = {"shown_if": {"question": "sentiment", "answers": ["negative"]}}
    team.lead.post("questions/", name="cause", labels=["food", "price"], **follow_up)
    corpus.add_gold(3)
    waiting = corpus.add(3)
    team.open_main()
    corpus.switch(True, order=False)
    team.lead.put("model/cause/", on=True)
    assert {uid for uid in head() if uid in waiting} == set(waiting[3:])


def test_every_kind_but_free_text_gets_suggestions(site):
    labels = ["good", "other"]
    team = Team(
        [
            SENTIMENT,
            {"name": "topics", "kind": "multi", "labels": labels},
            {"name": "stars", "kind": "scale", "settings": {"min": 1, "max": 5}},
            {"name": "tags", "kind": "tokens", "labels": labels},
            {"name": "marks", "kind": "spans", "labels": labels},
            {"name": "why", "kind": "text", "required": False},
        ]
    )
    corpus = Corpus(team)
    answers = {
        "sentiment": "positive",
        "topics": ["good"],
        "stars": 5,
        "tags": ["good", "other", "other"],
        "marks": [{"start": 0, "end": 9, "label": "good"}],
    }
    for uid in corpus.add(6, labels=["positive"]):
        team.lead.post("adjudications/", item=uid, answers=answers)
    (new,) = corpus.add(1, labels=["positive"])
    team.lead.patch("", control_share=0)
    team.open_main()
    for name in answers:
        team.lead.put(f"model/{name}/", on=True)
    team.lead.put("model/why/", 409, on=True)
    (first,) = team.ann.take()
    found = {name: each["value"] for name, each in first["suggestions"].items()}
    assert first["item"]["id"] == new
    assert [
        {key: span[key] for key in ("start", "end", "label")} for span in found["marks"]
    ] == answers["marks"]
    assert found | {"marks": None} == answers | {"marks": None}


def test_old_models_are_pruned_but_not_kept_ones_nor_their_gold(team, corpus, monkeypatch):
    monkeypatch.setattr(runs, "MAX_FILES", 1)
    (uid,) = corpus.add(1, labels=["positive"])
    corpus.switch(True)
    Run.objects.update(kept=True)
    names = []
    for label in ("positive", "negative"):
        team.lead.post("adjudications/", item=uid, answers={"sentiment": label})
        team.lead.post("model/sentiment/runs/")
        names.append(str(Run.objects.latest("number").model_file))
    assert [run["stored"] for run in team.lead.rows("model/sentiment/runs/")] == [True, False, True]
    assert list(map(default_storage.exists, names)) == [False, True]
    assert runs.gold_seen(Run.objects.get(number=2))["train"].values == [
        team.label_ids()["positive"]
    ]


def test_suggestions_are_in_before_a_run_is_assessed(team, corpus, monkeypatch):
    seen = []

    def assess(attempt, run, fitted):
        seen.append((run.number, len(fitted.gold), Suggestion.objects.count()))

    monkeypatch.setattr(assessment, "assess", assess)
    corpus.add_gold(2)
    team.open_main()
    corpus.switch(True)
    team.lead.post("model/sentiment/runs/")
    assert seen == [(1, 4, 4)]


def test_picks_are_compared_with_the_gold_and_the_items_under_way(team, corpus, monkeypatch):
    def pick(settings, question, model, space, pool, free, covered, rng):
        compared.append(sorted(row.counts["words"].indices.tolist() for row in covered.shards(1)))
        return []

    compared = []
    monkeypatch.setattr(active_learning, "pick", pick)
    corpus.add(4)
    team.open_main(overlap=2)
    started = list(team.ann.label(truth, count=1))
    corpus.add_gold(2)
    corpus.switch(True)
    team.lead.post("model/sentiment/runs/")  # the same run serves, and holds no gold in memory
    known = Item.objects.filter(Q(gold__isnull=False) | Q(uid__in=started))
    words = featurize([Document(item.text) for item in known.distinct()]).shards(1)
    assert compared[-2:] == [sorted(row.counts["words"].indices.tolist() for row in words)] * 2
