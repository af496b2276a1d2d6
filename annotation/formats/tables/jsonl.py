"""JSON Lines: one object, or one string, on each line."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import msgspec

from annotation.formats import limits
from annotation.formats.tables.decoding import TextFile
from annotation.formats.tables.table import (
    EMPTY,
    BadRow,
    FormatError,
    Row,
    Table,
    bad_row,
    quoted,
    storable,
)
from annotation.formats.tables.text import in_chunks
from annotation.formats.tables.values import as_text, to_json

_ROWS_THAT_NAME_COLUMNS = 1000


def read_jsonl(source: TextFile) -> Table:
    return table_of_objects("jsonl", source, _rows(source.lines()), source.progress)


def write_jsonl(columns: Sequence[str], rows: Iterable[dict[str, Any]]) -> Iterator[bytes]:
    lines = (to_json({column: row.get(column) for column in columns}) for row in rows)
    for text in in_chunks(lines):
        yield _without_breaks(text.encode())


def plain_lines(rows: Iterable[dict[str, Any]]) -> bytes:
    """As `write_jsonl`, and several times quicker, for whole rows with only the types of JSON."""
    encode, spaced = msgspec.json.encode, msgspec.json.format
    return _without_breaks(b"\n".join([*[spaced(encode(row), indent=0) for row in rows], b""]))


def _without_breaks(lines: bytes) -> bytes:
    """JSON allows these characters raw, but many readers break lines at them."""
    for character in "\x85\u2028\u2029":
        if (raw := character.encode())[-1] in lines:  # one byte is much quicker to look for
            lines = lines.replace(raw, b"\\u%04x" % ord(character))
    return lines


def table_of_objects(
    format: str, source: TextFile, rows: Iterator[Row | BadRow], progress: Callable[[], float]
) -> Table:
    """A table whose columns are the keys of its first rows."""
    head = list(islice(rows, _ROWS_THAT_NAME_COLUMNS))
    if not head:
        raise FormatError(EMPTY)
    keys = {key: None for row in head if isinstance(row, Row) for key in row.cells}
    # A key that cannot be stored is no column. Only the rows that have it are rejected.
    columns = [key for key in keys if storable(key) == key]
    if not columns:
        bad = next((row for row in head if isinstance(row, BadRow)), None)
        raise FormatError(f"No row can be read. Line {bad.line}: {bad.reason}" if bad else EMPTY)
    limits.check_columns(len(columns))
    return Table(format, source.encoding, columns, chain(head, rows), progress, source.notes)


def row_of(line: int, value: Any) -> Row | BadRow:
    if isinstance(value, dict):
        return Row(line, value)
    if isinstance(value, str):
        return Row(line, {"text": value})
    raw = as_text(value) or "null"
    return bad_row(line, f'{quoted(raw)} is not an object. Write it as {{"text": "…"}}.', raw)


def json_fault(error: ValueError | RecursionError) -> str:
    """Why some JSON could not be read, as the end of a sentence."""
    if isinstance(error, RecursionError):
        return f"it is nested more than {limits.MAX_NESTING} levels deep"
    if not isinstance(error, json.JSONDecodeError):
        return "a number has too many digits"
    if error.msg.startswith("Unterminated string"):
        return f"the text that starts at character {error.colno} has no closing quote"
    return f"{error.msg[0].lower()}{error.msg[1:].removesuffix(' at')} at character {error.colno}"


def _rows(lines: Iterable[str]) -> Iterator[Row | BadRow]:
    for number, line in enumerate(lines, 1):
        # Files that were joined end to end have a byte order mark at each seam.
        line = line.strip().lstrip("\ufeff")
        if not line:
            continue
        try:
            row = row_of(number, json.loads(line))
        except (ValueError, RecursionError) as error:
            reason = f"This is not valid JSON: {json_fault(error)}. Mend the line or remove it."
            row = bad_row(number, reason, line)
        yield row
