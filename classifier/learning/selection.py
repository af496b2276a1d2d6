"""Which items a model would learn most from."""

import numpy as np
from numpy.typing import NDArray


def margin(probabilities: NDArray[np.float64]) -> NDArray[np.float64]:
    """One minus the gap between the two likeliest labels: 1 is a toss-up, 0 a certainty."""
    ranked = np.sort(probabilities, axis=1)
    return 1 - (ranked[:, -1] - ranked[:, -2])
