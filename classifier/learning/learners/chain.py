"""The arithmetic of a linear-chain conditional random field (Lafferty et al. 2001).

Many sequences lie end to end in one matrix of tokens × tags, and take each step together.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classifier.learning.space import Singles

Places = NDArray[np.intp]
BARRED = -1e4  # the score of what must not happen
DEEPEST = -30.0  # single precision has room for a product of two such chances


@dataclass(frozen=True, eq=False)
class Beliefs:
    tags: Singles  # tokens × tags: the chance of each tag, given the whole sequence
    moves: Singles  # tags × tags: how often each is expected to follow each, in all
    totals: NDArray[np.float64]  # for each sequence, the log of the sum over all its paths


class Chains:
    def __init__(self, lengths: Places) -> None:
        self.lengths, self.starts = lengths, np.cumsum(lengths) - lengths
        self.owners = np.repeat(np.arange(len(lengths)), lengths)
        depths = np.arange(len(self.owners)) - self.starts[self.owners]
        self.later = np.flatnonzero(depths)  # the tokens that follow another
        order = np.argsort(depths, kind="stable")
        self.firsts, *self.steps = np.split(order, np.cumsum(np.bincount(depths))[:-1])

    def beliefs(self, scores: Singles, moves: Singles) -> Beliefs:
        """By forward and backward passes, scaled at each step."""
        peaks = scores.max(axis=1, keepdims=True)
        fits, links = np.exp(np.maximum(scores - peaks, DEEPEST)), np.exp(moves)
        forward, backward = fits.copy(), np.ones_like(fits)
        sums = forward.sum(axis=1, keepdims=True)
        forward /= sums
        for rows in self.steps:
            reached = (forward[rows - 1] @ links) * fits[rows]
            sums[rows] = total = reached.sum(axis=1, keepdims=True)
            forward[rows] = reached / total
        fits /= sums
        for rows in reversed(self.steps):
            backward[rows - 1] = (fits[rows] * backward[rows]) @ links.T
        pairs = forward[self.later - 1].T @ (fits * backward)[self.later]
        return Beliefs(
            forward * backward, pairs * links, self._summed((np.log(sums) + peaks)[:, 0])
        )

    def best(self, scores: Singles, moves: Singles) -> Places:
        """Each token's tag on its sequence's likeliest path (Viterbi)."""
        reach = scores.copy()
        for rows in self.steps:
            before = reach[rows - 1]
            best = before[:, :1] + moves[0]
            for tag in range(1, len(moves)):  # a cube of rows × tags × tags could be too large
                np.maximum(best, before[:, tag, None] + moves[tag], out=best)
            reach[rows] += best - best.max(axis=1, keepdims=True)
        path = reach.argmax(axis=1)
        for rows in reversed(self.steps):
            path[rows - 1] = (reach[rows - 1] + moves[:, path[rows]].T).argmax(axis=1)
        return path

    def score(self, path: Places, scores: Singles, moves: Singles) -> NDArray[np.float64]:
        each = scores[np.arange(len(path)), path]
        each[self.later] += moves[path[self.later - 1], path[self.later]]
        return self._summed(each)

    def split(self, values: NDArray[Any]) -> list[NDArray[Any]]:
        return np.split(values, self.starts[1:]) if len(self.starts) else []

    def _summed(self, values: Singles) -> NDArray[np.float64]:
        return np.bincount(self.owners, values, len(self.lengths)).astype(np.float64)
