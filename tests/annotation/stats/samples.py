"""Judgments for the tests: from small tables, or simulated from a seed."""

import numpy as np

from annotation.stats.judgments import Judgments


def from_ratings(ratings, categories=None, **groups):
    """A row per item and a column per annotator; None or "-" is a missing answer."""
    rows = [
        (item, "ABCDEFGHIJKLMN"[annotator], answer)
        for item, answers in enumerate(ratings)
        for annotator, answer in enumerate(answers)
        if answer != "-"
    ]
    return Judgments.from_rows(rows, categories, **groups)


def from_columns(*columns):
    return from_ratings(zip(*columns, strict=True))


def from_table(table):
    """The first annotator's answers down the side, the second's along the top."""
    return from_ratings([cell for cell, n in np.ndenumerate(table) for _ in range(n)])


def simulated(items, skills, labels=4, seed=0):
    """Ratings by people who know the true label as often as their skill says, else guess."""
    rng, shape = np.random.default_rng(seed), (items, np.shape(skills)[-1])
    truth = rng.integers(labels, size=(items, 1))
    return np.where(rng.random(shape) < skills, truth, rng.integers(labels, size=shape)).tolist()
