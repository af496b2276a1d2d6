"""Whether one model is better than another, judged on the items that both have answered."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import sqrt
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import betainc

from annotation.stats.estimate import Estimate
from annotation.stats.proportions import wilson
from annotation.stats.scores import RARE, plausible_f1
from annotation.stats.wording import count

Key = TypeVar("Key", bound=Hashable)
RESAMPLES, AT_ONCE = 2000, 200
LEVEL, POWER = 0.05, 0.8
NOTHING_SHARED = "no item has gold and a prediction from both"
TOO_ALIKE = "the items are too few or too alike for an interval"


@dataclass(frozen=True)
class Comparison(Generic[Key]):
    """Differences are the first minus the second, with paired bootstrap intervals."""

    names: tuple[str, str]
    first: Estimate  # accuracy
    second: Estimate
    difference: Estimate
    macro_f1_difference: Estimate
    only_first: list[Key]  # the items that only the first gets right
    only_second: list[Key]
    both_wrong: list[Key]  # and in different ways
    left_out: int  # items with gold that either has not predicted
    p_value: float | None  # McNemar's exact test
    adjusted_p_value: float | None  # by Holm's method, among `comparisons`
    comparisons: int = 1

    @property
    def n(self) -> int:
        return self.difference.n

    @property
    def significant(self) -> bool:
        return self.adjusted_p_value is not None and self.adjusted_p_value < LEVEL

    @cached_property
    def needed(self) -> int | None:
        """Items to show a difference of this size, if there is one and it has not been shown."""
        if self.significant:
            return None
        return items_needed(len(self.only_first), len(self.only_second), self.n, self.comparisons)

    @property
    def sentence(self) -> str:
        if self.first.value is None or self.second.value is None or self.adjusted_p_value is None:
            return f"They cannot be compared, as {NOTHING_SHARED}."
        a, b = _percentages(self.first.value, self.second.value)
        items, p = count(self.n, "item"), _p(self.adjusted_p_value)
        if self.comparisons > 1:
            p += f", corrected for {self.comparisons} comparisons"
        if self.significant:
            better = self.names[self.second.value > self.first.value]
            return f"{a} against {b} on {items} is evidence that {better} is better ({p})."
        if self.needed is None:
            return f"Both get {a} of {items} right, which is no evidence of a difference."
        return (
            f"{a} against {b} on {items} is no evidence of a difference ({p}); "
            f"about {self.needed:,} items would be needed to show one of this size."
        )

    def as_json(self) -> dict[str, Any]:
        """With counts in place of the lists of items."""
        estimates = ("first", "second", "difference", "macro_f1_difference")
        plain = ("n", "left_out", "p_value", "adjusted_p_value", "comparisons", "significant")
        lists = ("only_first", "only_second", "both_wrong")
        return {
            **{name: getattr(self, name).as_json() for name in estimates},
            **{name: getattr(self, name) for name in (*plain, "needed", "sentence")},
            **{name: len(getattr(self, name)) for name in lists},
        }


def compare(
    gold: Mapping[Key, str],
    first: Mapping[Key, str],
    second: Mapping[Key, str],
    rng: np.random.Generator,
    names: tuple[str, str] = ("the first", "the second"),
) -> Comparison[Key]:
    """Each mapping gives the label of an item, under any key."""
    shared = [key for key in gold if key in first and key in second]
    differing = [key for key in shared if first[key] != second[key]]
    only_first = [key for key in differing if first[key] == gold[key]]
    only_second = [key for key in differing if second[key] == gold[key]]
    both_wrong = [key for key in differing if gold[key] not in (first[key], second[key])]
    if shared:
        a, b = (wilson(sum(m[k] == gold[k] for k in shared), len(shared)) for m in (first, second))
        accuracy, f1 = _bootstrap(Counter((gold[k], first[k], second[k]) for k in shared), rng)
    else:
        a = b = accuracy = f1 = Estimate.undefined(NOTHING_SHARED)
    p = mcnemar(len(only_first), len(only_second)) if shared else None
    left_out = len(gold) - len(shared)
    return Comparison(
        names, a, b, accuracy, f1, only_first, only_second, both_wrong, left_out, p, p
    )


def corrected(comparisons: Sequence[Comparison[Key]]) -> list[Comparison[Key]]:
    p_values = [each.p_value for each in comparisons if each.p_value is not None]
    adjusted = iter(holm(p_values))
    return [
        each
        if each.p_value is None
        else replace(each, adjusted_p_value=next(adjusted), comparisons=len(p_values))
        for each in comparisons
    ]


def mcnemar(only_first: int, only_second: int) -> float:
    """Two-sided and exact: if neither is better, each item that parts them is a coin's toss."""
    fewer, more = sorted((only_first, only_second))
    return min(1.0, 2 * float(betainc(more, fewer + 1, 0.5))) if more else 1.0


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm (1979): the k-th smallest of m is multiplied by m - k + 1, and the order is kept."""
    adjusted, floor = list(p_values), 0.0
    for rank, n in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[n] = floor = min(1.0, max(floor, (len(p_values) - rank) * p_values[n]))
    return adjusted


def items_needed(only_first: int, only_second: int, n: int, comparisons: int = 1) -> int | None:
    """For the exact test to succeed four times in five, if the shares seen are the true ones."""
    from scipy.stats import binom  # slow to load

    if only_first == only_second:
        return None
    share = (only_first + only_second) / n
    against = min(only_first, only_second) / (only_first + only_second)

    def suffices(items: int) -> bool:
        reach = 6 * sqrt(items * share) + 1
        low, high = max(1, items * share - reach), min(items, items * share + reach)
        # Each number of items that part the two, or a thousand that stand for their neighbours.
        parted = np.unique(np.linspace(low, high, 1000).round())
        chances = np.diff(binom.cdf([parted[0] - 1, *parted], items, share))
        most_against = binom.ppf(LEVEL / 2 / comparisons, parted, 0.5) - 1
        return bool(chances @ binom.cdf(most_against, parted, against) >= POWER)

    rounded = [digits * 10**power for power in range(12) for digits in range(10, 100)]
    sizes = [each for each in (*range(2, 10), *rounded) if each > n]
    return sizes[min(bisect_left(sizes, True, key=suffices), len(sizes) - 1)]


def _bootstrap(
    cells: Counter[tuple[str, str, str]], rng: np.random.Generator
) -> tuple[Estimate, Estimate]:
    """Drawing the kinds of item is the same as drawing items, at a cost free of their number."""
    names, coded = np.unique(np.array(list(cells), object).ravel(), return_inverse=True)
    gold, *models = coded.reshape(-1, 3).T
    counts, n, size = np.array(list(cells.values())), cells.total(), len(names)

    def by_label(labels: NDArray[np.intp], weights: NDArray[np.bool_] | bool = True) -> csr_array:
        cell = np.arange(len(labels))
        return csr_array((np.ones(len(cell)) * weights, (cell, labels)), (len(cell), size))

    sides = [(by_label(gold, gold == said), by_label(gold) + by_label(said)) for said in models]

    def f1(drawn: NDArray[np.int64]) -> list[NDArray[np.float64]]:
        """For each model, a row for each draw and a column for each label."""
        with np.errstate(invalid="ignore"):
            return [2 * (drawn @ hits) / (drawn @ uses) for hits, uses in sides]

    lead, whole = (models[0] == gold).astype(int) - (models[1] == gold), f1(counts[None])

    seen = [(counts @ hits, counts @ uses) for hits, uses in sides]
    unlike = (seen[0][0] != seen[1][0]) | (seen[0][1] != seen[1][1])
    rare = np.flatnonzero(unlike & (counts @ by_label(gold) < RARE))

    def differences(drawn: NDArray[np.int64]) -> NDArray[np.float64]:
        # As in `scores`: a label that a resample lacks keeps its score, and a rare one's is drawn.
        means = []
        for now, kept, (hits, uses) in zip(f1(drawn), whole, seen, strict=True):
            scores = np.where(np.isnan(now), kept, now)
            for k in rare[uses[rare] > 0] if len(drawn) > 1 else ():
                scores[:, k] = plausible_f1(hits[k], uses[k], len(drawn), rng)
            means.append(np.nanmean(scores, axis=1))
        return np.stack([drawn @ lead / n, means[0] - means[1]], axis=1)

    parts = (min(AT_ONCE, RESAMPLES - done) for done in range(0, RESAMPLES, AT_ONCE))
    draws = np.concatenate([differences(rng.multinomial(n, counts / n, each)) for each in parts])
    accuracy, macro_f1 = differences(counts[None])[0].tolist()
    return _interval(accuracy, draws[:, 0], n), _interval(macro_f1, draws[:, 1], n)


def _interval(value: float, draws: NDArray[np.float64], n: int) -> Estimate:
    low, high = np.quantile(draws, [LEVEL / 2, 1 - LEVEL / 2]).tolist()
    if low == high:
        return Estimate(value, n=n, reason=TOO_ALIKE)
    return Estimate(value, min(low, value), max(high, value), n)


def _percentages(a: float, b: float) -> tuple[str, str]:
    """With enough decimals that unequal shares look unequal, and a near miss is not 100%."""
    for digits in range(5):
        if len({f"{each:.{digits}%}" for each in (a, b, 0, 1)}) == len({a, b, 0, 1}):
            break
    return f"{a:.{digits}%}", f"{b:.{digits}%}"


def _p(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.{3 if value < 0.1 else 2}f}"
