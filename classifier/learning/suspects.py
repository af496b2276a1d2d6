"""Gold labels that a model, not having seen them, finds hard to believe."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def doubts_about(out_of_fold: NDArray[np.float64], gold: ArrayLike) -> NDArray[np.float64]:
    """The chance of any label but the given one, or 0 where no other is likelier.

    A rival's lead ranks worse: it is small wherever the model cannot tell which rival is right.
    """
    given = out_of_fold[np.arange(len(out_of_fold)), np.asarray(gold, np.intp)]
    return np.where(given < out_of_fold.max(axis=1), 1 - given, 0)


def most_doubtful(doubts: NDArray[np.float64]) -> list[int]:
    """The rows on which the model would have answered otherwise, most doubtful first."""
    return [int(row) for row in np.argsort(-doubts, kind="stable") if doubts[row] > 0]
