"""The settings of a model, apart from the libraries that train it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    family: str = "linear"
    word_ngrams: tuple[int, int] = (1, 2)
    # Single characters and pairs stand in for words in scripts that have no spaces.
    character_ngrams: tuple[int, int] = (1, 4)
    max_features: int = 100_000  # of each of the two sorts
    max_characters: int = 5000  # read from the start of a text
    inverse_l2: float = 10.0


# The kinds of question that a model can learn, and how.
RECIPES: dict[str, Recipe] = {"choice": Recipe()}
