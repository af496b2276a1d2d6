"""Solves a positive definite system that is too large to factor, for many columns at once."""

from collections.abc import Callable

import numpy as np

from classifier.learning.encoders.feature_space import Singles

Operator = Callable[[Singles], Singles]

MAX_STEPS, TOLERANCE = 60, 0.015


def solve(rest: Operator, precondition: Operator, wanted: Singles) -> Singles:
    """The x with (M + `rest`) x = `wanted`, where `precondition` multiplies by M⁻¹.

    Each direction is made from M⁻¹ times a residual, so its product with M follows from the
    residuals and M itself is never needed (Eisenstat 1981). Unlike in scipy's solvers, one call of
    each operator serves every column.
    """
    found, direction, main = (np.zeros_like(wanted) for _ in range(3))
    residual, size = wanted.copy(), np.ones(wanted.shape[1], np.float32)
    goal, tiny = TOLERANCE**2 * _dots(wanted, wanted).sum(), np.float32(1e-20)
    for _ in range(MAX_STEPS):
        if _dots(residual, residual).sum() <= goal:
            break
        guess = precondition(residual)
        size, before = _dots(residual, guess), size
        carried = size / np.maximum(before, tiny)
        for vector, addition in ((direction, guess), (main, residual)):
            vector *= carried
            vector += addition
        image = main + rest(direction)
        step = size / np.maximum(_dots(direction, image), tiny)
        found += step * direction
        residual -= step * image
    return found


def _dots(some: Singles, others: Singles) -> Singles:
    return np.einsum("ij,ij->j", some, others)
