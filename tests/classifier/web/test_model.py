import subprocess
import sys

import pytest

from classifier.models import Run
from classifier.web import curve, wording

PAGE = "/projects/reviews/model/"


def page(person):
    return person.browser().get(PAGE).content.decode()


def test_the_page_leads_from_off_through_waiting_to_scores(team, corpus):
    assert "Turn the model on" in page(team.lead)
    corpus.switch(True)
    assert "needs gold on 10 items of the train split, and has none so far" in page(team.lead)
    corpus.add_gold(20)
    corpus.tick()
    assert "cannot be scored, as no item in the test split has gold yet" in page(team.lead)
    corpus.add_gold(2, split="test")
    corpus.tick(after=1000)
    assert "is right on 100% of 4 test items (95% interval 51% to 100%)" in page(team.lead)
    assert 'id="learning-curve"' in page(team.lead)


def test_a_reviewer_has_no_switch_and_an_annotator_no_page(team):
    assert "A lead can turn it on" in page(team.reviewer)
    assert 'data-api="PUT' not in page(team.reviewer)
    assert team.ann.browser().get(PAGE).status_code == 403


def estimate(value, margin=0.05):
    return {"value": value, "low": value - margin, "high": value + margin, "n": 100}


@pytest.mark.parametrize(
    ("accuracy", "words"), [(0.5, "no better"), (0.55, "looks better"), (0.7, "clearly better")]
)
def test_the_sentence_claims_only_what_the_intervals_support(accuracy, words):
    run = Run(train_items=50, scores={"accuracy": estimate(accuracy), "baseline": estimate(0.5)})
    assert words in wording.summary(run)


def test_each_doubling_of_gold_is_one_step_along_the_curve():
    points = [{"labels": n, "accuracy": estimate(n / 80)} for n in (10, 20, 40)]
    laid = curve.lay_out(Run(curve=points, scores={"baseline": estimate(0.5)}))
    first, second, third = laid.points
    assert second.x - first.x == third.x - second.x
    assert first.y > second.y > third.y == laid.baseline.y


def test_the_web_process_does_not_load_scikit_learn():
    script = (
        "import sys, goldsmith.wsgi, goldsmith.urls;"
        "print('classifier.web.model' in sys.modules, 'sklearn' in sys.modules)"
    )
    found = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert found.stdout.split() == ["True", "False"], found.stderr
