"""What is computed once for each item, and stored. Nothing here is fitted to other items."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import safetensors.numpy
from numpy.typing import ArrayLike, NDArray
from safetensors import SafetensorError
from scipy.sparse import csr_array, vstack

from classifier.learning.documents import Document
from classifier.learning.encoders.encoder import Encoder
from classifier.learning.encoders.ngrams import BUCKETS, count_ngrams
from classifier.learning.passages import LONG, passages_of, size_of
from classifier.learning.saving import Arrays, DamagedFile, pack, under, within

VERSION = 1  # raise it whenever the same document would get other features, rounding aside
SHARD = 2000  # items: a few megabytes, and seconds of encoding that a crash can lose
SHARD_CHARACTERS = 1_000_000  # the same, for long texts
AT_ONCE = 10_000  # passages whose vectors are widened to floats together
VECTORS = ("middle", "upper", "last", "target")  # the encoder's blocks, in order
NGRAMS = ("words", "characters", "nearby")
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class PassageFeatures:
    """A row for each passage of some items, item after item. A short item has none."""

    rows: "Features"
    lengths: NDArray[np.intp]  # for each item, its number of passages
    places: NDArray[np.int32]  # for each passage: start, end, and size in bytes

    @cached_property
    def owners(self) -> NDArray[np.intp]:
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    def of_items(self, index: Any) -> "PassageFeatures | None":
        lengths, ends = self.lengths[index], np.cumsum(self.lengths)[index]
        rows = np.arange(lengths.sum()) + np.repeat(ends - np.cumsum(lengths), lengths)
        return PassageFeatures(self.rows[rows], lengths, self.places[rows]) if len(rows) else None


@dataclass(frozen=True, eq=False)
class Features:
    """One row per item. A vector is its `codes` times its scale; a scale of 0 means "none yet".

    The row of a long item is made from its opening, and `passages` cover all of it.
    """

    counts: dict[str, csr_array]
    codes: NDArray[np.signedinteger]  # items × blocks × width; 8 bits, or 16 once `pooled`
    scales: NDArray[np.float32]  # items × blocks
    encoder: str | None = None
    passages: PassageFeatures | None = None

    def __len__(self) -> int:
        return len(self.scales)

    def __getitem__(self, rows: slice | ArrayLike) -> "Features":
        """By a slice, a list of row numbers or a mask."""
        index: Any = rows if isinstance(rows, slice) else np.asarray(rows)
        if not isinstance(index, slice) and index.dtype != bool:
            index = index.astype(np.intp)
        counts = {name: matrix[index] for name, matrix in self.counts.items()}
        passages = self.passages.of_items(index) if self.passages else None
        return Features(counts, self.codes[index], self.scales[index], self.encoder, passages)

    @property
    def embedded(self) -> NDArray[np.bool_]:
        return self.scales.sum(axis=1) > 0

    def shards(self, size: int = SHARD) -> Iterator["Features"]:
        return (self[start : start + size] for start in range(0, len(self), size))

    def with_vectors(self, vectors: NDArray[np.float32], encoder: str) -> "Features":
        """These n-grams, with what `Encoder.encode` made of the same documents."""
        if len(vectors) != len(self):
            raise ValueError(f"There are {len(vectors)} vectors for {len(self)} items.")
        codes, scales = quantized(vectors, np.int8)
        return replace(self, codes=codes, scales=scales, encoder=encoder)

    def without_vectors(self) -> "Features":
        codes, scales = self.codes[:, :0, :0].copy(), self.scales[:, :0].copy()
        passages = self.passages and replace(
            self.passages, rows=self.passages.rows.without_vectors()
        )
        return Features(self.counts, codes, scales, None, passages)

    def named(self, encoder: str | None) -> "Features":
        """With the encoder under another name, such as the one that a model knows it by."""
        passages = self.passages and replace(self.passages, rows=self.passages.rows.named(encoder))
        return replace(self, encoder=encoder, passages=passages)

    def openings(self) -> "Features":
        return replace(self, passages=None)

    def pooled(self, chosen: NDArray[np.bool_] | None = None) -> "Features":
        """Each long item's row made anew from its passages: from the `chosen` ones, or from all.

        N-grams add up, and vectors are averaged by size. Beside all passages the opening counts
        too, and the more so the shorter the text, so that no row jumps where texts turn long.
        """
        if not (passages := self.passages):
            return self
        rows = np.arange(len(passages.rows)) if chosen is None else np.flatnonzero(chosen)
        owners, sizes = passages.owners[rows], passages.places[rows, 2]
        totals = np.bincount(owners, sizes, len(self))
        short = totals == 0

        def by_owner(values: NDArray[Any]) -> csr_array:
            places = (owners.astype(np.int32), rows.astype(np.int32))
            return csr_array((values, places), shape=(len(self), len(passages.rows)))

        counts, summing = {}, by_owner(np.ones(len(rows), np.int32))
        for name, own in self.counts.items():
            summed = summing @ passages.rows.counts[name] + own.multiply(short[:, None]).tocsr()
            summed.data = summed.data.clip(max=255).astype(np.uint8)
            counts[name] = summed
        opening = np.minimum(1, LONG / totals.clip(min=1)) if chosen is None else short
        shares = (1 - opening[owners]) * sizes / totals[owners]
        vectors = self.codes * (self.scales * opening[:, None]).astype(np.float32)[..., None]
        for block, scales in enumerate(passages.rows.scales.T):
            weights = by_owner((shares * scales[rows]).astype(np.float32))
            for start in range(0, len(passages.rows), AT_ONCE):
                some = slice(start, start + AT_ONCE)
                vectors[:, block] += weights[:, some] @ passages.rows.codes[some, block]
        # Means of many passages lie close together, and 8 bits would not tell them apart.
        return Features(counts, *quantized(vectors, np.int16), self.encoder)

    def to_bytes(self) -> bytes:
        arrays = {"version": np.array([VERSION]), **self._arrays()}
        if passages := self.passages:
            own: Arrays = {"lengths": passages.lengths, "places": passages.places}
            arrays |= within("passages", passages.rows._arrays() | own)
        return pack(arrays)

    def _arrays(self) -> Arrays:
        arrays: Arrays = {
            "encoder": np.frombuffer((self.encoder or "").encode(), np.uint8),
            "codes": self.codes,
            "scales": self.scales,
        }
        for name, matrix in self.counts.items():
            arrays[f"{name}.counts"] = matrix.data
            arrays[f"{name}.columns"] = matrix.indices.astype(np.int32)
            arrays[f"{name}.ends"] = matrix.indptr.astype(np.int32)
        return arrays

    @classmethod
    def from_bytes(cls, content: bytes) -> "Features":
        try:
            arrays = safetensors.numpy.load(content)
            if arrays["version"][0] != VERSION:
                raise ValueError
            return cls._from_arrays(arrays)
        except (SafetensorError, LookupError, ValueError):
            raise DamagedFile(
                "These features are damaged, or from another version. Compute them again."
            ) from None

    @classmethod
    def _from_arrays(cls, arrays: Arrays) -> "Features":
        codes, scales, counts, passages = arrays["codes"], arrays["scales"], {}, None
        if codes.shape[:2] != scales.shape:
            raise ValueError
        for name in NGRAMS:
            parts = tuple(arrays[f"{name}.{part}"] for part in ("counts", "columns", "ends"))
            counts[name] = csr_array(parts, shape=(len(codes), BUCKETS))
            counts[name].check_format()  # scipy trusts the indices in all else
        if own := under("passages", arrays):
            rows, lengths, places = cls._from_arrays(own), own["lengths"], own["places"]
            if (len(lengths), lengths.sum(), places.shape) != (
                len(codes),
                len(rows),
                (len(rows), 3),
            ):
                raise ValueError
            passages = PassageFeatures(rows, lengths, places)
        return cls(counts, codes, scales, arrays["encoder"].tobytes().decode() or None, passages)


def quantized(
    vectors: NDArray[np.float32], whole: type[np.signedinteger]
) -> tuple[NDArray[np.signedinteger], NDArray[np.float32]]:
    """Vectors along the last axis, as whole numbers and a scale for each."""
    scales = np.abs(vectors).max(axis=-1, initial=0) / np.float32(np.iinfo(whole).max)
    return np.rint(vectors / np.where(scales > 0, scales, 1)[..., None]).astype(whole), scales


def in_shards(
    things: Iterable[T],
    length: Callable[[T], int],
    items: int = SHARD,
    size: int = SHARD_CHARACTERS,
) -> Iterator[list[T]]:
    """Lists that end once they have so many `items`, or their lengths add up to `size`."""
    some: list[T] = []
    total = 0
    for thing in things:
        some.append(thing)
        total += length(thing)
        if len(some) >= items or total >= size:
            yield some
            some, total = [], 0
    if some:
        yield some


def featurize(
    documents: Sequence[Document], encoder: Encoder | None = None, passages: bool = True
) -> Features:
    """N-grams, which are quick, and with an encoder also vectors, which are slow.

    Without `passages`, only the opening of a long text is read.
    """
    features = _rows_of(documents, encoder)
    cuts = [passages_of(document) for document in documents] if passages else []
    if not (every := [each for cut in cuts for each in cut]):
        return features
    texts = [Document(each.text) for each in every]
    parts = [_rows_of(texts[at : at + SHARD], encoder) for at in range(0, len(texts), SHARD)]
    places = np.array([(each.start, each.end, size_of(each.text)) for each in every], np.int32)
    lengths = np.array([len(cut) for cut in cuts], np.intp)
    return replace(features, passages=PassageFeatures(concatenate(parts), lengths, places))


def _rows_of(documents: Sequence[Document], encoder: Encoder | None) -> Features:
    n = len(documents)
    bare = Features(count_ngrams(documents), np.zeros((n, 0, 0), np.int8), np.zeros((n, 0), "f4"))
    return bare.with_vectors(encoder.encode(documents), encoder.name) if encoder else bare


def concatenate(parts: Sequence[Features]) -> Features:
    """Parts with and without vectors may be mixed, but not the vectors of two encoders."""
    if not parts:
        return featurize([])
    encoders = {part.encoder for part in parts if part.encoder}
    if len(encoders) > 1:
        raise ValueError(f"Features of different encoders cannot be joined: {sorted(encoders)}.")
    blocks, width = (max(part.codes.shape[axis] for part in parts) for axis in (1, 2))
    whole = np.result_type(*{part.codes.dtype for part in parts})
    codes = np.zeros((sum(map(len, parts)), blocks, width), whole)
    scales = np.zeros(codes.shape[:2], np.float32)
    start = 0
    for part in parts:
        rows, held = slice(start, start + len(part)), part.scales.shape[1]
        if held:
            codes[rows, :held], scales[rows, :held] = part.codes, part.scales
        start = rows.stop
    counts = {name: vstack([part.counts[name] for part in parts], format="csr") for name in NGRAMS}
    return Features(counts, codes, scales, next(iter(encoders), None), _joined_passages(parts))


def _joined_passages(parts: Sequence[Features]) -> PassageFeatures | None:
    if not (held := [part.passages for part in parts if part.passages]):
        return None
    lengths = [p.passages.lengths if p.passages else np.zeros(len(p), np.intp) for p in parts]
    rows, places = concatenate([each.rows for each in held]), [each.places for each in held]
    return PassageFeatures(rows, np.concatenate(lengths), np.concatenate(places))
