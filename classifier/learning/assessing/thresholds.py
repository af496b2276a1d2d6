"""Precision and recall at each threshold on a model's confidence."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from annotation.stats.estimate import Estimate
from annotation.stats.proportions import wilson

STEPS = 100  # thresholds are whole percent


@dataclass(frozen=True)
class Point:
    threshold: float
    taken: int
    precision: Estimate
    recall: Estimate


@dataclass(frozen=True)
class Curve:
    """Counts at the thresholds 0%, 1% and so on to 99%."""

    wanted: int  # items that should be found
    taken: list[int]
    hits: list[int]

    def at(self, threshold: float) -> Point:
        step = min(round(threshold * STEPS), STEPS - 1)
        taken, hits = self.taken[step], self.hits[step]
        return Point(
            step / STEPS,
            taken,
            wilson(hits, taken) if taken else Estimate.undefined("no item reaches the threshold"),
            wilson(hits, self.wanted) if self.wanted else Estimate.undefined("no item has it"),
        )

    @property
    def points(self) -> list[Point]:
        return [self.at(step / STEPS) for step in range(STEPS)]

    @property
    def best(self) -> float:
        """The threshold with the highest F1; of several, the middle one."""
        f1 = 2 * np.array(self.hits) / np.maximum(np.array(self.taken) + self.wanted, 1)
        tied = np.flatnonzero(f1 == f1.max())
        return float(tied[len(tied) // 2] / STEPS)


def curve(chances: ArrayLike, truth: ArrayLike, wanted: int | None = None) -> Curve:
    """`wanted` is the number of true items, unless given."""
    steps = (np.asarray(chances, float) * STEPS + 1e-9).astype(int).clip(0, STEPS - 1)
    true = np.asarray(truth, bool)
    taken, hits = (
        np.bincount(some, minlength=STEPS)[::-1].cumsum()[::-1].tolist()
        for some in (steps, steps[true])
    )
    return Curve(int(true.sum()) if wanted is None else wanted, taken, hits)
