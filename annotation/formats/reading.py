"""The one way in: tell what a file is, and hand it to that format's reader."""

import io
import re
from pathlib import PurePath
from typing import BinaryIO

from annotation.formats import limits
from annotation.formats.archive import holds_workbook, read_zip
from annotation.formats.conll import looks_like_conll, read_conll
from annotation.formats.decoding import TextFile
from annotation.formats.delimited import find_layout, read_delimited
from annotation.formats.excel import read_excel
from annotation.formats.json_array import read_json
from annotation.formats.jsonl import read_jsonl
from annotation.formats.parquet import read_parquet
from annotation.formats.rejected import without_reasons
from annotation.formats.table import FormatError, Table, quoted
from annotation.formats.text import read_text

FORMATS = {
    "csv": "CSV",
    "tsv": "Tab-separated text",
    "excel": "Excel workbook",
    "jsonl": "JSON Lines",
    "json": "JSON",
    "parquet": "Parquet",
    "text": "Plain text, one item a line",
    "zip": "Zip of text files",
    "conll": "CoNLL",
}
_TEXT_READERS = {"jsonl": read_jsonl, "json": read_json, "text": read_text, "conll": read_conll}
_REFUSED = {
    b"%PDF-": "This is a PDF. Copy its text into a plain text file or a spreadsheet.",
    b"{\\rtf": "This is a rich text (RTF) document. Save it as plain text.",
    b"\x1f\x8b": "The file is compressed with gzip. Unpack it and upload what is inside.",
}


def open_table(
    file: BinaryIO,
    name: str,
    *,
    format: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header: bool | None = None,
) -> Table:
    """Open a seekable file, which must stay open while the rows are read.

    Unless `format` is given, the content decides, and the name only where the content cannot.
    `header` says whether a CSV file or a sheet has a row of column names.
    """
    if format and format not in FORMATS:
        raise FormatError(f"There is no format {quoted(format)}. Choose from {', '.join(FORMATS)}.")
    limits.check_file_size(file.seek(0, io.SEEK_END))
    format = format or _binary_format(file)
    if format == "excel":
        return without_reasons(read_excel(file, sheet, header))
    if format == "parquet":
        return read_parquet(file)
    if format == "zip":
        return read_zip(file, encoding)
    source = TextFile(file, encoding)
    format = format or _text_format(source, PurePath(name).suffix.lower())
    if format in _TEXT_READERS:
        return without_reasons(_TEXT_READERS[format](source))
    layout = find_layout(source.head(), "\t" if format == "tsv" else ",")
    return without_reasons(read_delimited(source, layout, header))


def _binary_format(file: BinaryIO) -> str | None:
    file.seek(0)
    start = file.read(8)
    for signature, message in _REFUSED.items():
        if start.startswith(signature):
            raise FormatError(message)
    if start.startswith((b"PK\3\4", b"PK\5\6")):
        return "excel" if holds_workbook(file) else "zip"
    if start.startswith(b"\xd0\xcf\x11\xe0"):  # An .xls, or any workbook with a password.
        return "excel"
    return "parquet" if start.startswith(b"PAR1") and not start[4:5].isalnum() else None


def _text_format(source: TextFile, suffix: str) -> str:
    start = source.read(64 * 1024).lstrip()
    named_json = suffix in (".json", ".jsonl", ".ndjson")
    if re.match(r'\[\s*\{\s*"|\[\s*"[^\n]*"\s*(,\s*"|\]\s*$)|\{\s*\n\s*"', start):
        return "json"
    if re.match(r'\{\s*"', start):
        return "json" if suffix == ".json" and not re.match(r".*\n\s*\{", start) else "jsonl"
    if named_json:
        return "json" if suffix == ".json" else "jsonl"
    head = source.head()
    if suffix in (".conll", ".conllu", ".iob", ".bio") or looks_like_conll(head):
        return "conll"
    if suffix in (".csv", ".tsv"):
        return suffix[1:]
    layout = find_layout(head)
    if layout.header.width > 1:
        if layout.header.known or (layout.separator == "\t" and layout.header.fit == 1):
            return "csv"
        source.notes.append(
            "Each line was read as one text, though the lines seem to have columns. "
            "If they do, choose the format CSV."
        )
    return "text"
