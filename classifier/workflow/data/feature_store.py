"""Reads the features that `embedding` has stored, and counts n-grams for items that have none."""

from collections.abc import Sequence

import numpy as np
from django.core.files.storage import default_storage
from numpy.typing import NDArray

from annotation.models import Project
from annotation.workflow.annotate import assistance
from classifier.learning.encoders.features import SHARD, Features, concatenate, featurize
from classifier.learning.learners.base import Batch
from classifier.learning.saving import DamagedFile
from classifier.models import Encoding, Shard
from classifier.workflow.data import datasets, encoders

Keys = NDArray[np.int64]
Mask = NDArray[np.bool_]

MAX_HELD = 200 * 2**20  # bytes of shards that a store keeps once it has read them
MAX_HELD_FOR = 12_000  # items; a request for more is for training, which needs the memory


def unpacked(numbers: bytes | memoryview) -> Keys:
    return np.frombuffer(numbers, "<i8")


def packed(numbers: Sequence[int] | Keys) -> bytes:
    return np.asarray(numbers, "<i8").tobytes()


def load(shard: Shard) -> Features | None:
    try:
        with default_storage.open(str(shard.file), "rb") as file:
            return Features.from_bytes(file.read())
    except (FileNotFoundError, DamagedFile):
        return None


class FeatureStore:
    """A project's features as they stand now, with the vectors of one encoder or of none.

    Make one for a piece of work and ask it many times: it reads its index once.
    """

    def __init__(self, project: Project, encoder: str | None) -> None:
        self.project, self.encoder = project, encoder or ""
        shards = Shard.objects.filter(project=project).order_by("pk")
        corrected = assistance.text_origins(project)
        self.shards = list(shards if corrected else shards.defer("origins"))
        keys = np.concatenate([np.zeros(0, np.int64), *(unpacked(s.keys) for s in self.shards)])
        if corrected and self.shards:  # rows that were made from an earlier text match no item
            origins = np.concatenate([unpacked(shard.origins) for shard in self.shards])
            for row in np.flatnonzero(np.isin(keys, list(corrected))):
                if origins[row] != corrected[int(keys[row])]:
                    keys[row] = -1
        self._places = np.argsort(keys, kind="stable")
        self._keys = keys[self._places]
        self._starts = np.cumsum([0, *(shard.items for shard in self.shards)])
        self._held: dict[int, Features] = {}
        self._held_bytes = 0

    def batch(self, keys: Sequence[int], examples: bool = False) -> Batch:
        """Row for row. Give a model's `reads_examples`, and some 50,000 keys at most."""
        if not examples:
            return Batch(self.features(keys))
        found = datasets.examples(self.project, keys)
        return Batch(self.features(keys, passages=False), found, encoders.opened)

    def pooled(self, keys: Sequence[int], passages: bool = True) -> Features:
        """One row for all of each text. Only a few items' passages are held at a time."""
        batches = datasets.in_batches(keys) if passages else [list(keys)]
        return concatenate([self.features(some, passages).pooled() for some in batches])

    def features(self, keys: Sequence[int], passages: bool = True) -> Features:
        """`embedded` tells which rows have vectors."""
        shards, rows = self._find(keys)
        parts, order = [], []
        if not (hold := len(keys) <= MAX_HELD_FOR):
            self._held, self._held_bytes = {}, 0
        for number in np.unique(shards[shards >= 0]):
            own = np.flatnonzero(shards == number)
            if (stored := self.read(self.shards[number], hold)) is None:
                shards[own] = -1
            else:
                parts.append((stored if passages else stored.openings())[rows[own]])
                order.append(own)
        missing = np.flatnonzero(shards < 0)
        for start in range(0, len(missing), SHARD):
            own = missing[start : start + SHARD]
            found = datasets.documents([keys[place] for place in own.tolist()])
            parts.append(featurize(found, passages=passages))
            order.append(own)
        joined = concatenate(parts)
        return joined[np.argsort(np.concatenate(order))] if parts else joined

    def embedded(self, keys: Sequence[int]) -> Mask:
        """Which of these items have vectors, found without reading any file."""
        ours = [bool(self.encoder) and shard.encoder == self.encoder for shard in self.shards]
        return np.array([*ours, False])[self._find(keys)[0]]

    def read(self, shard: Shard, hold: bool = True) -> Features | None:
        """None if the file is lost or damaged. It is then computed again."""
        if shard.pk in self._held:
            return self._held[shard.pk]
        if (found := load(shard)) is None:
            if Shard.objects.filter(pk=shard.pk).delete()[0]:
                Encoding.objects.filter(project=self.project).update(seen="")
            return None
        if shard.encoder != self.encoder:
            found = found.without_vectors()
        if hold and self._held_bytes + shard.size <= MAX_HELD:
            self._held[shard.pk] = found
            self._held_bytes += shard.size
        return found

    def _find(self, keys: Sequence[int]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Each item's place in `shards`, or -1, and its row there. The newest shard wins."""
        wanted = np.asarray(keys, np.int64)
        if not len(self._keys):
            return np.full(len(wanted), -1), np.zeros(len(wanted), np.intp)
        at = np.searchsorted(self._keys, wanted, side="right") - 1
        places = self._places[at]
        shards = np.searchsorted(self._starts, places, side="right") - 1
        return np.where(self._keys[at] == wanted, shards, -1), places - self._starts[shards]
