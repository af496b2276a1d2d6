"""Ridge regression in closed form, on kernels, for any matrix of targets.

With A = (K + ridge·I)⁻¹ and dual = A·targets, leaving row i out of the fit would miss its targets
by dual[i] / A[i, i] (Rifkin and Lippert 2007). So every setting can be judged on held-out rows
at the price of one fit.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy.linalg import LinAlgError, get_lapack_funcs
from scipy.optimize import minimize

Matrix = NDArray[np.floating[Any]]

SPREAD = 1.0  # how far the logarithm of a weight is expected to lie from its default
PRIOR_SPREAD = 0.4  # the same for the strength of the prior, which is not logarithmic
MAX_STEPS = 8


@dataclass(frozen=True)
class Settings:
    weights: Mapping[str, float]  # of each block of features
    ridge: float
    prior: float = 0.0  # the fit starts from this multiple of the prior's scores


def solve(kernel: Matrix, targets: Matrix, ridge: float) -> tuple[Matrix, Matrix]:
    """The dual weights, and the leave-one-out predictions. `kernel` is overwritten."""
    kernel.flat[:: len(kernel) + 1] += ridge
    root = inverse_root(kernel)
    dual = root.T @ (root @ targets.astype(root.dtype))
    return dual, targets - dual / np.einsum("ij,ij->j", root, root)[:, None]


def inverse_root(matrix: Matrix, dtype: DTypeLike | None = None) -> Matrix:
    """The lower triangular R with RᵀR = matrix⁻¹, in the memory of `matrix`.

    Only factoring the matrix needs its full precision, so the rest may be done in a lower `dtype`.
    """
    factor = get_lapack_funcs("potrf", (matrix,))
    lower, failed = factor(matrix.T, lower=True, overwrite_a=True)
    if failed:
        raise LinAlgError("The matrix is not positive definite.")
    lower = np.asarray(lower, dtype, order="F")
    return get_lapack_funcs("trtri", (lower,))(lower, lower=True, overwrite_c=True)[0]


def tune(
    kernels: Mapping[str, Matrix], targets: Matrix, prior: Matrix, usual: Settings
) -> Settings:
    """The settings with the least leave-one-out error, held near `usual` while rows are few.

    It minimises n/2·log(error) + |steps|²/2, where a step is a setting's distance from its usual
    value in units of its spread: a Gaussian likelihood, and a Gaussian prior.
    """
    n, names = len(targets), list(kernels)
    start = np.array([*(usual.weights[name] for name in names), usual.ridge])

    def at(steps: Matrix) -> Settings:
        *weights, ridge = (start * np.exp(SPREAD * steps[:-1])).tolist()
        strength = usual.prior + PRIOR_SPREAD * float(steps[-1])
        return Settings(dict(zip(names, weights, strict=True)), ridge, strength)

    def loss(steps: Matrix) -> tuple[float, Matrix]:
        now = at(steps)
        combined = np.eye(n, dtype=targets.dtype) * now.ridge
        for name in names:
            combined += now.weights[name] * kernels[name]
        root = inverse_root(combined)
        inverse = root.T @ root
        dual, diagonal = inverse @ (targets - now.prior * prior), inverse.diagonal()[:, None]
        misses = dual / diagonal
        error = float(np.square(misses, dtype=np.float64).sum()) + 1e-9
        # Half the error's derivative by each entry of the combined kernel.
        pulled = inverse @ (misses / diagonal)
        scaled = inverse * np.sqrt(np.square(misses).sum(axis=1) / diagonal[:, 0])
        by_entry = scaled @ scaled.T - pulled @ dual.T
        slopes = [SPREAD * now.weights[name] * np.vdot(kernels[name], by_entry) for name in names]
        slopes += [SPREAD * now.ridge * by_entry.trace(), -PRIOR_SPREAD * np.vdot(pulled, prior)]
        return n / 2 * np.log(error) + steps @ steps / 2, n / error * np.array(slopes) + steps

    if n < 2:
        return usual
    # The ridge's floor keeps repeated texts from making the kernel singular in single precision.
    bounds = [*[(-4, 3)] * len(names), (-3, 3), (-usual.prior / PRIOR_SPREAD, 3)]
    options = {"maxiter": MAX_STEPS, "ftol": 1e-5}
    return at(minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds, options=options).x)
