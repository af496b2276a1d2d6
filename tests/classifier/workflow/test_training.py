from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from annotation.models import Entry, Suggestion
from classifier.workflow import training
from tests.classifier.corpus import truth


def suggestions(team):
    names = {key: name for name, key in team.label_ids().items()}
    return {row.item.uid: names[row.value] for row in Suggestion.objects.all()}


def test_a_run_records_its_gold_settings_and_test_scores(corpus):
    corpus.add_gold(5)
    corpus.add_gold(2, labels=["positive"])
    corpus.add_gold(1, labels=["positive", "negative", "neutral"], split="test")
    run = corpus.switch(True)["run"]
    assert (run["number"], run["train_items"], run["test_items"]) == (1, 12, 3)
    assert run["label_counts"] == {"positive": 7, "negative": 5}
    assert run["recipe"]["word_ngrams"] == [1, 2]
    assert run["seed"] == corpus.team.project.jobs.get(lane="model").seed
    assert run["scores"]["accuracy"]["value"] == 2 / 3
    assert run["scores"]["baseline"]["value"] == 1 / 3


def test_held_out_items_reach_no_vocabulary_or_training_step(corpus, monkeypatch):
    corpus.add_gold(10)
    for split in ("test", "validation"):
        corpus.add_gold(3, split=split, text="{word} secret {n}")
    read, fitted = [], []
    fit_features, fit_head = TfidfVectorizer.fit_transform, LogisticRegression.fit

    def watch_features(self, texts, y=None):
        read.extend(texts)
        return fit_features(self, texts, y)

    def watch_head(self, features, labels):
        fitted.append(len(labels))
        return fit_head(self, features, labels)

    monkeypatch.setattr(TfidfVectorizer, "fit_transform", watch_features)
    monkeypatch.setattr(LogisticRegression, "fit", watch_head)
    assert corpus.switch(True)["run"]["test_items"] == 6
    assert len(set(read)) == max(fitted) == 20
    assert not [text for text in read if "secret" in text]


def test_waiting_train_items_get_suggestions_and_held_out_items_get_none(team, corpus):
    corpus.add_gold(5)
    waiting = corpus.add(5)
    held_out = corpus.add(2, split="test") + corpus.add(2, split="validation")
    team.open_main()
    corpus.switch(True)
    found = suggestions(team)
    assert [found[uid] for uid in waiting] == [truth(uid) for uid in waiting]
    assert not found.keys() & held_out
    shown = {a["item"]["id"]: a["suggestions"] for a in team.ann.take(100) if a["suggestions"]}
    assert shown
    assert all(each["sentiment"]["value"] == truth(uid) for uid, each in shown.items())


def test_the_most_uncertain_item_is_served_first(team, corpus):
    corpus.add_gold(5)
    corpus.add(10)
    (unclear,) = corpus.add(1, labels=["neutral"], text="a meal")
    team.open_main()
    corpus.switch(True)
    assert team.ann.take()[0]["item"]["id"] == unclear


def test_only_the_head_of_a_bounded_pool_is_ranked(team, corpus, monkeypatch):
    for name, size in {"POOL": 8, "HEAD": 3, "NEXT": 2}.items():
        monkeypatch.setattr(training, name, size)
    corpus.add_gold(5)
    corpus.add(10)
    team.open_main()
    corpus.switch(True)
    head = set(Entry.objects.exclude(priority=None).values_list("item__uid", flat=True))
    pool = list(Entry.objects.order_by("rank").values_list("item__uid", flat=True)[:8])
    assert len(head) == 3
    assert head <= set(pool)
    assert suggestions(team).keys() == head | set(pool[:2])


def test_a_retired_label_is_no_longer_suggested(team, corpus):
    corpus.add_gold(5, labels=["positive", "negative", "neutral"])
    corpus.add(2, labels=["neutral"])
    team.open_main()
    corpus.switch(True)
    assert "neutral" in suggestions(team).values()
    team.lead.patch(f"labels/{team.label_ids()['neutral']}/", retired=True)
    corpus.tick()
    assert set(suggestions(team).values()) == {"positive", "negative"}
    assert corpus.status()["run"]["left_out"] == 5


def test_merged_labels_are_learned_as_one(team, corpus):
    corpus.add_gold(4, labels=["positive", "negative", "neutral"])
    team.lead.post(f"labels/{team.label_ids()['neutral']}/merge/", into="negative")
    assert corpus.switch(True)["run"]["label_counts"] == {"positive": 4, "negative": 8}
