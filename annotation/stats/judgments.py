"""Who gave which answer on which item: the one input of every statistic."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import isfinite, isnan
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
NO_LABEL = "(none)"  # how the empty set reads


@dataclass(frozen=True, eq=False)
class Runs:
    """Where weighted items lie: each run is `length` tokens of an item, from the place `start`."""

    item: Ints
    start: Ints
    length: Ints

    def tokens(self, wanted: Mask) -> tuple[Ints, Ints]:
        """The item and the place in its text of every token of the `wanted` items."""
        kept = wanted[self.item]
        length = self.length[kept]
        shift = self.start[kept] - (np.cumsum(length) - length)
        return np.repeat(self.item[kept], length), np.repeat(shift, length) + np.arange(
            length.sum()
        )


@dataclass(frozen=True, eq=False)
class Judgments:
    """Parallel arrays with one entry per answer, indexing the three tuples of names.

    An annotator answers an item at most once, and a missing answer has no entry.

    `cluster` and `stratum` have one entry per item. Items of one cluster, such as the tokens of
    a text, are sampled together, so intervals are taken over clusters and n counts them. Chance
    is computed within each stratum, such as the lemma of a word-sense item.

    `group` has one entry per item too, and -1 for an item in no group. A group, such as the posts
    of a thread, holds whole clusters. It widens intervals, and changes neither values nor n.

    `times` says for each item how many identical tokens of one text it stands for, and `runs`
    where those are. See `runs.from_runs`. Count answers by `weights` and `total`, not by entries.

    `sides` names two categories that say which of two things won, where it is arbitrary which of
    the two is which. See `both_ways`.
    """

    item: Ints
    annotator: Ints
    category: Ints
    item_names: Sequence[Hashable]
    annotator_names: Sequence[Hashable]
    categories: Sequence[Hashable]
    cluster: Ints | None = None
    stratum: Ints | None = None
    stratum_names: Sequence[Hashable] = ()
    repeats: int = 0
    group: Ints | None = None
    group_names: Sequence[Hashable] = ()
    listed: bool = True  # `categories` are the answers on offer, and not just those that were given
    times: Floats | None = None
    runs: Runs | None = None
    sides: tuple[Hashable, Hashable] | None = None
    stratum_words: tuple[str, str] = ("lemma", "lemmas")  # what the strata are
    part: str = "token"  # what the items of a cluster are

    @classmethod
    def from_rows(
        cls,
        rows: Iterable[tuple[Hashable, Hashable, Hashable]],
        categories: Sequence[Hashable] | None = None,
        *,
        clusters: Mapping[Any, Hashable] | None = None,
        strata: Mapping[Any, Hashable] | None = None,
        groups: Mapping[Any, Hashable] | None = None,
    ) -> "Judgments":
        """Read (item, annotator, answer) rows.

        `categories` lists the possible answers, in order if they have one; by default they are
        the answers given, sorted. None and NaN are missing answers. Of one annotator's repeated
        answers on an item the last is kept, and `repeats` counts the rest. `clusters` and
        `strata` map each item's name to the name of its cluster or stratum. `groups` maps the
        names of the clusters, or else of the items, that are in a group to the group's name.
        """
        items: dict[Hashable, int] = {}
        annotators: dict[Hashable, int] = {}
        answers: dict[Hashable, int] = {}
        codes: list[int] = []
        for item_name, annotator_name, answer in rows:
            if answer is None or (isinstance(answer, float) and isnan(answer)):
                continue
            codes += (
                items.setdefault(item_name, len(items)),
                annotators.setdefault(annotator_name, len(annotators)),
                answers.setdefault(answer, len(answers)),
            )
        item, annotator, answer_code = np.array(codes, dtype=np.int64).reshape(-1, 3).T
        ordered = tuple(sorted(answers, key=natural_order) if categories is None else categories)
        category = _positions(answers, ordered)[answer_code]
        kept = _last_of_each(item * len(annotators) + annotator)
        stratum, stratum_names = _group_items(items, strata)
        units = items if clusters is None else (clusters[name] for name in items)
        group, group_names = _number_groups(units, groups)
        return cls(
            item=item[kept],
            annotator=annotator[kept],
            category=category[kept],
            item_names=tuple(items),
            annotator_names=tuple(annotators),
            categories=ordered,
            cluster=_group_items(items, clusters)[0],
            stratum=stratum,
            stratum_names=stratum_names,
            repeats=len(item) - len(kept),
            group=group,
            group_names=group_names,
            listed=categories is not None,
        )

    def __len__(self) -> int:
        return len(self.item)

    def weights(self) -> Floats:
        """For each entry, how many answers it stands for: one entry may cover many like tokens."""
        return self.times_of(self.item)

    def times_of(self, items: Ints) -> Floats:
        return np.ones(len(items)) if self.times is None else self.times[items]

    @property
    def total(self) -> int:
        """How many answers the entries stand for."""
        return len(self) if self.times is None else int(self.weights().sum())

    def count_by(self, column: Ints, length: int = 0) -> Ints:
        """How many answers have each value of a column, such as `annotator`."""
        return np.bincount(column, self.weights(), length).astype(np.int64)

    def where(self, keep: Mask | Ints) -> "Judgments":
        """Some of the answers, under the same numbering of items, annotators and categories."""
        return replace(
            self, item=self.item[keep], annotator=self.annotator[keep], category=self.category[keep]
        )

    def overlap(self) -> Ints:
        """For each answer, how many answers its item has."""
        return np.bincount(self.item)[self.item]

    def paired(self) -> "Judgments":
        """The answers that can be compared with another."""
        keep = self.overlap() >= 2
        return self if keep.all() else self.where(keep)

    def compared(self) -> "Judgments":
        """`paired`, for a statistic that depends on how many categories there are, or their ranks.

        Categories seen only on items with one answer are dropped, so that they cannot affect it.
        """
        paired = self.paired()
        if self.listed or len(paired) in (0, len(self)):
            return paired
        used, category = np.unique(paired.category, return_inverse=True)
        return replace(paired, category=category, categories=[self.categories[c] for c in used])

    def both_ways(self) -> "Judgments":
        """Each item as it is, and again with the `sides` exchanged, in one cluster.

        Chance then favours neither side, so a figure is the same however each item's two are named.
        """
        if self.sides is None:
            return self

        def twice(column: Any) -> Any:
            return None if column is None else np.tile(column, 2)

        one, other = map(self.categories.index, self.sides)
        exchanged = np.arange(len(self.categories))
        exchanged[[one, other]] = other, one
        count = len(self.item_names)
        return replace(
            self,
            item=np.concatenate([self.item, self.item + count]),
            annotator=np.tile(self.annotator, 2),
            category=np.concatenate([self.category, exchanged[self.category]]),
            item_names=range(2 * count),
            cluster=np.tile(np.arange(count) if self.cluster is None else self.cluster, 2),
            stratum=twice(self.stratum),
            group=twice(self.group),
            times=twice(self.times),
            sides=None,
            part="side" if self.cluster is None else self.part,
        )

    def units(self) -> Ints:
        """For each answer, what n counts it under: its cluster, or else its item."""
        return self.item if self.cluster is None else self.cluster[self.item]

    def sampled(self) -> Ints:
        """For each answer, what was sampled to get it: its group, or else its cluster or item."""
        if self.group is None:
            return self.units()
        group = self.group[self.item]
        return np.where(group < 0, self.units() + self.group.max() + 1, group)

    def together(self, items: Ints) -> Ints | None:
        """For each of these items its group or else its cluster, and -1 if it has neither."""
        if self.group is None:
            return None if self.cluster is None else self.cluster[items]
        group = self.group[items]
        if self.cluster is None:
            return group
        return np.where(group < 0, self.cluster[items] + self.group.max() + 1, group)

    def strata(self) -> Ints:
        """For each answer, its item's stratum."""
        return np.zeros_like(self.item) if self.stratum is None else self.stratum[self.item]

    @property
    def unit_name(self) -> str:
        return "text" if self.cluster is not None and self.part == "token" else "item"

    @property
    def judged_name(self) -> str:
        """What one answer is about."""
        return "item" if self.cluster is None else self.part


def as_number(category: Any) -> float | None:
    try:
        number = float(category)
    except (TypeError, ValueError):
        return None
    return number if isfinite(number) else None


def natural_order(category: Hashable) -> tuple[int, float, str]:
    """Numbers by value, even when written as text; then words; then sets by size."""
    if isinstance(category, frozenset):
        return (2, len(category), label_of(category))
    number = as_number(category)
    return (1, 0, str(category)) if number is None else (0, number, str(category))


def label_of(category: Hashable) -> str:
    """A category as people read it."""
    if isinstance(category, frozenset):
        return " + ".join(map(label_of, sorted(category, key=natural_order))) or NO_LABEL
    if isinstance(category, float) and category.is_integer():
        return str(int(category))
    return str(category)


def _positions(answers: Iterable[Hashable], categories: Sequence[Hashable]) -> Ints:
    position = {category: index for index, category in enumerate(categories)}
    if len(position) < len(categories):
        raise ValueError("A label is listed twice.")
    for answer in answers:
        if answer not in position:
            known = ", ".join(map(label_of, categories[:20]))
            raise ValueError(f"“{label_of(answer)}” is not one of the labels: {known}.")
    return np.array([position[answer] for answer in answers], dtype=np.int64)


def _last_of_each(keys: Ints) -> Ints:
    from_the_end = np.unique(keys[::-1], return_index=True)[1]
    return np.sort(len(keys) - 1 - from_the_end)


def _number_groups(
    units: Iterable[Hashable], group_of: Mapping[Any, Hashable] | None
) -> tuple[Ints | None, tuple[Hashable, ...]]:
    if not group_of:
        return None, ()
    groups: dict[Hashable, int] = {}
    names = map(group_of.get, units)
    codes = [-1 if name is None else groups.setdefault(name, len(groups)) for name in names]
    return (np.array(codes, dtype=np.int64) if groups else None), tuple(groups)


def _group_items(
    items: Iterable[Hashable], group_of: Mapping[Any, Hashable] | None
) -> tuple[Ints | None, tuple[Hashable, ...]]:
    if group_of is None:
        return None, ()
    groups: dict[Hashable, int] = {}
    codes = [groups.setdefault(group_of[item], len(groups)) for item in items]
    return np.array(codes, dtype=np.int64), tuple(groups)
