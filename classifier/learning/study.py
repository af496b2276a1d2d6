"""Trains a model, scores it, and finds what less gold would have given."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from annotation.stats.estimate import Estimate
from classifier.learning import evaluation
from classifier.learning.linear import Linear
from classifier.learning.recipe import Recipe

CURVE_SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2)
SMALLEST_SAMPLE = 5


@dataclass(frozen=True)
class Examples:
    texts: Sequence[str]
    labels: Sequence[str]


@dataclass(frozen=True)
class Study:
    model: Linear
    scores: evaluation.Scores
    curve: list[tuple[int, Estimate]]  # test accuracy by the number of training examples


def study(train: Examples, test: Examples, recipe: Recipe, seed: int) -> Study:
    """`train` needs two labels. `test` is only ever predicted."""
    rng = np.random.default_rng(seed)
    model = Linear(train.texts, train.labels, recipe)
    majority = Counter(train.labels).most_common(1)[0][0]
    scores = evaluation.score(test.labels, model.predict(test.texts), majority, rng)
    if not test.texts:
        return Study(model, scores, [])
    curve = [*_smaller_models(train, test, recipe, rng), (len(train.texts), scores.accuracy)]
    return Study(model, scores, curve)


def _smaller_models(
    train: Examples, test: Examples, recipe: Recipe, rng: np.random.Generator
) -> Iterator[tuple[int, Estimate]]:
    """Earlier runs had other test items, so only fresh fits give points that can be compared."""
    order = rng.permutation(len(train.texts))
    for share in CURVE_SHARES:
        chosen = order[: round(share * len(order))]
        labels = [train.labels[n] for n in chosen]
        if len(chosen) >= SMALLEST_SAMPLE and len(set(labels)) > 1:
            model = Linear([train.texts[n] for n in chosen], labels, recipe)
            yield len(chosen), evaluation.accuracy(test.labels, model.predict(test.texts))
