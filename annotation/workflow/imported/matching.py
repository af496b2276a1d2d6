"""Finds the project's item for each of a file's, and stages those that it lacks."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from annotation.formats.items import ItemRow
from annotation.formats.tools.gathering import key_of
from annotation.formats.tools.record import Subject
from annotation.formats.tools.survey import ABOUT_ITEM
from annotation.models import Item, Project, Split
from annotation.workflow.imported.plans import Plan
from annotation.workflow.imports.staging import Stager, id_from_content
from annotation.workflow.texts import digest
from annotation.workflow.transactions import batched

_SPLITS = frozenset(Split.values)
CLASH = "The project has this id with another text. Change the id in the file."


def stage_items(plan: Plan, stager: Stager, start: float, share: float) -> dict[str, int]:
    """The items' keys, by `key_of`. An item that could not be staged is missing."""
    found, extra = plan.found, _metadata(plan)
    keys: dict[str, int] = {}
    claimed: set[str] = set()
    for n, batch in enumerate(batched(found.items.items())):
        rows = {key: _row(found.lines[key], item, extra.get(key, {})) for key, item in batch}
        rows = _with_ids(plan.project, rows, found.source.numbered, claimed)
        done = start + share * n * len(batch) / len(found.items)
        good = {(row.id, row.text) for row in stager.add(list(rows.values()), done)}
        stored = stager.keys(row.id or "" for row in rows.values())
        keys |= {
            key: stored[row.id]
            for key, row in rows.items()
            if row.id in stored and (row.id, row.text) in good
        }
    return keys


def _metadata(plan: Plan) -> dict[str, dict[str, Any]]:
    about = [x.seen.name for x in plan.fields if not x.use and x.seen.doubt == ABOUT_ITEM]
    found: dict[str, dict[str, Any]] = {}
    for record in plan.found.judgments if about else ():
        if (key := key_of(record.item)) not in found:
            found[key] = {name: record.answers[name] for name in about if name in record.answers}
    return found


def _row(line: int, item: Subject, extra: dict[str, Any]) -> ItemRow:
    metadata = (item.metadata or {}) | extra
    text = item.text if item.text.strip() else ""
    split = word if (word := str(metadata.get("split")).casefold()) in _SPLITS else None
    return ItemRow(line, item.id or None, text, {}, metadata, item.target, "", None, "", split)


def _with_ids(
    project: Project, rows: dict[str, ItemRow], numbered: bool, claimed: set[str]
) -> dict[str, ItemRow]:
    """A tool's own numbers differ from one export to the next, so there the text decides."""
    loose = {key: row for key, row in rows.items() if row.text and (numbered or not row.id)}
    twins = _twins(project, loose.values())
    ids = [row.id for row in loose.values()]
    texts = dict(Item.objects.filter(project=project, uid__in=ids).values_list("uid", "text"))
    for key, row in loose.items():
        same = [uid for uid in twins[row.text, row.target] if uid not in claimed]
        if row.id and texts.get(row.id) in (row.text, ""):
            uid = row.id
        elif same:
            uid = same[0]
        else:
            uid = row.id if row.id and row.id not in texts else id_from_content(row)
        claimed.add(uid)
        rows[key] = row._replace(id=uid)
    return rows


def _twins(project: Project, rows: Iterable[ItemRow]) -> dict[tuple[str, Any], list[str]]:
    same = Item.objects.of(project).filter(digest__in={digest(row.text) for row in rows})
    found = defaultdict(list)
    columns = ("uid", "text", "target_start", "target_end")
    for uid, text, start, end in same.order_by("pk").values_list(*columns):
        found[text, None if start is None else (start, end)].append(uid)
    return found
