import numpy as np
import pytest
from sklearn.metrics import accuracy_score, f1_score

from classifier.learning import evaluation, selection


def score(gold, predicted, majority="a"):
    return evaluation.score(list(gold), list(predicted), majority, np.random.default_rng(0))


def test_scores_match_scikit_learn():
    rng = np.random.default_rng(1)
    gold, predicted = rng.choice(list("abc"), 200), rng.choice(list("abd"), 200)
    scores = score(gold, predicted)
    assert scores.accuracy.value == accuracy_score(gold, predicted)
    assert scores.macro_f1.value == pytest.approx(f1_score(gold, predicted, average="macro"))
    assert scores.macro_f1.low < scores.macro_f1.value < scores.macro_f1.high
    assert scores.accuracy.n == scores.macro_f1.n == 200


def test_the_baseline_gives_the_commonest_training_label_not_the_commonest_test_label():
    assert score("abbb", "abbb", majority="a").baseline.value == 0.25


def test_a_perfect_score_on_two_items_claims_no_certainty():
    scores = score("ab", "ab")
    assert scores.accuracy.low == pytest.approx(0.342, abs=0.001)
    assert (scores.macro_f1.value, scores.macro_f1.low) == (1, None)


def test_scores_without_test_gold_are_undefined_and_say_why():
    for estimate in vars(score("", "")).values():
        assert (estimate.value, estimate.reason) == (None, evaluation.NO_TEST_GOLD)


def test_the_margin_looks_at_the_two_likeliest_labels():
    probabilities = np.array([[0.5, 0, 0.5], [0.3, 0.4, 0.3], [0, 1, 0]])
    assert selection.margin(probabilities) == pytest.approx([1, 0.9, 0])
