"""Ridge on the n-grams of much gold, by conjugate gradients on the rows' kernel.

The common n-grams are what would make that take many steps. So their part of the kernel, with
the diagonal of the rest, is inverted exactly (by Woodbury's identity) and is the preconditioner.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array, hstack, vstack

from classifier.learning.encoders.feature_space import Singles, Space
from classifier.learning.encoders.features import SHARD, Features
from classifier.learning.learners.ridge import conjugate_gradients
from classifier.learning.learners.ridge.closed_form import Matrix, Settings, inverse_root
from classifier.learning.learners.ridge.model import NgramWeights, narrowed

Mask = NDArray[np.bool_]

COMMON = 1000  # n-grams
FOLDS = 4
AT_ONCE = 32  # columns; a sparse product with so many takes less than twice as long as with six


@dataclass(frozen=True, eq=False)
class SplitKernel:
    """The rows' kernel plus the ridge, in parts."""

    common: csr_array
    # Less the n-grams of a single row, which add only to the diagonal. It has more columns than
    # rows, and stored by column its products stay in the processor's cache.
    rare: csc_array
    diagonal: Singles  # rows × 1: the ridge, and all that is not common

    @classmethod
    def of(cls, matrix: csr_array, ridge: float) -> "SplitKernel":
        holders = np.bincount(matrix.indices, minlength=matrix.shape[1])
        ranked = np.argsort(-holders, kind="stable")
        common = matrix[:, ranked[:COMMON]]
        rare = matrix[:, ranked[COMMON : np.count_nonzero(holders > 1)]].tocsc()
        others = np.maximum(_squares(matrix) - _squares(common), 0)
        return cls(common, rare, np.float32(ridge) + others)

    def gram(self, rows: NDArray[np.intp]) -> Matrix:
        """Of the common n-grams in these rows, each row divided by its diagonal."""
        gram = np.zeros((self.common.shape[1],) * 2)
        for start in range(0, len(rows), SHARD):
            some = rows[start : start + SHARD]
            part = self.common[some].toarray() / np.sqrt(self.diagonal[some])
            gram += part.T @ part
        return gram

    def solve(self, targets: Singles, fits: Sequence[tuple[Mask, Matrix]]) -> Singles:
        """The dual weights of several fits side by side. Each has its rows, and their `gram`."""
        common, rare, outputs = self.common, self.rare, targets.shape[1]
        used = np.stack([rows for rows, _ in fits], axis=1).repeat(outputs, axis=1)
        weights, counted = used / self.diagonal, _squares(rare)
        roots = [inverse_root(gram + np.eye(len(gram))).astype(np.float32) for _, gram in fits]

        def precondition(residual: Singles) -> Singles:
            moments = np.hsplit(common.T @ (weights * residual), len(fits))
            solved = [root.T @ (root @ own) for root, own in zip(roots, moments, strict=True)]
            return weights * (residual - common @ np.hstack(solved))

        def off_diagonal(dual: Singles) -> Singles:
            return used * (rare @ (rare.T @ dual) - counted * dual)

        wanted = np.tile(targets, len(fits)) * used
        return conjugate_gradients.solve(off_diagonal, precondition, wanted)

    def scores(self, dual: Singles) -> Singles:
        """Right for the rows that were not in the fit."""
        return self.common @ (self.common.T @ dual) + self.rare @ (self.rare.T @ dual)


def fit_ngrams(
    space: Space, gold: Features, targets: Singles, settings: Settings, rng: np.random.Generator
) -> tuple[dict[str, NgramWeights], Singles]:
    """The weights of each sort of n-gram, and scores for held-out rows."""
    names = [n for n in space.holders if n in settings.weights and gold.counts[n].nnz]
    if not names:
        return {}, np.zeros_like(targets)
    shards = [space.project(shard).ngrams for shard in gold.shards()]
    blocks = {n: narrowed(vstack([shard.pop(n) for shard in shards], format="csr")) for n in names}
    roots = {name: np.float32(settings.weights[name] ** 0.5) for name in names}
    for name in names:
        blocks[name][1].data *= roots[name]
    matrix = hstack([blocks[name][1] for name in names], format="csr")
    columns = {name: blocks.pop(name)[0] for name in names}

    dual, held_out = cross_validate(matrix, targets, settings.ridge, rng)
    parts = np.split(matrix.T @ dual, np.cumsum([len(columns[name]) for name in names])[:-1])
    pairs = zip(names, parts, strict=True)
    return {name: NgramWeights(columns[name], roots[name] * part) for name, part in pairs}, held_out


def cross_validate(
    matrix: csr_array, targets: Singles, ridge: float, rng: np.random.Generator
) -> tuple[Singles, Singles]:
    """The dual weights of all rows, and each row's scores by a fit without its fold."""
    kernel, folds = SplitKernel.of(matrix, ridge), rng.permutation(len(targets)) % FOLDS
    grams = [kernel.gram(np.flatnonzero(folds == fold)) for fold in range(FOLDS)]
    whole, held_out = np.sum(grams, axis=0), np.zeros_like(targets)
    fits = [(folds != fold, whole - gram) for fold, gram in enumerate(grams)]
    fits.append((np.ones(len(targets), bool), whole))
    together = max(1, AT_ONCE // targets.shape[1])
    for start in range(0, len(fits), together):
        some = fits[start : start + together]
        duals = kernel.solve(targets, some)
        if start < FOLDS:
            scores = np.hsplit(kernel.scores(duals), len(some))
            for (rows, _), own in zip(some, scores, strict=True):
                held_out[~rows] = own[~rows]
    return duals[:, -targets.shape[1] :], held_out


def _squares(matrix: csr_array | csc_array) -> Singles:
    """Each row's sum of squares, as a column."""
    squared = type(matrix)((np.square(matrix.data), matrix.indices, matrix.indptr), matrix.shape)
    return squared @ np.ones((matrix.shape[1], 1), np.float32)
