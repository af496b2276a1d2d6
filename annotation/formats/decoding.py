"""Bytes to lines of text."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

from annotation.formats import limits
from annotation.formats.table import FormatError, quoted

ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252", "cp1251", "gb18030", "cp932")
_EVIDENCE_BYTES = 4 * 1024**2
_BLOCK_BYTES = 4096
_FOREIGN_WORD = re.compile(r"\w{0,15}[^\0-\x7f]\w{0,15}")


class TextFile:
    """A binary file seen as text. Each reading starts again from the top."""

    def __init__(self, file: BinaryIO, encoding: str | None = None) -> None:
        self._file = file
        self.size = file.seek(0, io.SEEK_END)
        self._cursor = _Cursor(file)
        evidence = b"" if encoding else _evidence(file)
        self.encoding = encoding_named(encoding) if encoding else _detected(evidence)
        self.notes: list[str] = []
        if not encoding and not self.encoding.startswith("utf"):
            # The first rows may be plain ASCII, so show a word that the guess decides.
            word = _FOREIGN_WORD.search(evidence.decode(self.encoding, "replace"))
            example = f", which gives {quoted(word[0])}" if word else ""
            self.notes.append(
                f"The file is not UTF-8, so it was read as {self.encoding}{example}. "
                "If some letters look wrong, choose another encoding."
            )

    def progress(self) -> float:
        return min(1.0, self._cursor.position / self.size) if self.size else 1.0

    def lines(self) -> Iterator[str]:
        """Each line with its own ending, so that a line break inside a text stays as it was."""
        stream = self._open()
        longest = limits.MAX_LINE_LENGTH
        number = 1
        try:
            line = stream.readline(longest + 1).lstrip("\ufeff")
            while line:
                if len(line) > longest:
                    raise FormatError(
                        f"Line {number} is longer than the limit of {longest:,} characters. "
                        "Put each item on a line of its own."
                    )
                yield line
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
        lines, length = [], 0
        for line in self.lines():
            lines.append(line)
            length += len(line)
            if length > 1_000_000 or (len(lines) >= 200 and line.strip()):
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
    """Keeps its own place in the caller's file, which `TextIOWrapper` would otherwise close."""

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
            f"There is no encoding called {quoted(encoding)}. Try one of {', '.join(ENCODINGS)}."
        ) from None
    return codecs.lookup(encoding).name


def _detected(evidence: bytes) -> str:
    import chardet  # Slow to load, and most processes never read a file.

    encoding = chardet.detect(
        evidence, max_bytes=_EVIDENCE_BYTES, prefer_superset=True, include_encodings=ENCODINGS
    )["encoding"]
    if encoding is None:
        raise FormatError(
            "The file does not seem to hold text. Save it as CSV (UTF-8) or as an Excel "
            "workbook. If it is text, choose its encoding."
        )
    return codecs.lookup(encoding).name


def _evidence(file: BinaryIO) -> bytes:
    """The lines of the whole file that are not plain ASCII.

    chardet copies all that it is given, even a memory map. ASCII reads the same in every
    candidate, so leaving it out keeps memory flat and still shows an accent on the last line.
    It also keeps the English around a few Russian or Chinese rows from outvoting them.
    """
    file.seek(0)
    wide = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    file.seek(0)
    evidence = bytearray()
    while len(evidence) <= _EVIDENCE_BYTES and (block := file.read(_BLOCK_BYTES)):
        block += file.readline(_EVIDENCE_BYTES)
        if not block.isascii():
            # UTF-16 cannot be cut at a line feed's byte, and a NUL tells of a binary file.
            lines = [block] if wide or b"\0" in block else block.splitlines(keepends=True)
            evidence += b"".join(line for line in lines if not line.isascii())
    # chardet takes a file that starts with "BM" or "MZ" for an image or a program.
    return (b"\n" if evidence[:1].isalpha() else b"") + evidence
