"""The one way in: tell what a file is, and hand it to that format's reader."""

import io
from pathlib import PurePath
from typing import BinaryIO

from annotation.formats import limits
from annotation.formats.decoding import TextFile
from annotation.formats.delimited import find_layout, read_delimited
from annotation.formats.jsonl import read_jsonl
from annotation.formats.table import FormatError, Table, quoted
from annotation.formats.text import read_text

FORMATS = {
    "csv": "CSV",
    "tsv": "Tab-separated text",
    "jsonl": "JSON Lines",
    "text": "Plain text, one item a line",
}


def open_table(
    file: BinaryIO, name: str, *, format: str | None = None, encoding: str | None = None
) -> Table:
    """Open a seekable file, which must stay open while the rows are read."""
    if format and format not in FORMATS:
        raise FormatError(f"There is no format {quoted(format)}. Choose from {', '.join(FORMATS)}.")
    limits.check_file_size(file.seek(0, io.SEEK_END))
    source = TextFile(file, encoding)
    format = format or _text_format(source.head(), PurePath(name).suffix.lower())
    if format == "jsonl":
        return read_jsonl(source)
    if format == "text":
        return read_text(source)
    return read_delimited(source, find_layout(source.head(), "\t" if format == "tsv" else ","))


def _text_format(head: list[str], suffix: str) -> str:
    if suffix in (".jsonl", ".ndjson") or "".join(head).lstrip().startswith('{"'):
        return "jsonl"
    if suffix in (".csv", ".tsv"):
        return suffix[1:]
    header = find_layout(head).header
    return "csv" if header.known and header.width > 1 else "text"
