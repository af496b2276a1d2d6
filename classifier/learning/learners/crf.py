"""A linear tagger: a conditional random field on clues and word vectors, fitted by AdaGrad."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from classifier.learning.learners.chain import Chains, Places
from classifier.learning.learners.clues import CLUES, Tokens
from classifier.learning.learners.pieces import Pieces
from classifier.learning.space import Singles

MOST_WEIGHTS = 20_000_000  # clues × tags; past that, the rarest clues go
LONGEST_RUN, BATCH_TOKENS = 64, 250
ROUNDS, FEWEST_ROUNDS, FEWEST_STEPS, MOST_VISITS = 12, 3, 100, 1_200_000
RATE, VECTOR_RATE = 0.07, 0.3
DROPOUT = 0.5  # of clues, so that endings and neighbours learn to do without the word itself


@dataclass(frozen=True, eq=False)
class Crf:
    clues: NDArray[np.uint64]  # sorted
    weights: Singles  # (clues + 1) × tags; the last row is zero, for clues that were never seen
    pieces: Pieces
    piece_weights: Singles  # pieces × tags
    moves: Singles  # from a tag to the next

    def scores(self, tokens: Tokens) -> Singles:
        words = self.pieces.shares(tokens.words) @ self.piece_weights
        places = _places(self.clues, tokens.clues)
        ones = np.ones(places.size, np.float32)
        return _matrix(ones, places, len(self.weights)) @ self.weights + words[tokens.places]


class _Learned:
    """Weights whose steps shrink with the gradients that each has had (Duchi et al. 2011)."""

    def __init__(self, rows: int, tags: int, rate: float) -> None:
        self.values, self.rate = np.zeros((rows, tags), np.float32), rate
        self.squares = np.full((rows, tags), 0.01, np.float32)

    def step(self, gradient: Singles, rows: Places | slice = slice(None)) -> None:
        self.squares[rows] = squares = self.squares[rows] + np.square(gradient)
        self.values[rows] -= self.rate * gradient / np.sqrt(squares)


def fit_crf(
    tokens: Tokens,
    tags: Places,
    bars: Singles,
    lexicon: tuple[Pieces, Singles],
    rng: np.random.Generator,
) -> Crf:
    """Tokens whose tag is -1 teach nothing. `bars` is added to the moves, and rules some out."""
    (pieces, piece_vectors), width = lexicon, len(bars)
    clues, counts = np.unique(tokens.clues[tags >= 0], return_counts=True)
    clues = clues[np.sort(np.argsort(-counts, kind="stable")[: MOST_WEIGHTS // width])]
    places, vectors = _places(clues, tokens.clues), pieces.shares(tokens.words) @ piece_vectors
    weights, moves = _Learned(len(clues) + 1, width, RATE), _Learned(width, width, RATE)
    directions = _Learned(vectors.shape[1], width, VECTOR_RATE)

    batches = []
    for rows, chains in _batches(tokens.chains, tags >= 0, rng):
        used, narrowed = np.unique(places[rows], return_inverse=True)
        batches.append((rows, chains, used, narrowed.astype(np.int32)))
    rounds = int(np.clip(MOST_VISITS / (1 + (tags >= 0).sum()), FEWEST_ROUNDS, ROUNDS))
    for _ in range(max(rounds, FEWEST_STEPS // (len(batches) + 1))):
        for rows, chains, used, narrowed in (batches[n] for n in rng.permutation(len(batches))):
            kept = (rng.random(narrowed.size, "f4") > DROPOUT).astype(np.float32)
            kept /= 1 - DROPOUT
            sparse, dense = _matrix(kept, narrowed, len(used)), vectors[tokens.places[rows]]
            scores = sparse @ weights.values[used] + dense @ directions.values
            beliefs, truth = chains.beliefs(scores, moves.values + bars), tags[rows]
            # Each gradient is what the model expects, less what the gold shows.
            beliefs.tags[np.arange(len(rows)), truth] -= 1
            np.subtract.at(beliefs.moves, (truth[chains.later - 1], truth[chains.later]), 1)
            weights.step(sparse.T @ beliefs.tags, used)
            directions.step(dense.T @ beliefs.tags)
            moves.step(beliefs.moves)
            weights.values[-1] = 0
    return Crf(
        clues, weights.values, pieces, piece_vectors @ directions.values, moves.values + bars
    )


def _batches(
    chains: Chains, known: NDArray[np.bool_], rng: np.random.Generator
) -> Iterator[tuple[Places, Chains]]:
    """Short runs of known tokens, since a long text would take its steps alone."""
    rows = np.flatnonzero(known)
    if not len(rows):
        return
    depths = rows - chains.starts[chains.owners[rows]]
    breaks = (np.diff(rows, prepend=-2) > 1) | (depths % LONGEST_RUN == 0)
    runs = np.split(rows, np.flatnonzero(breaks)[1:])
    count = min(len(runs), -(-len(rows) // BATCH_TOKENS))
    for chosen in np.array_split(rng.permutation(len(runs)), count):
        lengths = np.array([len(runs[n]) for n in chosen])
        yield np.concatenate([runs[n] for n in chosen]), Chains(lengths)


def _places(known: NDArray[np.uint64], clues: NDArray[np.uint64]) -> NDArray[np.int32]:
    places = known.searchsorted(clues).astype(np.int32)
    if len(known):
        places[known.take(places, mode="clip") != clues] = len(known)
    return places


def _matrix(values: Singles, places: NDArray[np.int32], width: int) -> csr_array:
    ends = np.arange(0, places.size + 1, len(CLUES), dtype=np.int32)
    return csr_array((values, places.ravel(), ends), shape=(len(ends) - 1, width))
