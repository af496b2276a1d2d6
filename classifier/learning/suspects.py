"""Gold labels that a model, not having seen them, finds hard to believe."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True, slots=True)
class Suspect:
    row: int
    given: int  # these two are columns of the probabilities
    likelier: int
    doubt: float  # above 0, up to 1


def doubts_about(out_of_fold: NDArray[np.float64], gold: ArrayLike) -> NDArray[np.float64]:
    """The chance of any label but the given one, or 0 where no other is likelier.

    A rival's lead ranks worse: it is small wherever the model cannot tell which rival is right.
    """
    given = out_of_fold[np.arange(len(out_of_fold)), np.asarray(gold, np.intp)]
    return np.where(given < out_of_fold.max(axis=1), 1 - given, 0)


def find_suspects(out_of_fold: NDArray[np.float64], gold: ArrayLike) -> list[Suspect]:
    """The rows on which the model would have answered otherwise, most doubtful first."""
    given, best = np.asarray(gold, np.intp), out_of_fold.argmax(axis=1)
    doubt = doubts_about(out_of_fold, given)
    return [
        Suspect(int(row), int(given[row]), int(best[row]), float(doubt[row]))
        for row in np.argsort(-doubt, kind="stable")
        if doubt[row] > 0
    ]
