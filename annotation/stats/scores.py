"""How well predictions match gold: accuracy, precision, recall, F1 and mean error.

An answer is a set of marks, each a label at a place. One label is one mark with no place; a tag
has its token as its place, and a span its extent. A predicted mark is a hit if the gold has it.
Intervals resample whole items, since the marks of one text are not independent.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from annotation.stats.estimate import Estimate
from annotation.stats.proportions import wilson

Marks = AbstractSet[tuple[Hashable, str]]
Floats = NDArray[np.float64]
# One item's counts, as (label, column, count). Items with the same pattern are resampled together.
Pattern = frozenset[tuple[tuple[str, int], int]]

RESAMPLES = 1000
FEWEST_RESAMPLED = 10  # items; resamples of fewer differ too little, and give narrow intervals
RARE = 5  # a label with fewer marks than this hardly varies between resamples
HITS, IN_GOLD, PREDICTED = range(3)
NOTHING = "no item has both gold and a prediction"
NO_MARKS = "neither the gold nor the predictions use a label"
TOO_ALIKE = "the items are too few or too alike for an interval"


@dataclass(frozen=True)
class LabelScores:
    label: str
    in_gold: int
    predicted: int
    precision: Estimate
    recall: Estimate
    f1: Estimate


@dataclass(frozen=True)
class Averages:
    precision: Estimate
    recall: Estimate
    f1: Estimate


@dataclass(frozen=True)
class Scores:
    """`micro` pools all marks. `macro` is the mean over the labels that either side uses.

    In that mean, as in scikit-learn, the precision of a label that is never predicted counts as 0.
    """

    accuracy: Estimate  # the share of items whose whole answer is right
    micro: Averages
    macro: Averages
    labels: list[LabelScores]  # the commonest in the gold first


def one_label(label: str) -> Marks:
    return {(None, label)}


def score(pairs: Iterable[tuple[Marks, Marks]], rng: np.random.Generator) -> Scores:
    """`pairs` has each item's gold and then its prediction."""
    patterns: Counter[Pattern] = Counter()
    right = 0
    for gold, predicted in pairs:
        right += gold == predicted
        sides = enumerate((gold & predicted, gold, predicted))
        counts = Counter((label, column) for column, marks in sides for _, label in marks)
        patterns[frozenset(counts.items())] += 1
    n = patterns.total()
    names = sorted({label for pattern in patterns for (label, _), _ in pattern})
    accuracy = wilson(right, n) if n else Estimate.undefined(NOTHING)
    if not names:
        none = Averages(*[Estimate.undefined(NO_MARKS if n else NOTHING, n)] * 3)
        return Scores(accuracy, none, none, [])

    matrix = _matrix(list(patterns), names)
    # By resample, column and label. The first row is the sample itself.
    sums = _resampled(matrix, np.array(list(patterns.values())), rng).reshape(-1, 3, len(names))
    repeated = matrix.max(axis=0).toarray().reshape(3, -1).max(axis=0) > 1
    labels = [_of_label(name, sums[:, :, k], repeated[k], n) for k, name in enumerate(names)]
    # A rare label that a resample lacks keeps its score, or that mean would be of other labels.
    lacking = sums[:, IN_GOLD] + sums[:, PREDICTED] == 0
    by_label = [np.nan_to_num(np.where(lacking, r[0], r)) for r in _ratios(sums)]
    hits, in_gold, predicted = sums[0]
    for k in np.flatnonzero(np.maximum(in_gold, predicted) < RARE):
        for ratios, tries in zip(by_label, (predicted[k], in_gold[k]), strict=False):
            ratios[1:, k] = _plausible_shares(hits[k], tries, RESAMPLES, rng) if tries else 0
        by_label[2][1:, k] = plausible_f1(hits[k], in_gold[k] + predicted[k], RESAMPLES, rng)
    macro = (ratios.mean(axis=1) for ratios in by_label)
    return Scores(
        accuracy,
        _averages(_ratios(sums.sum(axis=2)), n),
        _averages(macro, n),
        sorted(labels, key=lambda each: -each.in_gold),
    )


def plausible_f1(hits: float, marks: float, size: int, rng: np.random.Generator) -> Floats:
    """Draws of a rare label's F1, given its marks in the gold and the predictions together.

    F1 is 2J / (1 + J), where J is the share of hits among hits and errors.
    """
    shares = _plausible_shares(hits, marks - hits, size, rng)
    return 2 * shares / (1 + shares)


def _plausible_shares(hits: float, tries: float, size: int, rng: np.random.Generator) -> Floats:
    """From Jeffreys' posterior. Resampling one hit in one try would always give 1."""
    return rng.beta(hits + 0.5, tries - hits + 0.5, size)


def mean_error(pairs: Iterable[tuple[float, float]], rng: np.random.Generator) -> Estimate:
    """The mean of |gold - prediction|."""
    errors = Counter(abs(gold - predicted) for gold, predicted in pairs)
    if not (n := errors.total()):
        return Estimate.undefined(NOTHING)
    column = csr_array(np.array(list(errors), dtype=float)[:, None])
    return _percentile(_resampled(column, np.array(list(errors.values())), rng)[:, 0] / n, n)


def _matrix(patterns: Sequence[Pattern], names: Sequence[str]) -> csr_array:
    number = {name: k for k, name in enumerate(names)}
    rows, columns, counts = zip(
        *(
            (row, column * len(names) + number[label], count)
            for row, pattern in enumerate(patterns)
            for (label, column), count in pattern
        ),
        strict=True,
    )
    return csr_array((counts, (rows, columns)), shape=(len(patterns), 3 * len(names)), dtype=float)


def _resampled(matrix: csr_array, counts: NDArray[np.int64], rng: np.random.Generator) -> Floats:
    """Column sums with each row taken `counts` times, and then in each resample of those items."""
    n, columns = counts.sum(), matrix.T.tocsr()
    draws = (rng.multinomial(n, counts / n) for _ in range(RESAMPLES))
    return np.array([columns @ counts, *(columns @ drawn for drawn in draws)])


def _ratio(above: Floats, below: Floats) -> Floats:
    return np.divide(above, below, out=np.full(above.shape, np.nan), where=below > 0)


def _ratios(sums: Floats) -> tuple[Floats, Floats, Floats]:
    """Precision, recall, and F1 = 2 * hits / (marks in the gold + marks predicted)."""
    hits, in_gold, predicted = sums[:, HITS], sums[:, IN_GOLD], sums[:, PREDICTED]
    return _ratio(hits, predicted), _ratio(hits, in_gold), _ratio(2 * hits, in_gold + predicted)


def _averages(ratios: Iterable[Floats], n: int) -> Averages:
    reasons = ("it is never predicted", "the gold never has it", NO_MARKS)
    return Averages(*(_percentile(each, n, why) for each, why in zip(ratios, reasons, strict=True)))


def _of_label(name: str, sums: Floats, repeated: bool, n: int) -> LabelScores:
    hits, in_gold, predicted = map(int, sums[0])
    found = _averages(_ratios(sums), n)
    precision, recall = found.precision, found.recall
    if not repeated:  # then marks are independent, and Wilson's interval holds even at 0 and 1
        precision = wilson(hits, predicted) if predicted else precision
        recall = wilson(hits, in_gold) if in_gold else recall
    return LabelScores(name, in_gold, predicted, precision, recall, found.f1)


def _percentile(values: Floats, n: int, why_undefined: str = NOTHING) -> Estimate:
    value, draws = float(values[0]), values[1:][~np.isnan(values[1:])]
    if np.isnan(value):
        return Estimate.undefined(why_undefined, n)
    low, high = np.quantile(draws, [0.025, 0.975]).tolist()
    if n < FEWEST_RESAMPLED or np.isclose(low, high):
        return Estimate(value, n=n, reason=TOO_ALIKE)
    return Estimate(value, min(low, value), max(high, value), n)
