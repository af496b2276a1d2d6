"""Which labels are given to the same item."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from annotation.stats.cells import Cells, sum_by
from annotation.stats.judgments import Judgments, label_of

MOST_LABELS = 200
# Sets of labels and points of a scale multiply quickly, and most of their cells are empty.
MOST_SETS = 30
MOST_POINTS = 101


@dataclass(frozen=True)
class Confusion:
    """`counts[a][b]` pairs of answers on one item were labels a and b, in either order.

    The matrix is symmetric, so its upper triangle with the diagonal holds every pair once. Rows
    are in the order of `Judgments.categories`.
    """

    labels: list[str]
    counts: list[list[int]]


def confusion_matrix(judgments: Judgments, level: str = "nominal") -> Confusion | None:
    """None when no two answers can be compared, or when there are too many labels to show."""
    width, paired = len(judgments.categories), judgments.paired()
    most = {"nominal": MOST_LABELS, "masi": MOST_SETS}.get(level, MOST_POINTS)
    if not len(paired) or width > most:
        return None
    cells = Cells.of(paired.item, paired.category)[0]
    upper = np.zeros(width * width)
    for left, right in cells.pairs():
        place = cells.category[left] * width + cells.category[right]
        upper += sum_by(place, cells.count[left] * cells.count[right], len(upper))
    matching = sum_by(cells.category, cells.count * (cells.count - 1) / 2, width)
    triangle = upper.reshape(width, width)
    counts = triangle + triangle.T + np.diag(matching)
    return Confusion(list(map(label_of, judgments.categories)), counts.astype(int).tolist())


def items_in_cell(judgments: Judgments, row: int, column: int) -> list[Hashable]:
    """The names of the items behind `counts[row][column]`, those with most such pairs first."""
    first, second = (
        np.bincount(judgments.item[judgments.category == c], minlength=len(judgments.item_names))
        for c in (row, column)
    )
    pairs = first * (second - 1 if row == column else second)
    order = np.argsort(-pairs, kind="stable")[: np.count_nonzero(pairs)]
    return [judgments.item_names[item] for item in order]
