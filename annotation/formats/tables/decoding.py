"""Detects a file's encoding, and decodes it into lines of text."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

from annotation.formats import limits
from annotation.formats.tables.table import FormatError, quoted

FENCE = re.compile(r"```\w*\s*")
_JUDGED_BYTES = 8 * 1024**2  # chardet takes three times as much memory
_SCANNED_BYTES = 256 * 1024
_FOREIGN_WORD = re.compile(r"\w{0,15}[^\0-\x7f]\w{0,15}")


class TextFile:
    """A binary file seen as text. Each reading starts again from the top."""

    def __init__(self, file: BinaryIO, encoding: str | None = None) -> None:
        self._file = file
        self.size = file.seek(0, io.SEEK_END)
        self._cursor = _Cursor(file)
        self.notes: list[str] = []
        self.encoding = encoding_named(encoding) if encoding else _detected(file, self.notes)

    def progress(self) -> float:
        return min(1.0, self._cursor.position / self.size) if self.size else 1.0

    def lines(self) -> Iterator[str]:
        """Each line with its own ending, so that a line break inside a text stays as it was.

        A file copied from Markdown may bring its code fence. Those lines are given as empty.
        """
        stream = self._open()
        longest = limits.MAX_LINE_LENGTH
        number = 1
        try:
            line = stream.readline(longest + 1).lstrip("\ufeff")
            fenced = FENCE.fullmatch(line)
            while line:
                if len(line) > longest:
                    raise FormatError(
                        f"Line {number} is longer than the limit of {longest:,} characters. "
                        "Put each item on a line of its own."
                    )
                yield "\n" if fenced and FENCE.fullmatch(line) else line
                number += 1
                line = stream.readline(longest + 1)
        except UnicodeError as error:
            raise self._undecodable(error) from None

    def read(self, length: int = -1) -> str:
        try:
            return self._open().read(length).lstrip("\ufeff")
        except UnicodeError as error:
            raise self._undecodable(error) from None

    def head(self) -> list[str]:
        """Enough of the first lines to tell how the file is laid out."""
        lines, length, quotes = [], 0, 0
        for line in self.lines():
            lines.append(line)
            length += len(line)
            quotes += line.count('"')
            # Read on if a quote is open, or the lines of that cell would be taken for rows.
            if length > 1_000_000 or (len(lines) >= (5000 if quotes % 2 else 200) and line.strip()):
                break
        return lines

    def _open(self) -> io.TextIOWrapper:
        self._cursor = _Cursor(self._file)
        return io.TextIOWrapper(io.BufferedReader(self._cursor), self.encoding, newline="")

    def _undecodable(self, error: UnicodeError) -> FormatError:
        # The error knows only its place in the last block read, so count the lines up to there.
        after = len(error.object) - error.start if isinstance(error, UnicodeDecodeError) else 0
        left, line = self._cursor.position - after, 1
        self._file.seek(0)
        while left > 0 and (block := self._file.read(min(left, 1024**2))):
            line += block.count(b"\n")
            left -= len(block)
        return FormatError(
            f"Line {line} cannot be read as {self.encoding}. "
            "Choose another encoding, or save the file again as UTF-8."
        )


class _Cursor(io.RawIOBase):
    """Reads the caller's file at its own position, and keeps `TextIOWrapper` from closing it."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.position = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self.position)
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        self.position += len(data)
        return len(data)


def encoding_named(encoding: str) -> str:
    try:
        "a".encode(encoding)  # Unlike `lookup`, this refuses codecs such as base64.
    except (LookupError, ValueError):
        raise FormatError(
            f"There is no encoding called {quoted(encoding)}. Try a name such as utf-8 or cp1252."
        ) from None
    return codecs.lookup(encoding).name


def _detected(file: BinaryIO, notes: list[str]) -> str:
    file.seek(0)
    while (data := file.read(_SCANNED_BYTES)).isascii():
        if not data:
            return "utf-8"

    import chardet  # Slow to load, and most processes never need it.

    file.seek((file.tell() - len(data)) // _JUDGED_BYTES * _JUDGED_BYTES)
    data = file.read(_JUDGED_BYTES)
    if data[:1].isalpha():  # chardet takes a text that starts with "BM" or "ID3" for a media file.
        data = b"    " + data
    encoding = chardet.detect(data, max_bytes=len(data), prefer_superset=True)["encoding"]
    if encoding is None:
        raise FormatError(
            "The file does not seem to hold text. Save it as CSV (UTF-8) or as an Excel "
            "workbook. If it is text, choose its encoding."
        )
    encoding = codecs.lookup(encoding).name
    if not encoding.startswith("utf"):
        # The first rows may be plain ASCII, so show a word that the guess decides.
        at = first.start() if (first := re.search(rb"[^\0-\x7f]", data)) else 0
        word = _FOREIGN_WORD.search(data[max(0, at - 15) : at + 80].decode(encoding, "ignore"))
        example = f", which gives {quoted(word[0])}" if word else ""
        notes.append(
            f"The file is not UTF-8, so it was read as {encoding}{example}. "
            "If some letters look wrong, choose another encoding."
        )
    return encoding
