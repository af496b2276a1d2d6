"""Answers counted per item, which is all that most coefficients need."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annotation.stats.agreement.distances import Distance
from annotation.stats.cells import Cells, renumber, share, sum_by
from annotation.stats.judgments import Floats, Ints, Judgments

NO_SHARED_ITEMS = "there are no shared items, with answers from two annotators"
NO_VARIATION = "every answer is the same, so agreement cannot be told apart from chance"


@dataclass(frozen=True, eq=False)
class Sampling:
    """How the rows of a table were sampled. A row stands for `times` identical items."""

    times: Floats
    cluster: Ints | None  # what n counts, if that is the text and not the item
    together: Ints | None  # what was sampled as a whole, as `Judgments.together` gives it

    @classmethod
    def of(cls, judgments: Judgments, items: Ints, times: Floats) -> "Sampling":
        cluster = None if judgments.cluster is None else judgments.cluster[items]
        return cls(times, cluster, judgments.together(items))

    def __getitem__(self, rows: Ints) -> "Sampling":
        return Sampling(
            self.times[rows],
            None if self.cluster is None else self.cluster[rows],
            None if self.together is None else self.together[rows],
        )

    @property
    def n(self) -> int:
        if self.cluster is None:
            return int(self.times.sum())
        return int(np.count_nonzero(sum_by(self.cluster, self.times)))

    def per_sampled(self, values: Floats) -> Floats:
        """A value of each item, added up over the items that were sampled together."""
        values = self.times * values
        if self.together is None:
            return values
        alone = self.together < 0
        joined = sum_by(renumber(self.together[~alone])[1], values[~alone])
        return np.concatenate([values[alone], joined])


@dataclass(frozen=True, eq=False)
class Tally:
    """One row per item, or per set of identical items."""

    cells: Cells
    stratum: Ints
    sampling: Sampling

    @classmethod
    def of(cls, judgments: Judgments) -> "Tally":
        """Rows are the answered items, in the order of their numbers."""
        items, row = renumber(judgments.item)
        return cls(
            cells=Cells.of(row, judgments.category)[0],
            stratum=np.zeros_like(items) if judgments.stratum is None else judgments.stratum[items],
            sampling=Sampling.of(judgments, items, judgments.times_of(items)),
        )

    @cached_property
    def size(self) -> Floats:
        """How many answers each item has."""
        return self.cells.total()

    def disagreement(self, distance: Distance) -> Floats:
        """Per item, the mean distance between two of its answers."""
        return share(self.cells.total(distance.sums(self.cells)), self.size * (self.size - 1))

    def pool(self, weight: Floats | float) -> tuple[Cells, Ints]:
        """Each category's share of its stratum, and where each of our cells lies among those.

        `weight` is what each item counts for; it is split evenly among the item's answers.
        """
        row = self.cells.group
        mass = self.cells.count * (self.sampling.times * weight / self.size)[row]
        pool, cell = Cells.of(self.stratum[row], self.cells.category, mass)
        return pool.counting(pool.count / pool.total()[pool.group]), cell

    def mean(self, per_cell: Floats) -> Floats:
        """Per item, the mean of a value over its answers."""
        return self.cells.total(per_cell) / self.size
