"""A simulated team marks and links a hotel's repair notes, with slips for a reviewer to settle.

A model wrote and labelled `notes.txt`. A line has a note with spans as `[words|label|attribute]`,
a tab, and links as `head>tail`, which count the spans from 1.
"""

import re
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from django.contrib.auth.models import User

from annotation.workflow.annotate import answers
from goldsmith.demo.stage import Stage

SPAN = re.compile(r"\[([^|]+)\|([^]|]+)(?:\|(\w+))?]")
NOTES_EACH = 14  # of 24 notes at an overlap of 2, which leaves some for the visitor
SLIPS = 0.06  # the share of spans that get a longer start, and of links that are forgotten

QUESTION: dict[str, Any] = {
    "name": "faults",
    "kind": "relations",
    "prompt": "What is wrong, and where?",
    "labels": [
        {"name": "fault", "key": "1", "colour": "red"},
        {"name": "equipment", "heading": True},
        {"name": "plumbing", "parent": "equipment", "key": "2", "colour": "blue"},
        {"name": "heating", "parent": "equipment", "key": "3", "colour": "orange"},
        {"name": "electrics", "parent": "equipment", "key": "4", "colour": "purple"},
        {"name": "place", "heading": True},
        {"name": "room", "parent": "place", "key": "5", "colour": "green"},
        {"name": "shared area", "parent": "place", "key": "6", "colour": "teal"},
    ],
    "relations": [
        {"name": "is in", "heads": ["equipment"], "tails": ["place"]},
        {"name": "has", "heads": ["equipment"], "tails": ["fault"]},
    ],
    "attributes": [{"name": "mended", "labels": ["fault"]}],
}


@dataclass(frozen=True)
class RepairNote:
    text: str
    spans: list[dict[str, Any]]
    links: list[dict[str, Any]]

    @classmethod
    def parse(cls, line: str) -> "RepairNote":
        marked, _, arrows = line.partition("\t")
        spans: list[dict[str, Any]] = []
        for found in SPAN.finditer(marked):
            words, label, attribute = found.groups()
            start = len(SPAN.sub(r"\1", marked[: found.start()]))
            spans.append({"start": start, "end": start + len(words), "label": label})
            if attribute:
                spans[-1]["attributes"] = {attribute: True}
        links = []
        for arrow in arrows.split():
            head, tail = (int(number) - 1 for number in arrow.split(">"))
            label = "has" if spans[tail]["label"] == "fault" else "is in"
            links.append({"head": head, "tail": tail, "label": label})
        return cls(SPAN.sub(r"\1", marked), spans, links)


class RepairNotes(Stage):
    def __init__(self, user: User) -> None:
        description = "What breaks in a small hotel, and where."
        super().__init__(
            user, "Repair notes", "demo-repairs", questions=[QUESTION], description=description
        )
        lines = enumerate(_read("notes.txt").splitlines(), start=1)
        self.notes = {f"note-{n:02}": RepairNote.parse(line) for n, line in lines}

    def play(self) -> None:
        self.import_rows("notes", ({"id": id_, "text": n.text} for id_, n in self.notes.items()))
        self.publish(_read("guidelines.md"))
        self.open_main("The set is too small to spare a sample.")
        for member, assignment in self.turns(NOTES_EACH, most=2):
            marks = self.mark(self.notes[assignment.entry.item.uid])
            seconds = self.rng.randint(12, 35)
            answers.answer(member, assignment.pk, {QUESTION["name"]: marks}, seconds=seconds)

    def mark(self, note: RepairNote) -> dict[str, Any]:
        spans = []
        for span in note.spans:
            article = re.search(r"\b(?:the|a|is|was) $", note.text[: span["start"]], re.IGNORECASE)
            slips = self.rng.random() < SLIPS
            spans.append(span | {"start": article.start()} if article and slips else span)
        links = [link for link in note.links if self.rng.random() >= SLIPS]
        return {"spans": spans, "relations": links}


def _read(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")
