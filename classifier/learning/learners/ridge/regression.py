"""Fits ridge regression to gold: tunes the settings, then picks a solver by the gold's size."""

from dataclasses import dataclass, replace

import numpy as np

from classifier.learning.encoders.feature_space import Blocks, Singles, Space
from classifier.learning.encoders.features import VECTORS, Features
from classifier.learning.learners.ridge import closed_form
from classifier.learning.learners.ridge.closed_form import Settings
from classifier.learning.learners.ridge.large_ngrams import fit_ngrams
from classifier.learning.learners.ridge.large_vectors import fit_vectors
from classifier.learning.learners.ridge.model import (
    Head,
    NgramWeights,
    as_anchors,
    narrowed,
    rbf_kernel,
)

# Scoring with the RBF kernel takes time in proportion to the gold. It gains a little once there
# is much gold, and several points from the start if there are many labels to tell apart.
RBF_FROM, MANY_OUTPUTS = 1500, 10
MAX_EXACT = 12_000  # rows; their kernel takes 576 MB
TUNED_ON, TUNED_ON_LARGE = 2000, 1400  # rows at most; with much gold the settings matter less
ROWS = 1000  # of a kernel at a time

LINEAR = Settings(
    {"middle": 0.33, "upper": 0.33, "last": 0.33, "target": 1.0}
    | {"words": 0.25, "characters": 0.08, "nearby": 0.3, "constant": 0.1},
    ridge=0.4,
    prior=0.3,
)
WITH_RBF = Settings(
    {"middle": 0.03, "upper": 0.03, "last": 0.03, "target": 0.3, "curved": 1.0}
    | {"words": 0.06, "characters": 0.03, "nearby": 0.1, "constant": 0.1},
    ridge=0.08,
    prior=0.3,
)
NGRAMS_ALONE = Settings(
    {"words": 0.6, "characters": 0.4, "nearby": 0.6, "constant": 0.1}, ridge=0.4, prior=0.3
)


@dataclass(frozen=True, eq=False)
class Fit:
    head: Head
    settings: Settings
    held_out: Singles  # for each gold row, the scores of a head fitted without it


def fit_head(
    space: Space,
    gold: Features,
    targets: Singles,
    rng: np.random.Generator,
    prior: Head | None = None,
    settings: Settings | None = None,
) -> Fit:
    """`targets` is rows × outputs, with 0 as "no opinion" and a spread of about 1/2.

    The head starts from `prior` and learns what that gets wrong. Unless `settings` are given,
    leave-one-out chooses them. With no gold, the head is the prior.
    """
    targets = targets.astype(np.float32)
    outputs = targets.shape[1]
    prior = prior or Head(np.zeros(outputs, "f4"), np.zeros((space.centre.size, outputs), "f4"))
    guesses = scores_of(prior, space, gold)
    settings = settings or _tuned(space, gold, targets, guesses, rng)
    start = np.float32(settings.prior) * guesses
    if len(gold) > MAX_EXACT:
        head, held_out = _fit_large(space, gold, targets - start, settings, rng)
    else:
        head, held_out = _fit_exact(space.project(gold), targets - start, settings)
    return Fit(head.plus(prior, settings.prior), settings, held_out + start)


def scores_of(head: Head, space: Space, features: Features) -> Singles:
    """In parts small enough to stay in the processor's cache."""
    parts = [head.scores(space.project(part)) for part in features.shards(ROWS)]
    return np.concatenate([np.zeros((0, len(head.intercept)), np.float32), *parts])


def usual_settings(space: Space, curved: bool = False) -> Settings:
    """The settings that tuning starts from, for the blocks that the space has."""
    usual = NGRAMS_ALONE if not space.encoder else WITH_RBF if curved else LINEAR
    held = (*VECTORS[: len(space.centre)], *space.holders, "curved", "constant")
    return replace(usual, weights={name: w for name, w in usual.weights.items() if name in held})


def _tuned(
    space: Space, gold: Features, targets: Singles, guesses: Singles, rng: np.random.Generator
) -> Settings:
    n = len(gold)
    usual = usual_settings(space, curved=n >= RBF_FROM or targets.shape[1] >= MANY_OUTPUTS)
    # The cost is cubic, and a sample asks for much the same settings as the whole.
    most = TUNED_ON if n <= MAX_EXACT else TUNED_ON_LARGE
    rows = np.sort(rng.permutation(n)[: np.clip(n // 3, 600, most)])
    blocks = space.project(gold[rows])
    kernels = {name: _kernel(name, blocks, blocks) for name in usual.weights}
    return closed_form.tune(kernels, targets[rows], guesses[rows], usual)


def _kernel(name: str, some: Blocks, others: Blocks) -> Singles:
    if name == "constant":
        return np.ones((len(some), len(others)), np.float32)
    if name == "curved":
        return rbf_kernel(some.flat, others.flat, some.vectors.shape[1])
    return some.kernel(name, others)


def _fit_exact(gold: Blocks, targets: Singles, settings: Settings) -> tuple[Head, Singles]:
    n, weights = len(gold), settings.weights
    dual = held_out = targets
    if n:
        kernel = np.zeros((n, n), np.float32)
        for start in range(0, n, ROWS):  # the solver reads only the upper triangle
            some, others = gold[start : start + ROWS], gold[start:]
            for name, weight in weights.items():
                kernel[start : start + ROWS, start:] += weight * _kernel(name, some, others)
        dual, held_out = closed_form.solve(kernel, targets, settings.ridge)

    _, blocks, width = gold.vectors.shape
    by_block = np.array([weights.get(name, 0) for name in VECTORS[:blocks]], np.float32)
    linear = np.repeat(by_block, width)[:, None] * (gold.flat.T @ dual)
    ngrams = {}
    for name in (name for name in gold.ngrams if name in weights):
        columns, matrix = narrowed(gold.ngrams[name])
        ngrams[name] = NgramWeights(columns, weights[name] * (matrix.T @ dual))
    anchors = (as_anchors(gold.flat), weights["curved"] * dual) if "curved" in weights else None
    return Head(weights.get("constant", 0) * dual.sum(axis=0), linear, ngrams, anchors), held_out


def _fit_large(
    space: Space, gold: Features, targets: Singles, settings: Settings, rng: np.random.Generator
) -> tuple[Head, Singles]:
    """For more gold than a kernel has room for. Memory grows in step with the gold.

    The vectors are fitted first. The n-grams then fit what that stage, leaving each row out, gets
    wrong.
    """
    if space.encoder:
        head, held_out = fit_vectors(space, gold, targets, settings, rng)
    else:
        head = Head(targets.mean(axis=0), np.zeros((0, targets.shape[1]), np.float32))
        held_out = np.tile(head.intercept, (len(gold), 1))
    misses = targets - held_out
    ngrams, correction = fit_ngrams(space.without_vectors(), gold, misses, settings, rng)
    return replace(head, ngrams=ngrams), held_out + correction
