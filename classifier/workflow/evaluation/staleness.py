"""What a stored figure was measured on, and whether that still holds.

Every score, curve and promise that is stored has its `FigureInputs`: the labels, the gold and the
features. Whatever shows or exports one first asks `Present.why_stale`. Further gold makes nothing
stale, as a figure stays true of the items that it names. Nor does a new name for a label.
"""

import hashlib
import json
import zlib
from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import timedelta
from functools import cache, cached_property
from typing import Any

import numpy as np
from django.db.models import Q, TextField
from django.db.models.functions import Cast

from annotation.kinds import BadValue, QuestionSpec, Stored, with_classes
from annotation.models import Project
from annotation.workflow.annotate import assistance
from annotation.workflow.core.transactions import bare, batched
from classifier.learning.encoders.pretrained import other_weights
from classifier.models import Run
from classifier.workflow.data import encoders
from classifier.workflow.data.feature_store import FeatureStore, packed, unpacked
from classifier.workflow.trained import inference, runs, schedule

# While a large project is being encoded, a few new items always lack their vectors. Figures would
# hardly ever be shown if each of those made them stale.
FEW_UNREAD = 0.05  # of a split's items
AT_ONCE = 5000

LABELS_CHANGED = "The question’s labels have changed since this was measured."
GOLD_CHANGED = "Some of the {split} gold has been changed or removed since this was measured."
READ_SINCE = "This was measured before the encoder had read the items."
ENCODER_CHANGED = "The encoder has changed since this was measured."
UNKNOWN = "It is not known what this was measured on."


@dataclass(frozen=True)
class GoldUsed:
    """Some gold of one split."""

    packed_keys: str
    digest: str  # of their gold
    unread: int = 0  # by the encoder

    @cached_property
    def keys(self) -> list[int]:
        steps = unpacked(zlib.decompress(b64decode(self.packed_keys)))
        return list(np.cumsum(steps).tolist())

    def are_many(self, items: int) -> bool:
        return items > FEW_UNREAD * len(self.keys)


@dataclass(frozen=True)
class FigureInputs:
    labels: str  # a digest of which labels there are, how they are merged, and the kind's settings
    names: dict[str, str]  # by label id
    gold: dict[str, GoldUsed] = field(default_factory=dict)  # by split
    gold_changes: int | None = None  # the project's count: while that stays, so does all gold
    encoder: str | None = None  # that the project had chosen; None if it has no part in the figure
    revision: str = ""

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def is_interim(self) -> bool:
        """Whether the encoder had yet to read many of the items."""
        return any(each.are_many(each.unread) for each in self.gold.values())

    def names_today(self, question: QuestionSpec) -> dict[str, str]:
        """By each label's name at the time, the name of the label that it stands for today."""
        return {name: question.names.get(key, name) for key, name in self.names.items()}

    def counts_today(self, counts: Mapping[str, int], question: QuestionSpec) -> dict[str, int]:
        """Counts by each label's name at the time, added up by `names_today`."""
        names, found = self.names_today(question), Counter[str]()
        for name, items in counts.items():
            found[names.get(name, name)] += items
        return dict(found)


def from_json(stored: Mapping[str, Any] | None) -> FigureInputs | None:
    if stored is None:
        return None
    gold = {split: GoldUsed(**each) for split, each in stored["gold"].items()}
    return FigureInputs(**{**stored, "gold": gold})


def record(
    question: QuestionSpec,
    gold: runs.GoldBySplit,
    store: FeatureStore | None = None,
    gold_changes: int | None = None,
) -> FigureInputs:
    """Of a large split, the same random part that `inference` scores on."""
    names = {label.id: label.name for label in with_classes(question).labels}
    encoded = store if store and store.encoder else None
    splits = {}
    for split, every in gold.items():
        some = inference.sample(every, question)
        steps = zlib.compress(packed(np.diff([0, *some.keys])))
        unread = len(some) - int(encoded.embedded(some.keys).sum()) if encoded else 0
        splits[str(split)] = GoldUsed(b64encode(steps).decode(), _digest(some.values), unread)
    features = (store.encoder, encoders.revision(store.project)) if store else ()
    return FigureInputs(_labels(question), names, splits, gold_changes, *features)


def _labels(question: QuestionSpec) -> str:
    every = with_classes(question).all_labels
    labels = sorted((each.id, each.merged_into or "", not each.is_offered) for each in every)
    return _digest([labels, question.settings])


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


@dataclass(frozen=True, eq=False)
class Present:
    """A question as it stands. Make one for a request or a job: it reads each thing once."""

    project: Project
    question: QuestionSpec
    _gold: dict[str, dict[int, Stored]] = field(default_factory=dict)

    def why_stale(self, inputs: FigureInputs | None, *splits: str, finished: bool = False) -> str:
        """Why a figure on the gold of these splits no longer holds, or "" if it does.

        A `finished` figure is about work that a model has done, so it outlasts a new encoder.
        """
        if inputs is None:
            return UNKNOWN
        if inputs.labels != self._labels:
            return LABELS_CHANGED
        if inputs.gold_changes != self.project.gold_changes:
            for split in inputs.gold.keys() & splits:
                used = inputs.gold[split]
                if _digest(self._values(split, used.keys)) != used.digest:
                    return GOLD_CHANGED.format(split=split)
        return "" if inputs.encoder is None else self._about_features(inputs, finished)

    def has_read_more(self, inputs: FigureInputs | None) -> bool:
        """Whether the encoder has since read many of the items that it had not."""
        for each in inputs.gold.values() if inputs else ():
            if each.are_many(each.unread):
                unread = len(each.keys) - int(self._store.embedded(each.keys).sum())
                if each.are_many(each.unread - unread):
                    return True
        return False

    def of_run(self, run: Run) -> FigureInputs | None:
        return from_json(run.inputs) or self._inferred(run)

    def inferred_labels(self, counts: Mapping[str, int]) -> FigureInputs:
        """For a run without `inputs`, from its counts of the labels that it could give, by name."""
        question, names = with_classes(self.question), {}
        for name in counts:
            with suppress(BadValue):
                names[question.named(name).id] = name
        same = names.keys() == {label.id for label in question.offered}
        return FigureInputs(self._labels if same or not counts else "", names)

    def _inferred(self, run: Run) -> FigureInputs | None:
        """A run from before `Run.inputs` has its gold on file, and the jobs tell the rest."""
        if hasattr(run, "experiment"):  # its promises rest on later gold than that
            return None
        try:
            gold = record(self.question, runs.gold_seen(run)).gold
        except (FileNotFoundError, KeyError):  # the file is lost, or one of its labels deleted
            return None
        began = run.created_at - timedelta(seconds=run.seconds)
        later = Q(finished_at=None) | Q(finished_at__gte=began)
        reading = schedule.embedding_jobs(self.project).filter(later, created_at__lt=run.created_at)
        encoder = run.encoder
        if self._store.encoder and reading.exists():
            encoder = encoder or self._store.encoder
            gold = {split: replace(each, unread=len(each.keys)) for split, each in gold.items()}
        elif not encoder and not schedule.stored_items(self.project, self._store.encoder):
            encoder = self._store.encoder  # it cannot be had, so n-grams are all there is
        return replace(self.inferred_labels(run.label_counts), gold=gold, encoder=encoder)

    def _about_features(self, inputs: FigureInputs, finished: bool) -> str:
        encoder, revision = self._encoder
        if inputs.encoder != encoder or other_weights(inputs.revision, revision):
            return ENCODER_CHANGED if inputs.is_interim or not finished else ""
        return READ_SINCE if self.has_read_more(inputs) else ""

    def _values(self, split: str, keys: list[int]) -> list[Stored]:
        """Today's gold of these items, and None where there is none."""
        gold, known = assistance.gold_of(self.question, split), self._gold.setdefault(split, {})
        rows = gold.order_by().values_list("item", Cast("value", TextField()))
        parse = cache(json.loads)  # thousands of items share a few answers
        for some in batched([key for key in keys if key not in known], AT_ONCE):
            known |= dict.fromkeys(some)
            known |= {key: parse(written) for key, written in rows.filter(item__in=bare(some))}
        return [known[key] for key in keys]

    @cached_property
    def _labels(self) -> str:
        return _labels(self.question)

    @cached_property
    def _encoder(self) -> tuple[str, str]:
        return encoders.chosen(self.project), encoders.revision(self.project)

    @cached_property
    def _store(self) -> FeatureStore:
        return FeatureStore(self.project, self._encoder[0])
