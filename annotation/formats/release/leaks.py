"""Searches a finished release for any text that the lead redacted or excluded."""

import json
import tempfile
import zipfile
from collections.abc import Container, Iterable, Iterator, Set
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import pyarrow.parquet as pq

from annotation.formats.release import json_strings, layout, preferences
from annotation.formats.release.withheld import ALIAS, OWN_KEYS, Withheld
from annotation.formats.text import masking

# Files that Goldsmith words itself. A redacted “train” or “label” in their prose is no leak.
_GENERATED = (layout.CARD, layout.CROISSANT, layout.CITATION, layout.MANIFEST, layout.CHECKSUMS)
PART_BYTES = 256 << 10

Columns = dict[str, list[Any]]


class Leak(NamedTuple):
    file: str
    place: str
    words: str


def search(path: Path, withheld: Withheld) -> Iterator[Leak | None]:
    """Yield each leak, and None now and then so that the job can report progress."""
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            if name in _GENERATED:
                yield from _in_generated(archive.read(name).decode(), name, withheld)
            elif name.endswith((".jsonl", ".parquet")):
                yield from _in_table(archive, name, withheld)
            else:
                yield from _in_text(archive.read(name).decode(), name, "its text", withheld)


def _in_generated(text: str, name: str, withheld: Withheld) -> Iterator[Leak]:
    for contact in masking.contacts(text) if name != layout.CHECKSUMS else ():
        if withheld.redacted.occur_in(contact.words):
            yield Leak(name, "its text", contact.words)
    is_manifest = name == layout.MANIFEST
    for key, written in json_strings.find(json.loads(text), OWN_KEYS) if is_manifest else ():
        if key != "id" and not (key == "slug" and written == "redacted"):
            yield from _in_text(written, name, f"“{key}”", withheld)


def _in_table(archive: zipfile.ZipFile, name: str, withheld: Withheld) -> Iterator[Leak | None]:
    of_items = name.replace(".parquet", ".jsonl") in layout.ITEM_FILES
    own = {"tokens", "target"} if of_items else OWN_KEYS
    of_preferences = name.startswith(f"{preferences.FOLDER}/")
    skipped = preferences.OWN_KEYS if of_preferences else ()
    read = _jsonl_columns if name.endswith(".jsonl") else _parquet_columns
    field_names: set[str] = set()
    for number, columns in enumerate(read(archive, name, own)):
        if number % 10 == 0:
            yield None
        for column, values in columns.items():
            # An item that was kept may share words with one that was excluded.
            kept = column in ("text", "lemma") or (of_preferences and column == "prompt")
            for text in filter(withheld.may_occur_in, _distinct_strings(values, skipped)):
                yield from _in_text(text, name, f"the column “{column}”", withheld, kept)
        for context in columns.get("context", ()):
            field_names.update(context or ())
    for field in sorted(field_names):
        yield from _in_text(field, name, "the name of a context field", withheld, kept=True)


def _distinct_strings(values: list[Any], skipped: Container[str]) -> Iterable[str]:
    """The strings at any depth in a column's values, most of which repeat one another."""
    try:
        return [value for value in dict.fromkeys(values) if isinstance(value, str)]
    except TypeError:  # it holds lists or objects
        distinct = {msgspec.json.encode(value): value for value in values}
        return {text: None for _, text in json_strings.find([*distinct.values()], skipped)}


def _jsonl_columns(archive: zipfile.ZipFile, name: str, own: Set[str]) -> Iterator[Columns]:
    """A part of the table at a time, less the columns `own`."""
    decoder = msgspec.json.Decoder()
    with archive.open(name) as file:
        while rows := decoder.decode_lines(file.read(PART_BYTES) + file.readline()):
            names = sorted(set().union(*rows) - own)
            yield {column: [row.get(column) for row in rows] for column in names}


def _parquet_columns(archive: zipfile.ZipFile, name: str, own: Set[str]) -> Iterator[Columns]:
    with (
        tempfile.TemporaryDirectory() as folder,
        pq.ParquetFile(archive.extract(name, folder)) as file,
    ):
        for group in range(file.num_row_groups):  # a batch would reach across several
            for batch in file.iter_batches(1000, [group], use_threads=False):
                names = sorted(set(batch.column_names) - own)
                yield {column: batch[column].to_pylist() for column in names}


def _in_text(
    text: str, file: str, place: str, withheld: Withheld, kept: bool = False
) -> Iterator[Leak]:
    found = list(withheld.redacted.found(text))
    if not (kept or text in withheld.names):
        found += withheld.texts.found(text)
    if found and not (ALIAS.fullmatch(text) or text in withheld.terms):
        yield Leak(file, place, text[slice(*found[0])])
