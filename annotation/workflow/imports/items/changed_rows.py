"""Finds rows that repeat a stored item's id and text, but differ from it in other fields.

An import never changes a stored item. Such a row is refused, so that the change is not lost unseen.
A row that holds an item as it was before a correction is known, and the correction stays.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from annotation.formats.items import ItemRow
from annotation.formats.tables.table import BadRow, quoted
from annotation.formats.tables.values import as_text
from annotation.models import Correction, Item, Project
from annotation.workflow.core.transactions import bare
from annotation.workflow.imports.items.staging import id_from_content


class ChangedRows:
    """Checks the batches of one file, in order."""

    def __init__(self, project: Project) -> None:
        self._items = Item.objects.filter(project=project)
        self._visible = set(project.imports.filter(finished=True).values_list("pk", flat=True))
        self._met: set[int] = set()
        self._differing_lines: list[int] = []
        self._outdated = 0
        self.all_new = False  # no id of the latest batch is stored, and none comes twice in it

    def checked(self, batch: Sequence[ItemRow | BadRow]) -> list[ItemRow | BadRow]:
        given = [row.id or id_from_content(row) for row in batch if isinstance(row, ItemRow)]
        stored = {item.uid: item for item in self._items.filter(uid__in=bare(given))}
        self.all_new = not stored and len(set(given)) == len(given)
        if self.all_new:
            return list(batch)
        rows = {at: row for at, row in enumerate(batch) if isinstance(row, ItemRow)}
        uids = dict(zip(rows, given, strict=True))
        result, first = list(batch), dict[str, ItemRow]()
        past: dict[int, list[Correction]] = defaultdict(list)
        keys = bare([item.pk for item in stored.values()])
        for correction in Correction.objects.filter(item__in=keys).select_related("former"):
            past[correction.item_id].append(correction)
        for at, row in rows.items():
            if not row.text:
                continue
            item = stored.get(uids[at])
            if item and (corrected := _corrected(row, item, past[item.pk])) != row:
                self._outdated += 1
                result[at] = row = corrected._replace(id=item.uid)
            if item is None:
                earlier = first.setdefault(uids[at], row)
                is_repeat = earlier is not row and earlier.text == row.text
                if is_repeat and earlier._replace(line=row.line) != row:
                    self._differing_lines.append(row.line)
            elif item.text == row.text:
                # Only the first row of an id made its item, so only that one must match it.
                decides = item.source_id in self._visible and item.pk not in self._met
                self._met.add(item.pk)
                changed = _changed_fields(item, row)
                if changed and decides:
                    result[at] = BadRow(row.line, _reason(item.uid, changed), "")
                elif changed or row.split not in (None, item.split):
                    self._differing_lines.append(row.line)
        return result

    def notes(self) -> list[str]:
        outdated = f"Rows whose items were corrected since, and stay corrected: {self._outdated:,}."
        notes = [outdated] if self._outdated else []
        if not (lines := self._differing_lines):
            return notes
        return [
            *notes,
            f"Rows that repeat an item with another split or other fields: {len(lines):,}, the "
            f"first on line {lines[0]:,}. Each of these items stays as it was first imported.",
        ]


def _corrected(row: ItemRow, item: Item, past: Sequence[Correction]) -> ItemRow:
    """The row, without whatever it says that a correction has replaced."""
    if not past:
        return row
    if row.text != item.text and any(c.former and c.former.text == row.text for c in past):
        row = row._replace(text=item.text, target=None, tokens=None)
    replaced = {(f["part"], f["name"], as_text(f["old"])) for c in past for f in c.fields}

    def present(part: str, given: dict[str, Any]) -> dict[str, Any]:
        return {name: v for name, v in given.items() if (part, name, as_text(v)) not in replaced}

    context, metadata = present("context", row.context), present("metadata", row.metadata)
    return row._replace(context=context, metadata=metadata)


def _changed_fields(item: Item, row: ItemRow) -> list[str]:
    """The row's fields that differ from the item's, compared as text since CSV has no types."""
    passage, kept = item.passage, (dict(item.context or ()), item.metadata or {})
    changed = [
        name
        for given, held in zip((row.context, row.metadata), kept, strict=True)
        for name, value in given.items()
        if value != held.get(name) and as_text(value) != as_text(held.get(name))
    ]
    parts = {
        "target": (row.target, passage.target),
        "lemma": (row.lemma, item.lemma),
        "tokens": (tuple(map(tuple, row.tokens or ())), passage.tokens),
        "group": (row.group, item.group),
        "document": (row.in_document and row.in_document.id, item.document),
    }
    return changed + [name for name, (given, held) in parts.items() if given and given != held]


def _reason(uid: str, changed: list[str]) -> str:
    return (
        f"The item {quoted(uid)} is here already, with another {quoted(changed[0])}. An import "
        "does not change items: choose “Updates” for this file, or give the row a new id."
    )
