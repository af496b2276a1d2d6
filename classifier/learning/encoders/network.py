"""What an encoder asks of the code that runs its layers."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Ids = list[int]  # the word pieces of one text
Marks = NDArray[np.bool_]  # groups × pieces: which of a text's pieces belong to each group
Sums = NDArray[np.float32]  # depths × groups × width


class Network(Protocol):
    def sums(
        self, ids: Sequence[Ids], marks: Sequence[Marks], depths: Sequence[float]
    ) -> Iterator[tuple[int, Sums]]:
        """Each text's row number, and the sum of the vectors of each group of its pieces.

        Texts come in any order, and one without pieces does not come at all.
        """


def layer_at(depth: float, layers: int) -> int:
    """Counted from 1."""
    return max(1, round(depth * layers))


def batches_by_length(lengths: Sequence[int], tokens: int) -> Iterator[list[int]]:
    """Rows of like length, longest first. A batch has at most so many `tokens`, or one row."""
    order = sorted((row for row, n in enumerate(lengths) if n), key=lambda row: -lengths[row])
    start = 0
    while start < len(order):
        size = max(1, tokens // lengths[order[start]])
        yield order[start : start + size]
        start += size
