from annotation.models import Entry, Suggestion
from classifier.workflow import control, training


def test_turning_off_removes_suggestions_and_priorities_and_keeps_runs(team, corpus):
    corpus.add_gold(5)
    team.open_main()
    assert corpus.switch(True)["suggestions"] == Entry.objects.filter(blind=False).count()
    assert Entry.objects.exclude(priority=None).count() == 10
    status = corpus.switch(False)
    assert (status["on"], status["suggestions"], status["run"]["number"]) == (False, 0, 1)
    assert not Suggestion.objects.exists()
    assert not Entry.objects.exclude(priority=None).exists()


def test_a_job_under_way_leaves_nothing_once_the_model_is_off(team, corpus, monkeypatch):
    study = training.study

    def turn_off_meanwhile(*arguments):
        control.turn_off(team.lead.actor, "sentiment")
        return study(*arguments)

    monkeypatch.setattr(training, "study", turn_off_meanwhile)
    corpus.add_gold(5)
    team.open_main()
    assert corpus.switch(True)["run"] is None
    assert team.project.jobs.get(lane="model").state == "cancelled"
    assert not Suggestion.objects.exists()


def test_retraining_is_refused_while_off_or_short_of_gold(team, corpus):
    assert "Turn it on" in str(team.lead.post("model/sentiment/runs/", expect=409))
    corpus.switch(True)
    assert "needs gold on 10" in str(team.lead.post("model/sentiment/runs/", expect=409))


def test_retraining_learns_new_gold_at_once(team, corpus):
    corpus.add_gold(5)
    corpus.switch(True)
    corpus.add_gold(1)
    job = team.job(team.lead.post("model/sentiment/runs/", expect=202))
    assert job["result"] == {"runs": {"sentiment": 2}}
    assert [run["train_items"] for run in team.lead.rows("model/sentiment/runs/")] == [12, 10]


def test_reviewers_read_and_only_leads_change(team):
    assert [each["question"] for each in team.reviewer.rows("model/")] == ["sentiment"]
    team.reviewer.put("model/sentiment/", expect=403, on=True)
    team.reviewer.post("model/sentiment/runs/", expect=403)
    team.ann.get("model/", expect=403)
    team.outsider.get("model/", expect=404)


def test_bad_input_is_named(team):
    assert "sentiment" in str(team.lead.get("model/mood/", expect=404))
    assert "on" in team.lead.put("model/sentiment/", expect=400)
