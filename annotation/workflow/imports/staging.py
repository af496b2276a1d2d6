"""Writes rows as items under an import, where nobody sees them until it has finished.

A row with an id and the text "" makes an item without text, as judgments need. When the text
comes, it is staged as a stand-in, which `fill_texts` folds into that item after the commit.
"""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

from annotation import jobs
from annotation.formats.items import ItemRow
from annotation.formats.table import BadRow, quoted
from annotation.formats.tokenizers import tokenize
from annotation.models import Import, Item
from annotation.workflow.define import splits, tokens
from annotation.workflow.imports.contract import Staging
from annotation.workflow.imports.rejections import LISTED
from annotation.workflow.texts import digest
from annotation.workflow.transactions import batched, insert, key_batches, locked

FILLED = (
    *("text", "digest", "context", "metadata", "target_start", "target_end", "lemma"),
    *("tokens", "tokenizer", "group", "split", "bridge", "quoted"),
)


@dataclass
class Findings:
    """What became of the rows, as part of a job's result."""

    added: int = 0
    without_text: int = 0  # among those added
    filled: int = 0  # texts for items that had none
    known: int = 0  # the same id and text were there already
    duplicates: int = 0  # a known text under another id
    dropped: int = 0
    moved: int = 0  # put with a duplicate or its group, against the file's split column
    bridges: int = 0
    id_clashes: int = 0  # among the bad rows
    duplicate_ids: list[str] = field(default_factory=list)
    bridge_ids: list[str] = field(default_factory=list)


def without_text(line: int, uid: str) -> ItemRow:
    return ItemRow(line, uid, "", {}, {}, None, "", None, "", None)


def id_from_content(row: ItemRow) -> str:
    """The same content gets the same id, so that repeating an import adds nothing."""
    content = row.text + (
        json.dumps([row.target, row.context]) if row.target or row.context else ""
    )
    return hashlib.sha256(content.encode()).hexdigest()[:16]


def blank_digest(uid: str) -> int:
    """No text holds a NUL, so an item without text is the duplicate of nothing."""
    return digest("\0" + uid.encode().hex())


def _stand_in_id(key: int) -> str:
    return f" for {key}"  # no id from a file starts with a space


class Stager:
    def __init__(self, staging: Staging) -> None:
        self.staging, self.source = staging, staging.source
        self.findings = Findings()
        self._rng = Random(staging.attempt.job.seed)
        self._items = Item.objects.filter(project=self.source.project_id)

    def add(self, batch: Sequence[ItemRow | BadRow], progress: float) -> list[ItemRow]:
        """Stage one batch. Returns the rows that were not rejected, each with its id."""
        good, new, blanks = self._sort_out(batch)
        values = self._values(new, blanks)
        with self.staging.batch(progress):
            insert(Item, values)
        return good

    def keys(self, uids: Iterable[str]) -> dict[str, int]:
        """The items' keys by id, whether they are staged or were there before."""
        found = (self._items.filter(uid__in=some) for some in batched(uids))
        return {uid: key for rows in found for uid, key in rows.values_list("uid", "pk")}

    def _sort_out(
        self, batch: Sequence[ItemRow | BadRow]
    ) -> tuple[list[ItemRow], dict[str, ItemRow], dict[str, int]]:
        """The good rows, the new ones by id, and the keys of stored items that lack a text."""
        named = []
        for row in batch:
            if isinstance(row, BadRow):
                self.staging.rejections.add(row.line, row.reason)
            else:
                named.append((row.id or id_from_content(row), row))
        stored = self._items.filter(uid__in=[uid for uid, _ in named])
        texts = dict(stored.values_list("uid", "text"))
        blanks = dict(stored.without_text().values_list("uid", "pk")) if texts else {}
        names = {_stand_in_id(key): uid for uid, key in blanks.items()}
        for name, text in self._items.filter(uid__in=names).values_list("uid", "text"):
            texts[names[name]] = text
        good, new = [], {}
        for uid, row in named:
            if uid not in texts or (row.text and not texts[uid]):
                new[uid], texts[uid] = row, row.text
            elif row.text in ("", texts[uid]):
                self.findings.known += 1
            else:
                self.findings.id_clashes += 1
                advice = "Change the id, or import without the file's ids."
                reason = f"The id {quoted(uid)} already belongs to another text. {advice}"
                self.staging.rejections.add(row.line, reason)
                continue
            good.append(row if row.id else row._replace(id=uid))
        return good, new, blanks

    def _values(self, rows: dict[str, ItemRow], blanks: dict[str, int]) -> list[dict[str, Any]]:
        project = self.source.project
        newcomers = [
            splits.Newcomer(digest(row.text), row.group, row.split)
            if row.text
            else splits.Newcomer(blank_digest(uid), "", row.split)
            for uid, row in rows.items()
        ]
        splits.place(newcomers, self.source, self._rng)
        tokenizer = project.tokenizer if tokens.needed(project) else ""
        values = []
        for (uid, row), newcomer in zip(rows.items(), newcomers, strict=True):
            if not self._count(uid, row, newcomer, uid in blanks):
                continue
            start, end = row.target or (None, None)
            made_by = tokenizer if row.text and not row.tokens else ""
            values.append(
                {
                    "project": project.pk,
                    "source": self.source.pk,
                    "uid": _stand_in_id(blanks[uid]) if uid in blanks else uid,
                    "stands_in_for": blanks.get(uid),
                    "text": row.text,
                    "digest": newcomer.digest,
                    "context": list(row.context.items()) or None,
                    "metadata": row.metadata or None,
                    "target_start": start,
                    "target_end": end,
                    "lemma": row.lemma,
                    "tokens": tokenize(row.text, made_by) if made_by else row.tokens or None,
                    "tokenizer": made_by,
                    "group": newcomer.group,
                    "split": str(newcomer.split),
                    "bridge": newcomer.bridge,
                    "quoted": False,
                    "excluded": False,
                }
            )
        return values

    def _count(self, uid: str, row: ItemRow, newcomer: splits.Newcomer, fills: bool) -> bool:
        """Note what is remarkable about a new row, and say whether to keep it."""
        findings = self.findings
        # One text with several targets or contexts makes several items, and no duplicate.
        if newcomer.duplicate and not row.target and not row.context:
            findings.duplicates += 1
            _list(findings.duplicate_ids, uid)
            if self.staging.options.get("drop_duplicates") and not fills:
                findings.dropped += 1
                return False
        if newcomer.bridge:
            findings.bridges += 1
            _list(findings.bridge_ids, uid)
        findings.moved += row.split not in (None, newcomer.split)
        findings.filled += fills
        findings.added += not fills
        findings.without_text += not row.text
        return True


def _list(names: list[str], name: str) -> None:
    if len(names) < LISTED:
        names.append(name)


def fill_texts(attempt: jobs.Run, source: Import) -> None:
    for keys in key_batches(source.items.exclude(stands_in_for=None), tokens.BATCH):
        with locked(source.project):
            attempt.report(0.95)
            stand_ins = Item.objects.filter(pk__in=keys)
            for values in stand_ins.values("stands_in_for", *FILLED):
                blank = Item.objects.filter(pk=values.pop("stands_in_for"))
                blank.update(text_source=source, **values)
            stand_ins.delete()
