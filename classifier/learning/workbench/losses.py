"""The three losses, each as one value per example."""

import torch
from torch import Tensor


def losses(name: str, scores: Tensor, gold: Tensor, margins: Tensor) -> Tensor:
    """With s the scores, y the gold label, and `margins` the margin times the cost matrix:

    log         log Σ exp s[k] - s[y]
    perceptron  max s[k] - s[y]
    hinge       max (s[k] + margins[y, k]) - s[y]
    """
    right = scores.gather(1, gold[:, None])[:, 0]
    if name == "log":
        return torch.logsumexp(scores, 1) - right
    if name == "hinge":
        return (scores + margins[gold]).max(1).values - right
    # A tie counts as a mistake, or a perceptron that starts at zero would never move.
    rival = scores.scatter(1, gold[:, None], -torch.inf).max(1).values
    return torch.where(rival >= right, rival - right, 0)
