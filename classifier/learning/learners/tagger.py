"""What token tags and spans share: an answer is a path of tags, and a CRF finds the likeliest."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, replace

import numpy as np

from annotation.kinds import Passage, QuestionSpec, Stored, kind_of
from classifier.learning.documents import Document
from classifier.learning.features import Features
from classifier.learning.learners import clues
from classifier.learning.learners.base import (
    NO_PREDICTION,
    Batch,
    Floats,
    HeldOut,
    Learner,
    Prediction,
    Predictor,
    Training,
    either,
    offered_ids,
)
from classifier.learning.learners.chain import Chains, Places
from classifier.learning.learners.confidence import Confidence
from classifier.learning.learners.crf import Crf, fit_crf
from classifier.learning.learners.pieces import Pieces, pieces_of
from classifier.learning.learners.untrained import untrained
from classifier.learning.saving import Bundle, DamagedFile
from classifier.learning.space import Singles, Space

MOST_TOKENS = 300_000  # of gold; past that, a random sample of the items is learned from
TOKENS_AT_ONCE = 20_000
FOLDS = 4


class TagLearner(Learner):
    """A kind says how its answers are written as tags, numbered from 0."""

    reads_examples = True
    reluctance = 0.0  # log odds against tag 0, when a path is chosen

    def cut(self, passage: Passage, question: QuestionSpec) -> Passage:
        """With the tokens that get a tag."""
        return passage

    @abstractmethod
    def bars(self, question: QuestionSpec) -> tuple[Singles, Singles]:
        """`BARRED` or 0: for each tag as the first, and for each move from a tag to the next."""

    @abstractmethod
    def to_tags(self, value: Stored, passage: Passage, question: QuestionSpec) -> Places:
        """With -1 where the answer has no use."""

    @abstractmethod
    def to_value(self, tags: Places, passage: Passage, question: QuestionSpec) -> Stored: ...

    @abstractmethod
    def tags_of(self, label: int) -> list[int]:
        """For a label's place among the offered."""

    def describe(self, question: QuestionSpec) -> list[Document]:
        return []

    def train(
        self,
        question: QuestionSpec,
        space: Space,
        gold: Batch,
        values: Sequence[Stored],
        descriptions: Features,
        rng: np.random.Generator,
    ) -> Training:
        passages = [self.cut(passage, question) for passage in gold.passages]
        paths = [self.to_tags(v, p, question) for v, p in zip(values, passages, strict=True)]
        useful = rng.permutation(np.flatnonzero([(path >= 0).any() for path in paths]))
        if not (len(useful) and question.offered):
            return untrained(question, len(gold))
        sizes = np.cumsum([len(paths[row]) for row in useful])
        useful = useful[: sizes.searchsorted(MOST_TOKENS) + 1]
        tokens = clues.read_tokens([passages[row] for row in useful])
        tags, lexicon = np.concatenate([paths[row] for row in useful]), pieces_of(space.encoder)
        seed = int(rng.integers(2**32))

        def without(fold: int | None) -> Tagger:
            taught = np.where(tokens.chains.owners % FOLDS == fold, -1, tags)
            crf = fit_crf(
                tokens, taught, self.bars(question)[1], lexicon, np.random.default_rng(seed)
            )
            return Tagger(question, self, crf, Confidence())

        # A CRF is far too sure of its own gold, so one fold is held out to learn by how much.
        rows = useful[::FOLDS]
        pilot = without(0).recalibrated(gold[rows], [values[row] for row in rows])
        model = replace(without(None), confidence=pilot.confidence)

        def hold_out() -> HeldOut:
            held = HeldOut([NO_PREDICTION] * len(gold), np.zeros(len(gold)))
            folds = np.full(len(gold), FOLDS)
            folds[useful] = np.arange(len(useful)) % FOLDS
            for fold in np.unique(folds):
                judge = pilot if fold == 0 else model if fold == FOLDS else without(fold)
                rows = np.flatnonzero(folds == fold)
                readings = replace(judge, confidence=model.confidence).read(gold[rows])
                for row, reading in zip(rows, readings, strict=True):
                    held.predictions[row] = reading.prediction
                    held.doubts[row] = reading.doubt(paths[row])
            return held

        return Training(model, hold_out, len(gold) - len(useful))

    def restore(self, bundle: Bundle, question: QuestionSpec) -> Predictor:
        if bundle.settings["version"] != clues.VERSION:
            raise DamagedFile("This model is from another version of Goldsmith. Train it again.")
        arrays = bundle.arrays
        pieces, weights = Pieces.from_array(arrays["pieces"]), arrays["weights"]
        crf = Crf(arrays["clues"], weights, pieces, arrays["piece_weights"], arrays["moves"])
        tags = len(self.bars(question)[0])
        matrices = (weights, crf.piece_weights, crf.moves)
        for matrix, rows in zip(
            matrices, (len(crf.clues) + 1, len(pieces.spellings), tags), strict=True
        ):
            if matrix.shape != (rows, tags) or not np.isfinite(matrix).all():
                raise ValueError("The weights do not fit the labels.")
        return Tagger(question, self, crf, Confidence(*map(float, bundle.settings["confidence"])))


@dataclass(frozen=True, eq=False)
class Reading:
    prediction: Prediction
    belief: float  # the chance of the path, before calibration
    path: Places
    chances: Singles  # tokens × tags

    def doubt(self, gold: Places) -> float:
        """A long answer is never likely as a whole, so the doubt is that of its worst token."""
        rows = np.flatnonzero((gold >= 0) & (gold != self.path))
        gaps = self.chances[rows, self.path[rows]] - self.chances[rows, gold[rows]]
        return min(1.0, float(gaps.max(initial=0)))


@dataclass(frozen=True, eq=False)
class Tagger(Predictor):
    question: QuestionSpec
    learner: TagLearner
    crf: Crf
    confidence: Confidence

    @property
    def reads_examples(self) -> bool:
        return True

    def predict(self, batch: Batch) -> list[Prediction]:
        return [reading.prediction for reading in self.read(batch)]

    def odds(self, batch: Batch, wanted: str | None = None) -> Floats:
        """Of the item's least sure token, or of the one likeliest to have the wanted label."""
        labels = offered_ids(self.question)
        sought = self.learner.tags_of(labels.index(wanted)) if wanted in labels else []
        rows = []
        for _, chains, scores in self._scored(batch):
            for chances in chains.split(chains.beliefs(scores, self.crf.moves).tags):
                if wanted is not None:
                    rows.append(either(chances[:, sought].sum(axis=1).max(initial=0)[None])[0])
                elif len(chances) and chances.shape[1] > 1:
                    rows.append(chances[chances.max(axis=1).argmin()].copy())
                else:
                    rows.append(np.eye(1, max(2, chances.shape[1]))[0])
        return np.array(rows, np.float64).clip(0, 1) if rows else np.zeros((0, 2))

    def recalibrated(self, validation: Batch, values: Sequence[Stored]) -> "Tagger":
        kind = kind_of(self.question)
        pairs = zip(self.read(validation), values, strict=True)
        found = [
            (reading.belief, reading.prediction.value == kind.current(value, self.question))
            for reading, value in pairs
            if reading.prediction.value is not None
        ]
        beliefs, right = np.array(found).reshape(-1, 2).T
        return replace(self, confidence=self.confidence.fitted(beliefs, right))

    def bundle(self) -> Bundle:
        names = tuple(label.name for label in self.question.offered)
        settings = {"version": clues.VERSION, "confidence": astuple(self.confidence)}
        arrays = vars(self.crf) | {"pieces": self.crf.pieces.to_array()}
        return Bundle(f"auto-{self.learner.kind}", names, settings, arrays)

    def read(self, batch: Batch) -> Iterator[Reading]:
        for passages, chains, scores in self._scored(batch):
            leaning = scores.copy()
            leaning[:, 0] -= self.learner.reluctance
            found = chains.beliefs(scores, self.crf.moves)
            best = chains.best(leaning, self.crf.moves)
            beliefs = np.exp(chains.score(best, scores, self.crf.moves) - found.totals)
            parts = (
                beliefs,
                self.confidence.of(beliefs),
                chains.split(best),
                chains.split(found.tags),
            )
            for passage, belief, sure, path, chances in zip(passages, *parts, strict=True):
                value = self.learner.to_value(path, passage, self.question)
                prediction = Prediction(value, float(sure)) if len(path) else NO_PREDICTION
                yield Reading(prediction, belief, path, chances)

    def _scored(self, batch: Batch) -> Iterator[tuple[list[Passage], Chains, Singles]]:
        passages, size = [], 0
        for number, passage in enumerate(batch.passages, 1):
            passages.append(self.learner.cut(passage, self.question))
            size += len(passages[-1].tokens)
            if size >= TOKENS_AT_ONCE or number == len(batch):
                tokens = clues.read_tokens(passages)
                scores, chains = self.crf.scores(tokens), tokens.chains
                scores[chains.firsts] += self.learner.bars(self.question)[0]
                yield passages, chains, scores
                passages, size = [], 0
