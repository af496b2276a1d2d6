"""CoNLL: a token and its tags on each line, and an empty line after each sentence."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from annotation.formats import limits
from annotation.formats.bio import Offsets, Span, bio_tags, cut_tokens, flatten
from annotation.formats.decoding import TextFile
from annotation.formats.jsonl import table_of_objects
from annotation.formats.table import BadRow, FormatError, Row, Table, bad_row, quoted

CONTENT_TYPE = "text/plain; charset=utf-8"
_FACT = re.compile(r"# ([\w.]+) = (.*)")
_TAG = re.compile(r"[BIESLU]-\S+|[!-/:-`{-~]{1,8}")
_UNIVERSAL_ID = re.compile(r"\d+([-.]\d+)?")
_MISSING = "_"


@dataclass(frozen=True)
class Sentence:
    """One text to write. Each key of `tags` and then of `spans` becomes a column.

    `tags` has one tag for each token. None stands for a question with no answer, written `_`.
    Without `tokens`, the text is split at white space.
    """

    text: str
    tokens: Sequence[Offsets] | None = None
    tags: dict[str, Sequence[str | None] | None] = field(default_factory=dict)
    spans: dict[str, Sequence[Span] | None] = field(default_factory=dict)
    id: str | None = None
    facts: dict[str, str] = field(default_factory=dict)  # further comments, such as the annotator


def read_conll(source: TextFile) -> Table:
    tabs = any("\t" in line.strip() for line in source.head() if not _FACT.match(line))
    return table_of_objects("conll", source, _rows(source.lines(), tabs), source.progress)


def looks_like_conll(head: list[str]) -> bool:
    lines = [line.strip(" \t\r\n") for line in head if not _FACT.match(line)]
    rows = [_fields(line, tabs=False) for line in lines if line]
    if len(rows) < 2 or len({len(row) for row in rows}) > 1 or len(rows[0]) < 2:
        return False
    in_sentences = "\n\n" in "\n".join(lines).strip() or len(lines) < len(head)
    in_bio = any(row[-1].startswith("B-") for row in rows)
    tagged = all(_is_universal(row) or _TAG.fullmatch(row[-1]) for row in rows)
    return tagged and (in_sentences or in_bio)


def write_conll(
    sentences: Iterable[Sentence], notes: list[str] | None = None, *, comments: bool = True
) -> Iterator[bytes]:
    """A span that BIO cannot hold is named in `notes`, and in a comment above its sentence.

    Comments also carry the id, the exact text and the column names. Some tools cannot read them.
    """
    if notes is None and not comments:
        raise ValueError("Pass `notes` or keep `comments`, or a dropped span would go unreported.")
    blocks, length = [], 0
    for number, sentence in enumerate(sentences, 1):
        lines, losses = _token_lines(sentence)
        if notes is not None:
            notes.extend(f"Item {quoted(sentence.id or number)}: {loss}" for loss in losses)
        if comments:
            lines = [*_comments(sentence, losses), *lines]
        blocks.append("\n".join(lines) + "\n\n")
        length += len(blocks[-1])
        if length >= limits.CHUNK_SIZE:
            yield "".join(blocks).encode()
            blocks, length = [], 0
    if blocks:
        yield "".join(blocks).encode()


def _rows(lines: Iterable[str], tabs: bool) -> Iterator[Row | BadRow]:
    facts: dict[str, str] = {}
    block: list[tuple[int, list[str]]] = []
    names: list[str] = []
    width = 0
    for number, line in enumerate(chain(lines, [""]), 1):
        line = line.rstrip("\r\n")
        if not line.strip():
            if block:
                width = width or max(len(fields) for _, fields in block)
                names = facts.get("columns", "").split()[1:] or names
                yield _row(block, facts, names, width)
            facts, block = {}, []
            continue
        fields = _fields(line, tabs)
        # "#" and "#tag" are tokens when a tag follows, so only a line with none is a comment.
        if not block and line.startswith("#"):
            if (fact := _FACT.match(line)) and "\t" not in line:
                facts[fact[1]] = fact[2]
                continue
            if len(fields) == 1 and " " in fields[0] if tabs else len(fields) > (width or 4):
                continue
        if fields[0] != "-DOCSTART-":
            block.append((number, fields))
        if len(block) > limits.MAX_TEXT_LENGTH:
            raise FormatError(
                f"The sentence that starts on line {block[0][0]} does not end. "
                "Put an empty line after each sentence."
            )


def _fields(line: str, tabs: bool) -> list[str]:
    # Not `str.split`: real corpora have tokens that are one no-break space.
    if tabs:
        return [part.strip(" ") for part in line.rstrip("\t ").split("\t")]
    return re.findall(r"[^ \t]+", line)


def _row(
    block: list[tuple[int, list[str]]], facts: dict[str, str], names: list[str], width: int
) -> Row | BadRow:
    for number, fields in block:
        if len(fields) != width or not fields[0]:
            reason = (
                f"The line has {sum(map(bool, fields))} of the {width} columns that the first "
                "sentence has. Give each token the same number of tags."
            )
            return bad_row(number, reason, "\n".join("\t".join(parts) for _, parts in block))
    rows = [fields for _, fields in block]
    if all(map(_is_universal, rows)):
        # Ids such as 1-2 and 1.1 stand for contractions and elided words, which are not tokens.
        rows = [[row[1], row[3]] for row in rows if row[0].isdecimal()] or [["", ""]]
        names = []
    words, *tags = map(list, zip(*rows, strict=True))
    stated = _stated_text(facts)
    if (offsets := _align(words, stated)) is None:
        stated = " ".join(words)
        offsets = _align(words, stated)
    cells: dict[str, Any] = {"text": stated, "tokens": offsets, "tags": tags[-1] if tags else None}
    if len(tags) > 1:
        if len(names) != len(tags):
            names = [f"tags {position}" for position in range(1, len(tags))]
        cells = cells | dict(zip(names, tags, strict=False)) | cells
    identifier = facts.get("id") or facts.get("sent_id")
    return Row(block[0][0], {"id": identifier} | cells if identifier else cells)


def _stated_text(facts: dict[str, str]) -> str:
    try:
        return str(json.loads(facts["text_json"]))
    except (KeyError, ValueError, RecursionError):
        return facts.get("text", "")


def _is_universal(fields: list[str]) -> bool:
    """Whether this is a line of CoNLL-U, which has the word second and its class fourth."""
    return len(fields) == 10 and bool(_UNIVERSAL_ID.fullmatch(fields[0]))


def _align(words: list[str], text: str) -> list[list[int]] | None:
    offsets, end = [], 0
    for word in words:
        if (start := text.find(word, end)) < 0:
            return None
        end = start + len(word)
        offsets.append([start, end])
    return offsets


def _token_lines(sentence: Sentence) -> tuple[list[str], list[str]]:
    text, losses = sentence.text, []
    kept: dict[str, list[Span]] = {}
    for name, spans in sentence.spans.items():
        kept[name], dropped = flatten(text, spans or ())
        losses += [
            f"the span {label} at {start}-{end} of {quoted(name)} was left out, as {reason}."
            for (start, end, label), reason in dropped
        ]
    pieces = cut_tokens(text, sentence.tokens, list(chain(*kept.values())))
    if sentence.tags:
        losses += [
            f"the token at {start}-{end} was left out with its tags, as it is only white space."
            for start, end in sentence.tokens or ()
            if not text[start:end].strip()
        ]
    columns = [[text[start:end] for start, end, _ in pieces]]
    columns += [_spread(tags, [owner for *_, owner in pieces]) for tags in sentence.tags.values()]
    starts = [start for start, _, _ in pieces]
    for name, spans in sentence.spans.items():
        columns.append([_MISSING] * len(pieces) if spans is None else bio_tags(starts, kept[name]))
    return ["\t".join(map(_one_word, row)) for row in zip(*columns, strict=True)], losses


def _spread(tags: Sequence[str | None] | None, owners: list[int | None]) -> list[str]:
    """Each piece of a token that a span cut takes that token's tag."""
    spread = []
    for index, owner in enumerate(owners):
        tag = (None if tags is None or owner is None else tags[owner]) or _MISSING
        continues = index > 0 and owners[index - 1] == owner and tag.startswith("B-")
        spread.append(f"I-{tag[2:]}" if continues else tag)
    return spread


def _comments(sentence: Sentence, losses: list[str]) -> Iterator[str]:
    names = [*sentence.tags, *sentence.spans]
    if len(names) > 1:
        yield f"# columns = token {' '.join(map(_one_word, names))}"
    if sentence.id is not None:
        yield f"# id = {' '.join(sentence.id.split())}"
    for name, fact in sentence.facts.items():
        yield f"# {name} = {' '.join(fact.split())}"
    if sentence.text.isprintable():
        yield f"# text = {sentence.text}"
    else:
        yield f"# text_json = {json.dumps(sentence.text)}"
    for loss in losses:
        yield f"# note = {' '.join(loss.split())}"


def _one_word(text: str) -> str:
    """Most readers split a line at any white space."""
    return "_".join(text.split())
