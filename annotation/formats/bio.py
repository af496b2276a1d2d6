"""Spans as one tag for each token: B- begins a span, I- goes on with it, O is outside."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import pairwise

Offsets = tuple[int, int]
Span = tuple[int, int, str]

_WORD = re.compile(r"\S+")


def cut_tokens(
    text: str, tokens: Sequence[Offsets] | None, spans: Sequence[Span]
) -> list[tuple[int, int, int | None]]:
    """Pieces that no span starts or ends within, each with the index of the token it came from.

    Text that a span marks and no token covers becomes a piece too, with None as its index.
    """
    if tokens is None:
        tokens = [word.span() for word in _WORD.finditer(text)]
    owners: list[int | None] = [None] * len(text)
    marked = bytearray(len(text))
    edges: set[int] = set()
    for index, (start, end) in enumerate(tokens):
        owners[start:end] = [index] * (end - start)
        edges.update((start, end))
    for start, end, _ in spans:
        marked[start:end] = b"\1" * (end - start)
        edges.update((start, end))
    return [
        (*word.span(), owners[start])
        for start, end in pairwise(sorted(edges))
        for word in _WORD.finditer(text, start, end)
        if owners[start] is not None or marked[start]
    ]


def flatten(text: str, spans: Iterable[Span]) -> tuple[list[Span], list[tuple[Span, str]]]:
    """The spans that BIO can hold, and the rest with the reason. The earlier, then longer, wins."""
    kept: list[Span] = []
    dropped: list[tuple[Span, str]] = []
    for span in sorted(spans, key=lambda span: (span[0], -span[1], span[2])):
        start, end, _ = span
        if not 0 <= start < end <= len(text):
            dropped.append((span, "it lies outside the text"))
        elif text[start:end].isspace():
            dropped.append((span, "it marks only white space"))
        elif kept and start < kept[-1][1]:
            dropped.append((span, f"it overlaps {kept[-1][2]} at {kept[-1][0]}-{kept[-1][1]}"))
        else:
            kept.append(span)
    return kept, dropped


def bio_tags(starts: Sequence[int], spans: Iterable[Span]) -> list[str]:
    """A tag for each piece that `cut_tokens` made, given where they start."""
    tags = ["O"] * len(starts)
    for start, end, label in spans:
        first = bisect_left(starts, start)
        for index in range(first, bisect_left(starts, end)):
            tags[index] = f"{'B' if index == first else 'I'}-{label}"
    return tags
