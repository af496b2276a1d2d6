"""JSON: an array of objects or strings, bare or wrapped as in `{"data": [...]}`."""

import json
import re
from collections.abc import Iterator
from typing import Any

from annotation.formats import limits
from annotation.formats.columns import candidates
from annotation.formats.decoding import TextFile
from annotation.formats.jsonl import json_fault, row_of, table_of_objects
from annotation.formats.table import BadRow, FormatError, Row, Table, quoted

_SPACE = re.compile(r"\s*")
_decode = json.JSONDecoder().raw_decode


def read_json(source: TextFile) -> Table:
    limits.check_fits_in_memory(source.size, "JSON file")
    scanner = _Scanner(source.read().rstrip())
    rows = _rows(scanner, source.notes)
    return table_of_objects("json", source, rows, lambda: scanner.at / (len(scanner.text) or 1))


class _Scanner:
    """Takes one value at a time, which `json.loads` cannot, so that each row knows its line."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0

    def ahead(self) -> str:
        if space := _SPACE.match(self.text, self.at):
            self.at = space.end()
        return self.text[self.at : self.at + 1]

    def take(self, mark: str) -> bool:
        found = self.ahead() == mark
        self.at += found
        return found

    def value(self) -> Any:
        self.ahead()
        try:
            value, self.at = _decode(self.text, self.at)
        except (ValueError, RecursionError) as error:
            raise self.fault(json_fault(error), getattr(error, "pos", self.at)) from None
        return value

    def fault(self, cause: str, position: int) -> FormatError:
        line = self.text.count("\n", 0, position) + 1
        return FormatError(f"Line {line} is not valid JSON: {cause}. Mend it or export it again.")


def _rows(scanner: _Scanner, notes: list[str]) -> Iterator[Row | BadRow]:
    one_line = "\n" not in scanner.text
    line, counted = 1, 0
    for number, (start, value) in enumerate(_values(scanner, notes), 1):
        line += scanner.text.count("\n", counted, start)
        counted = start
        yield row_of(number if one_line else line, value)


def _values(scanner: _Scanner, notes: list[str]) -> Iterator[tuple[int, Any]]:
    while mark := scanner.ahead():
        if mark == "[":
            yield from _elements(scanner)
            continue
        start, value = scanner.at, scanner.value()
        alone = not scanner.ahead() and not scanner.text[:start].strip()
        if not alone or (key := _wrapped(value)) is None:
            yield start, value
            continue
        notes.append(f"The rows were read from the list {quoted(key)}.")
        scanner.at = start + 1
        while scanner.value() != key:
            scanner.take(":")
            scanner.value()
            scanner.take(",")
        scanner.take(":")
        yield from _elements(scanner)
        scanner.at = len(scanner.text)


def _elements(scanner: _Scanner) -> Iterator[tuple[int, Any]]:
    scanner.take("[")
    while not scanner.take("]"):
        if not scanner.ahead():
            raise scanner.fault("the file ends before the list is closed", scanner.at)
        yield scanner.at, scanner.value()
        if not scanner.take(",") and scanner.ahead() not in ("]", ""):
            raise scanner.fault("a comma is missing between two rows", scanner.at)


def _wrapped(value: Any) -> str | None:
    """The key of the rows, if this object is a wrapper and not itself a row."""
    if not isinstance(value, dict):
        return None
    if any(isinstance(value[key], str) for key in candidates(value, "text")):
        return None
    lists = [key for key, part in value.items() if isinstance(part, list) and part]
    keys = [key for key in lists if isinstance(value[key][0], dict)] or lists
    return keys[0] if len(keys) == 1 else None
