"""Puts a release together in a scratch folder. The same files give the same bytes."""

import hashlib
import json
import shutil
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.json as pj
import pyarrow.parquet as pq

from annotation.formats.release import citation, croissant, layout
from annotation.formats.release.card import readme
from annotation.formats.release.layout import Manifest, Row
from annotation.formats.tables.jsonl import plain_lines

ROW_GROUP_BYTES = 4 << 20  # of JSON; bounds the memory of writer and reader alike
PART_BYTES = 256 << 10  # parsing takes several times the room of the JSON


class ReleaseDraft:
    def __init__(self, scratch: Path) -> None:
        self.folder, self.zip = scratch / "files", scratch / "release.zip"
        for name in layout.TABLES.values():
            self.add_text(name, "")

    def add_text(self, name: str, text: str) -> None:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(text.encode())

    def add_rows(self, name: str, rows: Iterable[Row]) -> None:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (self.folder / name).open("ab") as file:
            file.write(plain_lines(rows))

    def add_parquet(self, name: str, schema: pa.Schema) -> Iterator[int]:
        """Copy a finished JSONL table, and yield the number of rows after each part.

        The schema is given, not inferred, so an empty table or a column of nulls has its types.
        """
        with (
            (self.folder / name).open("rb") as file,
            pq.ParquetWriter(self.folder / layout.parquet_of(name), schema) as writer,
        ):
            while parts := [_parsed(lines, schema) for lines in _next_row_group(file)]:
                writer.write_table(pa.concat_tables(parts).combine_chunks())
                yield sum(map(len, parts))

    def describe(self, manifest: Manifest, schemas: dict[str, pa.Schema]) -> None:
        """Add the manifest, and all that is made from it. `schemas` has each table and set."""
        with (self.folder / layout.split_file("train")).open("rb") as file:
            example = json.loads(file.readline() or "null")
        sums = {name: self._sum(layout.parquet_of(path)) for name, path in layout.TABLES.items()}
        self.add_text(layout.MANIFEST, _pretty(manifest))
        self.add_text(layout.CARD, readme.write(manifest, schemas, example))
        self.add_text(layout.CROISSANT, _pretty(croissant.describe(manifest, schemas, sums)))
        self.add_text(layout.CITATION, citation.cff(manifest))

    def seal(self) -> Path:
        files = (path for path in self.folder.rglob("*") if path.is_file())
        names = sorted({p.relative_to(self.folder).as_posix() for p in files} - {layout.CHECKSUMS})
        self.add_text(layout.CHECKSUMS, "".join(f"{self._sum(name)}  {name}\n" for name in names))
        with zipfile.ZipFile(self.zip, "w") as archive:
            for name in (*names, layout.CHECKSUMS):
                member = zipfile.ZipInfo(name)  # dated 1980, whatever today is
                member.compress_type, member.external_attr = zipfile.ZIP_DEFLATED, 0o644 << 16
                member.create_system = 3  # as on Unix, wherever it is built
                member.file_size = (self.folder / name).stat().st_size
                with (self.folder / name).open("rb") as source, archive.open(member, "w") as sink:
                    shutil.copyfileobj(source, sink)
        return self.zip

    def _sum(self, name: str) -> str:
        with (self.folder / name).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()


def type_of(example: Any) -> pa.DataType:
    """The type of a column with such values. `pa.scalar` would load pandas, which takes 40 MB."""
    return _parsed(plain_lines([{"value": example}])).schema[0].type


def _next_row_group(file: BinaryIO) -> Iterator[bytes]:
    """Its JSON, in parts of whole lines."""
    left = ROW_GROUP_BYTES
    while left >= 0 and (lines := file.read(min(PART_BYTES, left)) + file.readline()):
        left -= len(lines)
        yield lines


def _parsed(lines: bytes, schema: pa.Schema | None = None) -> pa.Table:
    reading = pj.ReadOptions(use_threads=False, block_size=len(lines))
    parsing = pj.ParseOptions(schema, unexpected_field_behavior="ignore" if schema else "infer")
    return pj.read_json(pa.BufferReader(lines), reading, parsing)


def _pretty(value: Manifest) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2) + "\n"
