"""The demo's texts and guidelines. A model wrote and labelled them all."""

import csv
import json
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

QUESTION = "sentiment"
LABELS: list[dict[str, Any]] = [
    {"name": name, "key": str(key), "colour": colour, "definition": definition}
    for key, (name, colour, definition) in enumerate(
        [
            ("positive", "blue", "The guest is pleased."),
            ("negative", "orange", "The guest is displeased."),
            ("mixed", "pink", "Good and bad things, and both matter to the guest."),
            ("neutral", "grey", "No opinion, or a lukewarm one."),
        ],
        start=1,
    )
]


@dataclass(frozen=True)
class Review:
    """`other` is a second reading, and `doubt` the kind of hard case that leads to it."""

    id: str
    text: str
    sentiment: str
    other: str
    topic: str
    doubt: str


def reviews() -> dict[str, Review]:
    lines = _read("reviews.tsv").splitlines()
    rows = csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
    found = [Review(f"comment-{n:03}", **row) for n, row in enumerate(rows, start=1)]
    return {review.id: review for review in found}


def items_file() -> bytes:
    """What the project imports. The answers stay behind, with the simulation."""
    rows = ({"id": r.id, "text": r.text, "topic": r.topic} for r in reviews().values())
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def guidelines(version: int) -> str:
    return _read(f"guidelines-{version}.md")


def _read(name: str) -> str:
    return files("goldsmith.demo").joinpath(name).read_text(encoding="utf-8")
