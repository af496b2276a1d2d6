"""Ridge on the vectors of much gold, with the RBF kernel anchored on a sample.

Adding a row to the Gram matrix of some 5,000 inputs is the costly step. So only some rows are
summed into it. The others are kept in memory, and conjugate gradients bring them in, with that
matrix as the preconditioner (as in FALKON: Rudi, Carratino and Rosasco 2017). Either way a row
counts in full.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.blas import ssyrk, strmm

from classifier.learning.encoders.feature_space import Singles, Space
from classifier.learning.encoders.features import VECTORS, Features
from classifier.learning.learners.ridge import conjugate_gradients
from classifier.learning.learners.ridge.closed_form import Settings, inverse_root
from classifier.learning.learners.ridge.model import Head, as_anchors, rbf_kernel

Rows = NDArray[np.intp]
Doubles = NDArray[np.float64]
Codes = list[NDArray[np.int16]]

ANCHORS = 4000
JITTER = 0.1  # like anchors would make the system singular in single precision
MIN_SUMMED = 8000  # rows; with fewer, the steps would cost more than the sum
MAX_KEPT_BYTES = 380_000_000
MAX_OUTPUTS = 150  # each makes a step dearer, and with more it is cheaper to sum every row
UNIT = 2**15 - 1  # inputs lie between -1 and 1, and are kept as 16-bit multiples of 1 / UNIT
PART = 1000  # rows whose inputs are worked out together
IN_SINGLES = 12_000  # rows that are summed in single precision, before it loses too much
AT_ONCE = 250  # kept rows that are decoded together, which then stay in the processor's cache
SKETCH = 128  # random directions, which give a row's leverage to within about an eighth
HIGH = 0.45  # a leverage above this is worked out exactly, as an error in it would weigh most


@dataclass(frozen=True, eq=False)
class AnchoredInputs:
    """A row's inputs: 1, its vectors, and its nearness to each anchor less the usual `level`."""

    space: Space
    gold: Features
    anchors: Singles
    level: Singles

    @property
    def width(self) -> int:
        return 1 + self.space.centre.size + len(self.anchors)

    def of(self, rows: Rows) -> Singles:
        flat, edge = _flat(self.space, self.gold[rows]), 1 + self.space.centre.size
        part = np.empty((len(rows), self.width), np.float32)
        part[:, 0], part[:, 1:edge] = 1, flat
        nearness = rbf_kernel(flat, self.anchors, len(self.space.centre))
        np.subtract(nearness, self.level, out=part[:, edge:])
        return part


def fit_vectors(
    space: Space, gold: Features, targets: Singles, settings: Settings, rng: np.random.Generator
) -> tuple[Head, Singles]:
    """The head, and for each row the scores of a head fitted without it."""
    order, sketching = rng.permutation(len(gold)), rng.spawn(1)[0]
    chosen, others = np.split(order, [ANCHORS if "curved" in settings.weights else 0])
    anchors = as_anchors(_flat(space, gold[chosen]))
    level, gram = _penalties(space, anchors, settings)
    inputs = AnchoredInputs(space, gold, anchors, level)
    summed, kept = np.split(order, [len(gold) - _to_keep(targets, inputs.width)])
    # A row's leverage is its own target's share in its fitted value. So one more output, of random
    # signs, measures the mean leverage of many rows (Hutchinson 1990).
    wanted = np.hstack([targets, _signs((len(gold), 1), sketching)])

    moments = sum(_add_rows(gram, inputs, rows, wanted) for rows in _parts(summed, IN_SINGLES))
    root = inverse_root(gram, np.float32)
    del gram  # its memory goes to the kept rows
    # In parts that are set aside first, so that they fill the memory which earlier steps freed.
    codes = [np.empty((len(rows), inputs.width), np.int16) for rows in _parts(kept)]
    for rows, place in zip(_parts(kept), codes, strict=True):
        part = inputs.of(rows)
        moments += part.T @ wanted[rows]
        np.rint(np.multiply(part, UNIT, out=part), out=place, casting="unsafe")
        del part  # before the next one is made, as memory peaks here
    solved = _solve(root, codes, np.asarray(moments, np.float32))

    # With h for a row's leverage, leaving it out makes its miss larger by the odds h / (1 - h).
    # In a fit to the summed rows alone, |root · inputs|² is h for those, and the odds for others.
    sketch = root.T @ _signs((inputs.width, SKETCH), sketching) / np.float32(SKETCH**0.5)
    fitted, odds = np.empty_like(wanted), np.empty(len(gold), np.float32)
    places = (rows for some in _parts(kept) for rows in _parts(some, AT_ONCE))
    for rows, part in zip(places, _decoded(codes), strict=True):
        fitted[rows], odds[rows] = part @ solved, np.square(part @ sketch).sum(axis=1)
    del codes
    for rows in _parts(summed):
        part = inputs.of(rows)
        leverages = np.square(part @ sketch).sum(axis=1)
        if (high := leverages > HIGH).any():
            leverages[high] = np.square(strmm(1, root, part[high].T, lower=True)).sum(axis=0)
        fitted[rows], odds[rows] = part @ solved, leverages / np.maximum(1 - leverages, 1e-3)
    for rows in (chosen, others):
        if len(kept) and len(rows):
            odds[rows] *= _factor(odds[rows], float(np.mean(wanted[rows, -1] * fitted[rows, -1])))
    held_out = targets - (targets - fitted[:, :-1]) * (1 + odds[:, None])

    intercept, linear, pulls = np.split(solved[:, :-1].copy(), [1, 1 + space.centre.size])
    head = Head(intercept[0] - level @ pulls, linear)
    return replace(head, anchors=(anchors, pulls) if len(anchors) else None), held_out


def _flat(space: Space, features: Features) -> Singles:
    return space.vectors(features).reshape(len(features), space.centre.size)


def _penalties(space: Space, anchors: Singles, settings: Settings) -> tuple[Singles, Doubles]:
    """The anchors' usual nearness, and the matrix that the rows are added to."""
    (blocks, width), weights = space.centre.shape, settings.weights
    among = rbf_kernel(anchors, anchors, blocks)
    level = among.mean(axis=0) if len(anchors) else np.zeros(0, np.float32)
    # A block's weight in the kernel is the inverse of the penalty on its coefficients.
    straight = [1.0, *np.repeat([weights[name] for name in VECTORS[:blocks]], width)]
    gram = np.diag(np.pad(settings.ridge / np.array(straight), (0, len(anchors))))
    among.flat[:: len(anchors) + 1] += JITTER
    among *= settings.ridge / weights.get("curved", 1)
    gram[len(straight) :, len(straight) :] = among
    return level, gram


def _to_keep(targets: Singles, width: int) -> int:
    rows, outputs = targets.shape
    if outputs > MAX_OUTPUTS:
        return 0
    return int(np.clip(rows - MIN_SUMMED, 0, MAX_KEPT_BYTES // (2 * width)))


def _add_rows(gram: Doubles, inputs: AnchoredInputs, rows: Rows, wanted: Singles) -> Doubles:
    """Adds to the upper triangle, which is all that is read. Returns the rows' moments."""
    products = np.zeros(gram.shape, np.float32, order="F")
    moments = np.zeros((len(gram), wanted.shape[1]))
    for some in _parts(rows):
        part = inputs.of(some)
        products = ssyrk(1, part.T, 1, products, lower=True, overwrite_c=True)
        moments += part.T @ wanted[some]
    gram += products.T
    return moments


def _solve(root: Singles, codes: Codes, moments: Singles) -> Singles:
    """The coefficients. Times `root`, the summed rows have the identity as their Gram matrix."""

    def kept_rows(direction: Singles) -> Singles:
        coefficients = root.T @ direction
        image = np.zeros_like(coefficients)
        for part in _decoded(codes):
            image += part.T @ (part @ coefficients)
        return root @ image

    return root.T @ conjugate_gradients.solve(kept_rows, np.asarray, root @ moments)


def _factor(odds: Singles, mean_leverage: float) -> float:
    """By how much the kept rows lower these odds: by much the same for all anchors, and for all
    other rows."""
    factor = 1.0
    for _ in range(20):
        now = float(np.mean(factor * odds / (1 + factor * odds)))
        factor = float(np.clip(factor * mean_leverage / max(now, 1e-12), 0, 1))
    return factor


def _decoded(codes: Codes) -> Iterator[Singles]:
    return (some * np.float32(1 / UNIT) for part in codes for some in _parts(part, AT_ONCE))


def _parts(array: NDArray[Any], size: int = PART) -> list[NDArray[Any]]:
    return [array[start : start + size] for start in range(0, len(array), size)]


def _signs(shape: tuple[int, int], rng: np.random.Generator) -> Singles:
    return rng.choice(np.array([-1, 1], np.float32), shape)
