"""Spans as code points, whatever a tool counted, checked against the words that they quote."""

import re
from collections.abc import Iterator
from typing import Any

from annotation.formats.table import quoted
from annotation.formats.tools.record import Mark, Source
from annotation.formats.values import CellError, as_text, is_blank

_WHOLE = re.compile(r"\s*(\d{1,9})(?:[.,]0+)?\s*")
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_CRLF = re.compile("\r\n")
CONVERTED = "Some offsets counted UTF-16 units, as browsers do. They were changed to code points."
MOVED = "Some offsets counted a CR LF line break as one character. They were moved to their words."


def mark(start: Any, end: Any, label: Any, quote: Any = None) -> Mark:
    found = [_WHOLE.fullmatch(as_text(offset)) for offset in (start, end)]
    if not found[0] or not found[1]:
        raise CellError(
            f"A span needs whole numbers as its start and end, not {quoted(as_text(start))} and "
            f"{quoted(as_text(end))}."
        )
    if is_blank(label):
        raise CellError(f"The span at {found[0][1]}-{found[1][1]} has no label.")
    words = quote if isinstance(quote, str) and quote else None
    return Mark(int(found[0][1]), int(found[1][1]), as_text(label), words)


def place(span: Mark, text: str, source: Source, *, utf16: bool = False) -> Mark:
    """A quote decides what was counted. Without one, the tool's habit does."""
    tried = []
    for start, end, note in _readings(span, text, utf16):
        if 0 <= start < end <= len(text):
            if span.quote is None or _same(text[start:end], span.quote):
                if note:
                    source.note(note)
                return Mark(start, end, span.label)
            tried.append(text[start:end])
    if tried:
        raise CellError(
            f"The span at {span.start}-{span.end} quotes {quoted(span.quote)}, but the text there "
            f"is {quoted(tried[0])}. Was the text changed after it was labeled?"
        )
    raise CellError(
        f"The span at {span.start}-{span.end} is no stretch of a text of {len(text):,} characters."
    )


def _readings(span: Mark, text: str, utf16: bool) -> Iterator[tuple[int, int, str]]:
    if not utf16:
        yield span.start, span.end, ""
    if utf16 or span.quote:
        start, end = _from_utf16(span.start, text), _from_utf16(span.end, text)
        yield start, end, "" if (start, end) == span[:2] else CONVERTED
    if span.quote:
        yield span.start, span.end, ""
        yield _past_returns(span.start, text), _past_returns(span.end, text), MOVED


def _from_utf16(offset: int, text: str) -> int:
    """-1 if it points into the middle of a character."""
    for wide in _ASTRAL.finditer(text, 0, offset):
        if wide.start() >= offset:
            break
        offset -= 1
        if wide.start() == offset:
            return -1
    return offset


def _past_returns(offset: int, text: str) -> int:
    for pair in _CRLF.finditer(text):
        if pair.start() >= offset:
            break
        offset += 1
    return offset


def _same(found: str, quote: str) -> bool:
    # Label Studio quotes a line break as a backslash and an n.
    return any(found.split() == each.split() for each in (quote, quote.replace("\\n", "\n")))
