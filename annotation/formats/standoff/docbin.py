"""spaCy's DocBin: a .spacy file, or a zip of them. It is MessagePack, so reading runs no code."""

import struct
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate, chain
from pathlib import PurePosixPath
from typing import Any, BinaryIO

import msgpack

from annotation.formats import limits
from annotation.formats.standoff import folders
from annotation.formats.standoff.document import ITEM_COLUMNS
from annotation.formats.standoff.spacy_strings import SYMBOLS, string_id
from annotation.formats.tables import archive
from annotation.formats.tables.columns import split_named
from annotation.formats.tables.table import EMPTY, BadRow, FormatError, Row, Table, quoted

FORMAT, SUFFIX = "docbin", ".spacy"
SPAN = struct.Struct(">QQQllll")  # id, kb_id, label, first token, last + 1, start, end
INSIDE, OUTSIDE, BEGINS = 1, 2, 3  # the values of ENT_IOB, where 0 says that nobody looked
DAMAGED = "The file is no DocBin of spaCy, or is damaged. Save it again with DocBin.to_disk."
_NOT_READ = {"HEAD": "dependencies", "LEMMA": "lemmas", "MORPH": "morphology"}
_RELATIONS = ("._.", "rel", None, None)  # `doc._.rel`, as in spaCy's tutorial on relations
_Spans = list[dict[str, Any]]


def is_docbin(file: BinaryIO) -> bool:
    file.seek(0)
    try:
        start = zlib.decompressobj().decompress(file.read(4096), 16)
    except zlib.error:
        return False
    return start[1:].startswith((b"\xa7version", b"\xa5attrs"))


def read_docbin(file: BinaryIO, name: str) -> Table:
    tally: Counter[str] = Counter()
    notes: list[str] = []
    documents = []
    for path, content in _files(file, name):
        with _decoding(path):
            found = list(_BinReader(content, tally).documents())
        if split := folders.split_of_file(path.name):
            notes.append(f"By its name, {quoted(path.name)} holds the {split} split.")
        documents += [(path, {"split": split} | cells if split else cells) for cells in found]
    if not documents:
        raise FormatError(EMPTY)
    _name_annotators(documents)
    cells = [each for _, each in documents]
    _choose_labels(cells)
    answers = _name_answers(cells)
    columns = [column for column in ITEM_COLUMNS if any(column in each for each in cells)]
    notes += [f"{what}: {n:,}." for what, n in tally.items() if n]
    done = 0

    def rows() -> Iterator[Row | BadRow]:
        nonlocal done
        for done, each in enumerate(cells, 1):
            yield Row(done, each)

    return Table(FORMAT, None, [*columns, *answers], rows(), lambda: done / len(cells), notes)


def _files(file: BinaryIO, name: str) -> Iterator[tuple[PurePosixPath, bytes]]:
    file.seek(0)
    if file.read(2) != b"PK":
        limits.check_fits_in_memory(file.seek(0, 2), "DocBin")
        file.seek(0)
        yield PurePosixPath(name), file.read()
        return
    packed, members = archive.open_members(file)
    for path, member in members.items():
        if path.suffix.lower() == SUFFIX:
            yield path, archive.read_member(packed, member)


@contextmanager
def _decoding(path: PurePosixPath) -> Iterator[None]:
    """Any part of a damaged file may be of the wrong type or length."""
    try:
        yield
    except FormatError:
        raise
    except (zlib.error, struct.error, ValueError, TypeError, LookupError, AttributeError):
        raise FormatError(f"{quoted(path.name)}: {DAMAGED}") from None


def _unpacked(data: bytes) -> Any:
    return msgpack.unpackb(data, use_list=False, strict_map_key=False)


class _BinReader:
    """One file. Its tokens are the rows of one array, with a column for each attribute."""

    def __init__(self, content: bytes, tally: Counter[str]) -> None:
        import numpy as np  # Slow to load, and each large file is read by a new process.

        data = zlib.decompressobj().decompress(content, limits.MAX_IN_MEMORY_BYTES + 1)
        limits.check_fits_in_memory(len(data), "DocBin")
        self.parts, self.tally = _unpacked(data), tally
        self.strings = {string_id(s): s for s in chain(SYMBOLS, self.parts["strings"])}
        attributes = self.parts["attrs"]
        array = np.frombuffer(self.parts["tokens"], "<u8").reshape(-1, len(attributes))
        self.columns = {self.strings[each]: array[:, n] for n, each in enumerate(attributes)}
        self.spaces = np.frombuffer(self.parts["spaces"], bool)
        self.lengths: list[int] = np.frombuffer(self.parts["lengths"], "<u4").tolist()

    def documents(self) -> Iterator[dict[str, Any]]:
        first, lengths = 0, self.lengths
        if not sum(lengths) == len(self.spaces) == len(self.columns["ORTH"]):
            raise ValueError("The parts count different numbers of tokens.")
        for number, length in enumerate(lengths):
            yield self._document(number, slice(first, first + length))
            first += length

    def _of(self, part: str, number: int) -> Any:
        return self.parts[part][number] if self.parts.get(part) else None

    def _column(self, name: str, rows: slice) -> list[int]:
        return self.columns[name][rows].tolist() if name in self.columns else []

    def _document(self, number: int, rows: slice) -> dict[str, Any]:
        words = [self.strings[each] for each in self._column("ORTH", rows)]
        spaced = [w + " " * s for w, s in zip(words, self.spaces[rows].tolist(), strict=True)]
        starts = accumulate(map(len, spaced), initial=0)
        places = [(at, at + len(word)) for at, word in zip(starts, words, strict=False)]
        visible = [n for n, word in enumerate(words) if word.strip()]
        cells: dict[str, Any] = {"text": "".join(spaced), "tokens": [places[n] for n in visible]}
        layers = self._groups(self._of("span_groups", number))
        if (entities := self._entities(rows, places)) is not None:
            layers["ents"] = {"spans": entities}
        if packed := self._of("user_data", number):
            cells |= self._user_data(_unpacked(packed), places, layers)
        if any(tags := self._column("TAG", rows)) or any(tags := self._column("POS", rows)):
            if all(tags[n] for n in visible):
                cells["tags"] = [self.strings[tags[n]] for n in visible]
            else:
                self.tally["Documents whose tags were left out, as some tokens have none"] += 1
        for name, what in _NOT_READ.items():
            self.tally[f"Documents whose {what} were left out"] += any(self._column(name, rows))
        if scores := self._of("cats", number):
            cells["label"] = {str(name): float(score) for name, score in scores.items()}
        return cells | {"layers": layers}

    def _entities(self, rows: slice, places: list[tuple[int, int]]) -> _Spans | None:
        tags, types = self._column("ENT_IOB", rows), self._column("ENT_TYPE", rows)
        links = self._column("ENT_KB_ID", rows) or [0] * len(types)
        if not any(tags) or not types:
            return None
        spans: _Spans = []
        for n, (tag, (start, end)) in enumerate(zip(tags, places, strict=True)):
            if tag == INSIDE and spans and types[n] and types[n - 1] == types[n]:
                spans[-1]["end"] = end
            elif tag in (INSIDE, BEGINS) and types[n]:
                spans.append(self._span(start, end, types[n], links[n]))
        return spans

    def _span(self, start: int, end: int, label: int, entry: int) -> dict[str, Any]:
        span = {"start": start, "end": end, "label": self.strings[label] or "span"}
        if note := self.strings.get(entry):
            self.tally["Ids in a knowledge base, each kept as its span’s note"] += 1
            span["note"] = note
        return span

    def _groups(self, packed: bytes | None) -> dict[str, dict[str, Any]]:
        """By name. Before spaCy 3.4 they are a list, and since then a map to their keys."""
        groups = {}
        found = _unpacked(packed) if packed else ()
        for each in found:
            group = _unpacked(each)
            unpacked = map(SPAN.unpack, group["spans"])
            spans = [self._span(a, b, label, entry) for _, entry, label, _, _, a, b in unpacked]
            ours = group["attrs"].get("goldsmith") or {}
            if ours and len(ours["details"]) != len(spans):
                self.tally["Span groups changed since export, read without their relations"] += 1
                ours = {"question": ours["question"]}
            for span, details in zip(spans, ours.get("details", ()), strict=False):
                span |= {key: details[key] for key in ("attributes", "note") if key in details}
            name = ours.get("question") or (
                found[each][0] if type(found) is dict else group["name"]
            )
            groups[str(name)] = {"spans": spans}
            if "relations" in ours:
                groups[str(name)]["relations"] = list(ours["relations"])
        return groups

    def _user_data(
        self, data: dict[Any, Any], places: list[tuple[int, int]], layers: dict[str, dict[str, Any]]
    ) -> dict[str, Any]:
        """The id and other plain values. Relations are added to `layers`."""
        if _RELATIONS in data and layers:
            layer = layers.get("ents") or next(iter(layers.values()))
            layer["relations"] = self._relations(data.pop(_RELATIONS), places, layer["spans"])
        about = {}
        for key, value in data.items():
            is_extension = isinstance(key, tuple) and key[2:] == (None, None)
            if (is_extension or isinstance(key, str)) and isinstance(value, str | int | float):
                about[str(key[1] if is_extension else key)] = value
            elif value is not None:
                self.tally["Entries of user data that are no plain value, left out"] += 1
        cells: dict[str, Any] = {k: str(about.pop(k)) for k in ("id", "annotator") if k in about}
        if split := split_named(str(about.get("split"))):
            cells["split"] = split
            del about["split"]
        return cells | ({"metadata": about} if about else {})

    def _relations(self, given: Any, places: list[tuple[int, int]], spans: _Spans) -> _Spans:
        """`given` has each label's score, by the first tokens of the two spans."""
        starting = {span["start"]: n for n, span in enumerate(spans)}
        relations = []
        for tokens, scores in (given or {}).items():
            head, tail = (starting.get(places[token][0]) for token in tokens)
            for label in (label for label, score in scores.items() if score >= 0.5):
                if head is None or tail is None:
                    self.tally["Relations with an end that is no span, left out"] += 1
                else:
                    relations.append({"head": head, "tail": tail, "label": label})
        return relations


def _repeats_a_group(layers: dict[str, dict[str, Any]]) -> bool:
    """Whether `doc.ents` holds nothing that one of the span groups lacks."""
    extents = {
        name: {(span["start"], span["end"], span["label"]) for span in layer["spans"]}
        for name, layer in layers.items()
    }
    entities = extents.pop("ents", set())
    return not entities or any(entities <= each for each in extents.values())


def _name_annotators(documents: list[tuple[PurePosixPath, dict[str, Any]]]) -> None:
    """Files that mostly hold the same texts are different people's, unless they are splits."""
    owners = {}
    for path in dict(documents):
        by_folder = folders.split_of_file(path.name)
        owners[path] = path.parent.name if by_folder else path.stem
    copies = Counter(text for text, _ in {(c["text"], owners[path]) for path, c in documents})
    if 10 * sum(n > 1 for n in copies.values()) > len(copies):
        for path, cells in documents:
            cells.setdefault("annotator", owners[path])


def _choose_labels(documents: list[dict[str, Any]]) -> None:
    """Turn `doc.cats` into one label where the scores always sum to 1, and else into a list."""
    scored = [cells for cells in documents if "label" in cells]
    exclusive = all(abs(sum(cells["label"].values()) - 1) < 0.001 for cells in scored)
    for cells in scored:
        scores = cells["label"]
        likely = [label for label in scores if scores[label] >= 0.5]
        cells["label"] = max(scores, key=scores.get) if exclusive else likely


def _name_answers(documents: list[dict[str, Any]]) -> list[str]:
    """Give each span group that is used a column. Returns all the columns of answers."""
    layers = [each for cells in documents for each in cells["layers"].items()]
    used = dict.fromkeys(name for name, layer in layers if layer["spans"])
    linked = {name for name, layer in layers if "relations" in layer}
    if "ents" not in linked and all(_repeats_a_group(cells["layers"]) for cells in documents):
        used.pop("ents", None)
    plain = [name for name in ("label", "tags") if any(name in cells for cells in documents)]
    names = {n: f"{n} spans" if n in (*ITEM_COLUMNS, *plain) else n for n in used}
    if len(names) == 1 and (only := next(iter(names))) in ("ents", "sc"):
        names[only] = "relations" if only in linked else "spans"
    for cells in documents:
        for name, layer in cells.pop("layers").items():
            if name in names:
                cells[names[name]] = layer if name in linked else layer["spans"]
    return [*names.values(), *plain]
