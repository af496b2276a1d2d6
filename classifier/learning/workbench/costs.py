"""What each mistake costs under the hinge loss."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from classifier.learning.workbench.options import OPTIONS
from classifier.learning.workbench.recipe import Recipe


def cost_matrix(recipe: Recipe, order: Sequence[str]) -> NDArray[np.float32]:
    """A row for each gold label and a column for each predicted one."""
    places = {label: place for place, label in enumerate(order)}
    steps = np.abs(np.subtract.outer(*[np.arange(len(order), dtype=np.float32)] * 2))
    costs = steps if recipe.costs == "ordered" else np.sign(steps)
    option = OPTIONS["cost_matrix"]
    for gold, row in ((recipe.uses(option) and recipe.cost_matrix) or {}).items():
        for label in (gold, *row):
            if label not in places:
                raise option.refusal(f"names “{label[:60]}”, which is not one of the labels.")
        if row.get(gold):
            raise option.refusal(f"gives a cost to “{gold[:60]}” where it is right. Make that 0.")
        costs[places[gold], [places[label] for label in row]] = list(row.values())
    return costs
