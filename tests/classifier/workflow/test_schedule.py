from annotation.models import Suggestion
from classifier.workflow import training


def test_nothing_is_trained_until_a_lead_turns_the_model_on(corpus):
    corpus.add_gold(5)
    assert corpus.tick() == 0
    assert corpus.status()["on"] is False


def test_a_model_says_what_it_waits_for_and_starts_when_that_comes(corpus):
    corpus.add_gold(3, labels=["positive"])
    assert "and has 3 so far" in corpus.switch(True)["waiting_for"]
    corpus.add_gold(7, labels=["positive"])
    assert corpus.tick() == 0
    assert "the same label" in corpus.status()["waiting_for"]
    corpus.add_gold(1, labels=["negative"])
    assert corpus.tick() == 1
    assert corpus.status()["run"]["train_items"] == 11


def test_much_new_gold_is_learned_soon_and_a_little_later(corpus):
    corpus.add_gold(5)
    corpus.switch(True)
    assert corpus.tick(after=1000) == 1
    corpus.add_gold(1)
    assert corpus.tick() == 2
    corpus.add_gold(1)
    assert corpus.tick() == 2
    assert corpus.tick(after=30) == 2
    corpus.add_gold(4)
    assert corpus.tick() == 3
    assert corpus.status()["run"]["train_items"] == 22


def test_no_job_is_added_while_one_waits(corpus, broker):
    corpus.add_gold(5)
    with broker.held():
        corpus.switch(True)
        corpus.team.lead.post("adjudications/", item="positive-0", answers={"sentiment": "neutral"})
        corpus.team.lead.post("model/sentiment/runs/")
        assert corpus.tick(after=1000) == 1


def test_a_failed_job_is_not_tried_again_until_gold_changes(corpus, monkeypatch):
    def fail(*arguments):
        raise MemoryError("no room")

    corpus.add_gold(5)
    with monkeypatch.context() as patch:
        patch.setattr(training, "study", fail)
        assert "no room" in corpus.switch(True)["job"]["error"]
        assert corpus.tick(after=1000) == 1
    corpus.add_gold(1)
    assert corpus.tick() == 2
    assert corpus.status()["job"]["state"] == "done"


def test_a_new_round_gets_suggestions_from_the_run_on_record(team, corpus):
    corpus.add_gold(5)
    corpus.switch(True)
    team.open_main()
    corpus.tick(after=1000)
    assert Suggestion.objects.count() == 10
    assert [run["number"] for run in team.lead.rows("model/sentiment/runs/")] == [1]


def test_suggestions_go_when_too_little_gold_is_left(team, corpus):
    corpus.add_gold(5)
    team.open_main()
    corpus.switch(True)
    team.lead.patch(f"labels/{team.label_ids()['negative']}/", retired=True)
    assert corpus.tick() == 1
    assert not Suggestion.objects.exists()
