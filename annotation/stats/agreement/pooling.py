"""Joins the judgments of separate batches of items, keeping a few numbers for each answer."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from annotation.stats.judgments import Ints, Judgments


class PooledJudgments:
    """Collects batches of judgments. No item may be in two batches, though a group may."""

    def __init__(self) -> None:
        self.columns: dict[str, list[Any]] = defaultdict(list)
        self.codes: dict[str, dict[Hashable, int]] = defaultdict(dict)
        self.items = self.clusters = 0
        self.sides: tuple[Hashable, Hashable] | None = None
        self.part = ""

    def add(self, batch: Judgments) -> None:
        if not len(batch):
            return
        self.sides, self.part = batch.sides, batch.part
        self.columns["item"].append(batch.item + self.items)
        self.items += len(batch.item_names)
        self._recode("annotator", batch.annotator, batch.annotator_names)
        self._recode("category", batch.category, batch.categories)
        if batch.stratum is not None:
            self._recode("stratum", batch.stratum, batch.stratum_names)
        alone = np.full(len(batch.item_names), -1)
        self._recode("group", alone if batch.group is None else batch.group, batch.group_names)
        if batch.times is not None:
            self.columns["times"].append(batch.times)
        if batch.cluster is not None:
            self.columns["cluster"].append(batch.cluster + self.clusters)
            self.clusters += int(batch.cluster.max()) + 1

    def _recode(self, column: str, values: Ints, names: Sequence[Hashable]) -> None:
        codes = self.codes[column]
        # The last entry keeps -1, which stands for no group, as it is.
        table = np.array([*(codes.setdefault(name, len(codes)) for name in names), -1])
        self.columns[column].append(table[values])

    def judgments(self) -> Judgments:
        if not self.items:
            return Judgments.from_rows([])
        for parts in self.columns.values():
            parts[:] = [np.concatenate(parts)]  # in their place, so that memory holds them once
        joined = {name: parts[0] for name, parts in self.columns.items()}
        return Judgments(
            item=joined["item"],
            annotator=joined["annotator"],
            category=joined["category"],
            item_names=range(self.items),
            annotator_names=tuple(self.codes["annotator"]),
            categories=tuple(self.codes["category"]),
            cluster=joined.get("cluster"),
            stratum=joined.get("stratum"),
            stratum_names=tuple(self.codes["stratum"]),
            group=joined["group"] if self.codes["group"] else None,
            group_names=tuple(self.codes["group"]),
            times=joined.get("times"),
            sides=self.sides,
            part=self.part,
        )
