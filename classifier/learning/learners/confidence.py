"""From a model's own belief in an answer to how often such answers proved right (Platt 1999)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logit

from classifier.learning.learners.base import Floats

SUREST = 1e-6
SLOPE_SPREAD, SHIFT_SPREAD = 0.5, 1.0  # how far each is expected to lie from where it was


@dataclass(frozen=True)
class Confidence:
    """A line on the scale of log odds. It never changes which of two answers is the surer."""

    slope: float = 1.0
    shift: float = 0.0

    def of(self, beliefs: ArrayLike) -> Floats:
        return expit(self.slope * _log_odds(beliefs) + self.shift)

    def fitted(self, beliefs: ArrayLike, right: ArrayLike) -> "Confidence":
        """On held-out answers. A few of them move it only a little."""
        odds, signs = _log_odds(beliefs), np.where(right, 1, -1)

        def at(steps: Floats) -> Confidence:
            slope = self.slope * float(np.exp(SLOPE_SPREAD * steps[0]))
            return Confidence(slope, self.shift + SHIFT_SPREAD * float(steps[1]))

        def loss(steps: Floats) -> float:
            now = at(steps)
            return float(
                steps @ steps / 2 - log_expit(signs * (now.slope * odds + now.shift)).sum()
            )

        return at(minimize(loss, np.zeros(2), bounds=[(-8, 8)] * 2).x)


def _log_odds(beliefs: ArrayLike) -> Floats:
    return logit(np.clip(np.asarray(beliefs, np.float64), SUREST, 1 - SUREST))
