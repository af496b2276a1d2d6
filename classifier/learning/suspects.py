"""Gold labels that a model, not having seen them, finds hard to believe."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True, slots=True)
class Suspect:
    row: int
    given: int  # these two are columns of the probabilities
    likelier: int
    doubt: float  # the likelier label's probability less the given one's: above 0, up to 1


def find_suspects(out_of_fold: NDArray[np.float64], gold: ArrayLike) -> list[Suspect]:
    """The rows on which the model would have answered otherwise, most doubtful first."""
    given = np.asarray(gold, np.intp)
    rows, best = np.arange(len(given)), out_of_fold.argmax(axis=1)
    doubt = out_of_fold[rows, best] - out_of_fold[rows, given]
    return [
        Suspect(int(row), int(given[row]), int(best[row]), float(doubt[row]))
        for row in np.argsort(-doubt, kind="stable")
        if doubt[row] > 0
    ]
