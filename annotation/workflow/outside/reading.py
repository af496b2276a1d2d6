"""Reads a file of gold or predictions into answers on items. It writes nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from annotation.formats.items import ItemRow
from annotation.formats.rules import as_number
from annotation.formats.table import BadRow, FormatError, Table, bad_row, listed, quoted
from annotation.formats.tokenizers import tokenize
from annotation.formats.values import as_text, is_blank
from annotation.kinds import BadValue, Passage, Stored, cells, kind_of
from annotation.models import Import, Item, Project
from annotation.workflow import specs
from annotation.workflow.imports import habits, staging
from annotation.workflow.outside import layout
from annotation.workflow.outside.drafts import Draft
from annotation.workflow.outside.matching import Matcher


@dataclass(frozen=True)
class Answered:
    row: ItemRow
    items: list[Item]  # empty if the row brings a new one
    passage: Passage
    values: dict[str, Stored]  # by question id; a blank cell gives none
    confidences: dict[str, float] = field(default_factory=dict)


class Reading:
    """Options: `mapping` and `answers`; for gold also `add_items`, `add_labels` and `split`."""

    def __init__(
        self, project: Project, table: Table, name: str, options: dict[str, Any], predictions: bool
    ) -> None:
        if layout.is_own_csv(table, name):
            table = layout.unguarded(table)
        mapping = options.get("mapping") or {}
        unnamed = "id" not in mapping and not layout.id_columns(table.columns)
        if unnamed and (uid := habits.id_column(project, table.columns)):
            options = options | {"mapping": mapping | {"id": uid}}
        self.project, self.table, self.split = project, table, options.get("split")
        questions = specs.with_gold(project)
        self.layout = layout.choose(table, questions, options, predictions=predictions)
        self.adds = not predictions and options.get("add_items", True)
        self.drafts = []
        for column in self.layout.answers:
            if column.new:
                self.drafts.append(Draft.new(column.question, column.kind))
            else:
                question = specs.find(questions, column.question)
                grows = not predictions and options.get("add_labels", not question.labels)
                self.drafts.append(Draft(question, is_new=False, may_grow=grows))

    def require_answers(self) -> None:
        if not self.drafts:
            raise FormatError(
                "It is not clear which column answers which question. Choose among "
                f"{listed(self.layout.others) or 'the columns'}, or name it after the question."
            )

    def batches(self, staged: Import | None = None) -> Iterator[list[Answered | BadRow]]:
        for batch in staging.batches(layout.rows(self.table, self.layout.mapping)):
            good = [row for row in batch if isinstance(row, ItemRow)]
            matcher = Matcher(self.project, good, self.adds, staged)
            yield [row if isinstance(row, BadRow) else self._checked(row, matcher) for row in batch]

    def _checked(self, row: ItemRow, matcher: Matcher) -> Answered | BadRow:
        try:
            found = self._answered(row, matcher.items(row))
        except BadValue as error:
            return bad_row(row.line, str(error), row.text or row.id or "")
        for draft in self.drafts:
            if draft.spec.id in found.values:
                draft.count(found.values[draft.spec.id])
        return found

    def _answered(self, row: ItemRow, items: list[Item]) -> Answered:
        passage = self._passage(row, items)
        # The answers must not stay behind as metadata, which a release may publish.
        metadata, values, confidences = dict(row.metadata), {}, {}
        for column, draft in zip(self.layout.answers, self.drafts, strict=True):
            if (cell := cells.unpacked(metadata.pop(column.column, None))) is None:
                continue
            if draft.reader.counts_tokens and any(
                self._tokens(item.passage) != passage.tokens for item in items if item.text
            ):
                raise BadValue(
                    "The item is split into other tokens than this row, so the tags miss."
                )
            try:
                values[draft.spec.id] = draft.read(cell, passage)
            except BadValue as error:
                raise BadValue(f"{draft.spec.name}: {error}") from None
            if not is_blank(stated := row.metadata.get(column.confidence)):
                confidences[draft.spec.id] = _confidence(as_text(stated).strip())
        row = row._replace(metadata=metadata, split=self.split or row.split)
        return Answered(row, items, passage, values, confidences)

    def _passage(self, row: ItemRow, items: Sequence[Item]) -> Passage:
        passage = items[0].passage if items and items[0].text else layout.passage(row)
        if row.tokens:
            return replace(passage, tokens=tuple(row.tokens))
        if any(kind_of(draft.spec).needs_tokens for draft in self.drafts):
            return replace(passage, tokens=self._tokens(passage))
        return passage

    def _tokens(self, passage: Passage) -> tuple[tuple[int, int], ...]:
        """Those that the item has, or will get."""
        made = passage.tokens or tokenize(passage.text, self.project.tokenizer)
        return tuple((start, end) for start, end in made)


def _confidence(written: str) -> float:
    number = as_number(written.removesuffix("%").strip())
    if number is not None and written.endswith("%"):
        number /= 100
    if number is None or not 0 <= number <= 1:
        raise BadValue(f"The confidence {quoted(written)} is not from 0 to 1, or from 0% to 100%.")
    return number
