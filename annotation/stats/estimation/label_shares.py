"""Each label's share of a random sample of items, gathered one item at a time."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from annotation.stats.estimate import Estimate
from annotation.stats.estimation.groups import design_effect
from annotation.stats.estimation.proportions import wilson


class LabelShares:
    """Collects label counts. Its intervals allow for dependence within items and groups."""

    def __init__(self) -> None:
        self._groups, self._tries = array("q"), array("I")  # for each item
        # For each label: the positions of the items that have it, and how often they do.
        self._items: dict[str, array[int]] = defaultdict(lambda: array("I"))
        self._hits: dict[str, array[int]] = defaultdict(lambda: array("I"))

    def add(self, group: int, labels: Iterable[str], tries: int) -> None:
        """`tries` is the item's part in the denominator: 1, or its number of tokens or spans."""
        self.add_alike([group], labels, tries)

    def add_alike(self, groups: Sequence[int], labels: Iterable[str], tries: int) -> None:
        """Add an item for each of `groups`, all with the same labels."""
        if not tries:
            return
        first, items = len(self._groups), len(groups)
        for label, hits in Counter(labels).items():
            self._items[label].extend(range(first, first + items))
            self._hits[label].extend([hits] * items)
        self._groups.extend(groups)
        self._tries.extend([tries] * items)

    def estimates(self, labels: Iterable[str]) -> dict[str, Estimate]:
        _, group = np.unique(np.asarray(self._groups), return_inverse=True)
        tries = np.bincount(group, np.asarray(self._tries))
        found = {}
        for label in labels:
            where = group[np.asarray(self._items[label])]
            hits = np.bincount(where, np.asarray(self._hits[label]), minlength=len(tries))
            found[label] = wilson(int(hits.sum()), int(tries.sum()), design_effect(hits, tries))
        return found
