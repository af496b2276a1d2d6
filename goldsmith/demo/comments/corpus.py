"""The project's texts and guidelines. A model wrote and labelled them all."""

import csv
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
WORDS = {
    "positive": ["delicious", "friendly", "lovely", "perfect*", "spotless", "best", "wonderful"],
    "negative": ["rude", "stale", "dirty", "overpriced", "never again", "worst", "awful"],
}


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


def guidelines(version: int) -> str:
    return _read(f"guidelines-{version}.md")


def _read(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")
