import numpy as np
import pytest
from scipy.stats import binomtest

from classifier.learning.assessing import guarantee


def test_the_bound_is_the_exact_one_sided_one():
    expected = binomtest(95, 100, alternative="greater").proportion_ci(0.95).low
    assert guarantee.lower_bound(95, 100) == pytest.approx(expected)
    assert guarantee.lower_bound(0, 100) == 0


def test_59_right_answers_show_95_percent_and_58_do_not():
    assert guarantee.fewest(0.95) == 59
    steps = {n: guarantee.sequence([0.99] * n, [True] * n) for n in (58, 59)}
    assert guarantee.choose(steps[58], 0.95) is None
    assert guarantee.choose(steps[59], 0.95).taken == 59
    assert guarantee.needed(steps[58], 0.95) in (59, 60)


def test_a_lucky_threshold_is_not_picked():
    """A model that is right 88% of the time, however sure, must seldom pass for 90%."""
    rng, passed, luckiest = np.random.default_rng(0), 0, 0
    for _ in range(400):
        sure, right = np.sort(rng.uniform(0.6, 1, 200))[::-1], rng.random(200) < 0.88
        passed += guarantee.choose(guarantee.sequence(sure, right), 0.9) is not None
        luckiest += (guarantee.lower_bound(right.cumsum(), np.arange(1, 201)) >= 0.9).any()
    assert passed <= 0.05 * 400
    assert passed < luckiest


def test_a_calibrated_model_keeps_its_promise_and_still_labels_much():
    rng, kept, shares = np.random.default_rng(0), 0, []
    for _ in range(200):
        sure = rng.uniform(0.5, 1, 1000)
        step = guarantee.choose(guarantee.sequence(sure, rng.random(1000) < sure), 0.85)
        kept += (step.threshold + 1) / 2 >= 0.85
        shares.append(step.taken / 1000)
    assert kept >= 0.92 * 200
    assert np.mean(shares) > 0.45  # the most that is possible is 0.6


def test_equal_confidences_are_never_parted():
    steps = guarantee.sequence([0.9] * 50 + [0.6] * 50, [True] * 75 + [False] * 25)
    assert [(step.threshold, step.taken, step.right) for step in steps] == [
        (0.9, 50, 50),
        (0.6, 100, 75),
    ]


def test_more_validation_gold_is_asked_for_only_where_it_could_help():
    steps = guarantee.sequence([0.9] * 100, [True] * 93 + [False] * 7)
    needed = guarantee.needed(steps, 0.9)
    assert guarantee.lower_bound(0.93 * needed, needed) >= 0.9
    assert guarantee.lower_bound(0.93 * needed * 0.9, needed * 0.9) < 0.9
    assert guarantee.needed(steps, 0.95) is None
