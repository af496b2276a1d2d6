"""Logistic regression on TF-IDF weighted word and character n-grams."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_union

from classifier.learning.recipe import Recipe

# Marks and emoji carry meaning, and a text may have nothing else.
TOKEN = r"\w+|[^\w\s]"


class Linear:
    """A fitted model. Its vocabulary and weights come from `texts` and nothing else."""

    def __init__(self, texts: Sequence[str], labels: Sequence[str], recipe: Recipe) -> None:
        self.recipe = recipe
        shared = {"sublinear_tf": True, "max_features": recipe.max_features}
        self.features = make_union(
            TfidfVectorizer(token_pattern=TOKEN, ngram_range=recipe.word_ngrams, **shared),
            TfidfVectorizer(analyzer="char_wb", ngram_range=recipe.character_ngrams, **shared),
        )
        # Balanced weights keep a small gold set from suggesting its commonest label throughout.
        self.head = LogisticRegression(C=recipe.inverse_l2, class_weight="balanced", max_iter=300)
        self.head.fit(self.features.fit_transform(self._clip(texts)), labels)
        self.labels: list[str] = self.head.classes_.tolist()

    def probabilities(self, texts: Sequence[str]) -> NDArray[np.float64]:
        """One row per text, one column for each of `labels`."""
        if not texts:
            return np.empty((0, len(self.labels)))
        return self.head.predict_proba(self.features.transform(self._clip(texts)))

    def predict(self, texts: Sequence[str]) -> list[str]:
        return [self.labels[n] for n in self.probabilities(texts).argmax(axis=1)]

    def _clip(self, texts: Sequence[str]) -> list[str]:
        return [text.lstrip()[: self.recipe.max_characters] for text in texts]
