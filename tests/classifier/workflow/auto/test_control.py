import subprocess
import sys

import pytest

from annotation.models import Entry, Round, Suggestion
from classifier.models import Run
from classifier.workflow.auto import control
from classifier.workflow.trained import fitting
from tests.classifier.corpus import truth
from tests.support.server import environment

pytestmark = pytest.mark.usefixtures("unassessed", "whole_pool")


def helping():
    """Whether there are suggestions, and whether there are priorities."""
    return Suggestion.objects.exists(), Entry.objects.exclude(priority=None).exists()


def ready(team, corpus):
    corpus.add_gold(3)
    corpus.add(3)
    team.open_main()


def test_turning_off_removes_suggestions_and_priorities_and_keeps_the_rest(team, corpus):
    ready(team, corpus)
    assert corpus.switch(True, strategy="entropy")["suggestions"] == 12
    assert helping() == (True, True)
    status = corpus.switch(False)
    assert (status["on"], status["suggestions"], status["run"]["number"]) == (False, 0, 1)
    assert (status["strategy"], helping()) == ("entropy", (False, False))


def test_suggestions_and_ordering_are_turned_on_apart(team, corpus):
    ready(team, corpus)
    corpus.switch(True, order=False)
    assert helping() == (True, False)
    corpus.switch(True, order=True, suggest=False)
    assert helping() == (False, True)
    corpus.switch(True, suggest=True, strategy="random")
    assert helping() == (True, False)
    assert Run.objects.count() == 1


def test_a_job_under_way_leaves_nothing_once_the_model_is_off(team, corpus, monkeypatch):
    fit = fitting.fit

    def turn_off_meanwhile(*arguments):
        control.change(team.lead.actor, "sentiment", control.Changes(on=False))
        return fit(*arguments)

    monkeypatch.setattr(fitting, "fit", turn_off_meanwhile)
    ready(team, corpus)
    assert corpus.switch(True)["run"]["number"] == 1
    assert helping() == (False, False)


def test_retraining_is_refused_while_off_and_else_learns_new_gold_at_once(team, corpus):
    assert "Turn it on" in str(team.lead.post("model/sentiment/runs/", expect=409))
    assert "wait in a main round" in corpus.switch(True)["waiting_for"]
    corpus.add_gold(1)
    job = team.job(team.lead.post("model/sentiment/runs/", expect=202))
    assert job["result"] == {"runs": {"sentiment": 2}}
    assert [run["train_items"] for run in team.lead.rows("model/sentiment/runs/")] == [2, 0]


def test_a_pinned_run_suggests_in_place_of_retraining(team, corpus):
    ready(team, corpus)
    corpus.switch(True)
    control.pin(team.lead.actor, "sentiment", Run.objects.get())
    for uid in corpus.add(5, labels=["positive"]):
        team.lead.post("adjudications/", item=uid, answers={"sentiment": "neutral"})
    corpus.tick(after=1000)
    assert (corpus.status()["pinned"], Run.objects.count()) == (1, 1)
    assert all(label == truth(uid) for uid, label in corpus.suggestions().items())
    control.pin(team.lead.actor, "sentiment", None)
    assert set(Suggestion.objects.values_list("source", flat=True)) == {"run 2"}


def test_reviewers_read_and_only_leads_change(team):
    assert [each["question"] for each in team.reviewer.rows("model/")] == ["sentiment"]
    team.reviewer.put("model/sentiment/", expect=403, on=True)
    team.reviewer.post("model/sentiment/runs/", expect=403)
    team.reviewer.post("model/sentiment/embeddings/", expect=403)
    team.ann.get("model/", expect=403)
    team.outsider.get("model/", expect=404)


def test_bad_input_is_named_and_changes_nothing(team):
    def refusal(**body):
        return team.lead.put("model/sentiment/", expect=400, **body)

    assert "sentiment" in str(team.lead.get("model/mood/", expect=404))
    assert "at least one of: on" in str(refusal())
    assert "strategy" in refusal(on=True, strategy="luck")
    assert "Choose the label" in str(refusal(on=True, strategy="rare_label")["wanted"])
    assert "neutral" in str(refusal(on=True, strategy="rare_label", wanted="angry")["wanted"])
    assert team.lead.get("model/sentiment/")["on"] is False


def test_the_web_process_loads_no_torch(tmp_path):
    code = (
        "import sys, goldsmith.wsgi, goldsmith.urls;"
        "print(sorted({'torch', 'transformers', 'onnxruntime', 'sklearn'} & set(sys.modules)))"
    )
    env = environment(tmp_path, DJANGO_SETTINGS_MODULE="goldsmith.settings")
    done = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
    assert done.stdout == "[]\n", done.stderr


def test_deleting_the_last_question_with_a_model_ends_its_order(team, corpus):
    team.lead.post("questions/", name="topic", kind="choice", labels=["food", "staff"])
    corpus.add(2)
    team.open_main()
    team.lead.put("model/topic/", on=True)
    assert helping()[1]
    team.lead.delete("questions/topic/")
    corpus.tick()
    assert helping() == (False, False)
    assert not Round.objects.filter(prioritised=True).exists()
