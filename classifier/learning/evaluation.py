"""How well predictions match gold."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from annotation.stats.estimate import Estimate
from annotation.stats.proportions import wilson

NO_TEST_GOLD = "no item in the test split has gold yet"
RESAMPLES = 1000


@dataclass(frozen=True)
class Scores:
    accuracy: Estimate
    macro_f1: Estimate
    baseline: Estimate  # the accuracy of always giving the commonest label in training


def score(
    gold: Sequence[str], predicted: Sequence[str], majority: str, rng: np.random.Generator
) -> Scores:
    return Scores(
        accuracy(gold, predicted),
        macro_f1(gold, predicted, rng),
        accuracy(gold, [majority] * len(gold)),
    )


def accuracy(gold: Sequence[str], predicted: Sequence[str]) -> Estimate:
    if not gold:
        return Estimate.undefined(NO_TEST_GOLD)
    return wilson(sum(a == b for a, b in zip(gold, predicted, strict=True)), len(gold))


def macro_f1(gold: Sequence[str], predicted: Sequence[str], rng: np.random.Generator) -> Estimate:
    """The mean F1 of the labels that occur on either side, with a percentile bootstrap interval."""
    if not gold:
        return Estimate.undefined(NO_TEST_GOLD)
    number = {label: n for n, label in enumerate(sorted({*gold, *predicted}))}
    cells = Counter((number[a], number[b]) for a, b in zip(gold, predicted, strict=True))
    pairs, counts, n = np.array(list(cells)), np.array(list(cells.values())), len(gold)
    value = _mean_f1(pairs, counts)
    # Drawing the confusion matrix's cells is the same as drawing items, at a cost free of n.
    draws = [_mean_f1(pairs, drawn) for drawn in rng.multinomial(n, counts / n, RESAMPLES)]
    low, high = np.quantile(draws, [0.025, 0.975]).tolist()
    if low == high:
        return Estimate(value, n=n, reason="the test items are too few or alike for an interval")
    return Estimate(value, min(low, value), max(high, value), n)


def _mean_f1(pairs: NDArray[np.int64], counts: NDArray[np.int64]) -> float:
    """F1 = 2 * hits / (times in gold + times predicted)."""
    gold, predicted, size = pairs[:, 0], pairs[:, 1], pairs.max() + 1
    hits = np.bincount(gold, counts * (gold == predicted), size)
    uses = np.bincount(gold, counts, size) + np.bincount(predicted, counts, size)
    return float(np.mean(2 * hits[uses > 0] / uses[uses > 0]))
