"""What the first rows of a file of gold or predictions would come to."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from annotation.formats.table import BadRow, FormatError
from annotation.kinds import Piece, kind_of
from annotation.models import Upload
from annotation.workflow.imports import uploads
from annotation.workflow.outside.layout import Layout
from annotation.workflow.outside.reading import Answered, Reading

SHOWN = 8


@dataclass(frozen=True)
class Line:
    line: int
    id: str
    text: str
    new: bool
    answers: dict[str, Any]  # by question name, as the API gives them
    pieces: list[list[Piece]]  # for each question
    confidence: float | None


@dataclass
class Preview:
    error: str = ""
    format: str = ""
    columns: list[str] = field(default_factory=list)
    layout: Layout | None = None
    questions: list[dict[str, Any]] = field(default_factory=list)
    read: int = 0
    whole: bool = False  # those were all the rows
    new_items: int = 0
    unanswered: int = 0
    bad_rows: int = 0
    rows: list[Line] = field(default_factory=list)
    errors: list[BadRow] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def new_labels(self) -> dict[str, list[str]]:
        return {q["name"]: [label["name"] for label in q["new_labels"]] for q in self.questions}

    @property
    def matched(self) -> int:
        return self.read - self.new_items - self.bad_rows


def of(upload: Upload, options: dict[str, Any], *, predictions: bool) -> Preview:
    found = Preview()
    try:
        with uploads.opened(upload, **uploads.reading_options(options)) as table:
            found.format, found.columns, found.notes = table.format, table.columns, table.notes
            reading = Reading(upload.project, table, upload.name, options, predictions)
            found.layout = reading.layout
            reading.require_answers()
            batch = next(reading.batches(), [])
            with suppress(FormatError):  # the import will tell of a fault further down
                found.whole = next(reading.table.rows, None) is None
    except FormatError as error:
        found.error = str(error)
        return found
    good = [row for row in batch if isinstance(row, Answered)]
    bad = [row for row in batch if isinstance(row, BadRow)]
    found.questions = [draft.as_json() for draft in reading.drafts]
    found.read, found.bad_rows, found.errors = len(batch), len(bad), bad[:SHOWN]
    found.new_items = sum(not row.items for row in good)
    found.unanswered = sum(not row.values for row in good)
    found.rows = [_line(row, reading) for row in good[:SHOWN]]
    return found


def _line(found: Answered, reading: Reading) -> Line:
    answers, pieces = {}, []
    for draft in reading.drafts:
        question, kind = draft.spec, kind_of(draft.spec)
        if (value := found.values.get(question.id)) is not None:
            answers[question.name] = kind.export(value, question)
        pieces.append([] if value is None else kind.show(value, question, found.passage))
    uid = found.items[0].uid if found.items else found.row.id or ""
    confidence = next(iter(found.confidences.values()), None)
    text = found.passage.text
    return Line(found.row.line, uid, text, not found.items, answers, pieces, confidence)
