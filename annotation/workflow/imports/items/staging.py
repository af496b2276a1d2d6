"""Writes rows as items under an import, where nobody sees them until it has finished.

A row with an id and the text "" makes an item without text, as judgments need. When the text
comes, it is staged as a stand-in, which `late_texts` copies to that item after the commit.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress, islice, repeat
from random import Random
from typing import Any

from django.db.models import Min

from annotation.formats.items import EMPTY_TEXT, ItemRow
from annotation.formats.tables.table import BadRow, quoted, size_of
from annotation.formats.text.tokenizers import tokenize
from annotation.models import Claim, Item
from annotation.models.sql.new_rows import NewRows
from annotation.workflow.core import pacing
from annotation.workflow.core.texts import digest
from annotation.workflow.core.transactions import BATCH, bare, batched
from annotation.workflow.define import splits, tokens
from annotation.workflow.imports import shared_rows
from annotation.workflow.imports.contract import Staging
from annotation.workflow.imports.items.late_texts import blank_digest
from annotation.workflow.imports.rejections import LISTED

BATCH_LENGTH = 5_000_000  # characters, so that long texts do not fill the memory
LARGE_BATCH_LENGTH = 2_000_000  # a batch grows beyond `BATCH` rows only up to so many


@dataclass
class Findings:
    """Counts of what happened to the rows, for the job's result."""

    added: int = 0
    without_text: int = 0  # among those added
    filled: int = 0  # texts for items that had none
    known: int = 0  # the same id and text were there already
    duplicates: int = 0  # a known text under another id
    dropped: int = 0
    moved: int = 0  # put in a duplicate's or group's split, not the one in the file
    bridges: int = 0
    id_clashes: int = 0  # among the bad rows
    empty_texts: int = 0  # among the bad rows
    duplicate_rows: list[dict[str, Any]] = field(default_factory=list)
    duplicate_ids: list[str] = field(default_factory=list)
    bridge_ids: list[str] = field(default_factory=list)


def id_from_content(row: ItemRow) -> str:
    """The same content gets the same id, so that repeating an import adds nothing."""
    extras = json.dumps([row.target, row.context]) if row.target or row.context else ""
    return hashlib.sha256((row.text + extras).encode()).hexdigest()[:16]


def id_clash(uid: str) -> str:
    advice = "Change the id, or import without the file's ids."
    return f"The id {quoted(uid)} already belongs to another text. {advice}"


def batches(
    rows: Iterable[ItemRow | BadRow], paced: bool = False
) -> Iterator[list[ItemRow | BadRow]]:
    """If `paced`, a batch of short rows may be larger than usual: see `pacing`."""
    remaining = iter(rows)
    for size in pacing.batch_sizes(BATCH) if paced else repeat(BATCH):
        batch, length = [], 0
        for row in islice(remaining, size):
            batch.append(row)
            length += len(row.text if isinstance(row, ItemRow) else row.raw)
            if isinstance(row, ItemRow) and (row.metadata or row.context):
                length += size_of(row.metadata) + (size_of(row.context) if row.context else 0)
            if length >= LARGE_BATCH_LENGTH and (len(batch) >= BATCH or length >= BATCH_LENGTH):
                break
        if not batch:
            return
        yield batch


def _place_columns(rows: Sequence[ItemRow]) -> dict[str, Iterable[Any]]:
    places = [row.in_document or ("", None, None, None, False) for row in rows]
    names = ("document", "segment", "document_start", "document_end", "differs_from_document")
    return {
        **dict(zip(names, zip(*places, strict=True), strict=True)),
        "document_digest": [row.document_digest for row in rows],
    }


def _stand_in_id(key: int) -> str:
    return f" for {key}"  # no id from a file starts with a space


class Stager:
    """Stores a file's new items batch by batch, and counts what became of each row."""

    def __init__(self, staging: Staging) -> None:
        self.staging, self.source = staging, staging.source
        self.findings = Findings()
        self._rng = Random(staging.attempt.job.seed)
        self._items = Item.objects.filter(project=self.source.project_id)
        self._lacking_original: list[tuple[dict[str, Any], int]] = []
        self.held: dict[Claim.On, list[int]] = defaultdict(list)  # keys of known items
        self._dropped: list[int] = []  # digests

    def add(
        self, batch: Sequence[ItemRow | BadRow], progress: float, all_new: bool = False
    ) -> list[ItemRow]:
        """Stage one batch. Returns the rows that were not rejected, each with its id.

        With `all_new`, the caller has found that no id is stored already or comes twice.
        """
        named = self._named(batch)
        good, new, blanks = (named, named, {}) if all_new else self._sort_out(named)
        items = self._items_for(new, blanks)
        with self.staging.batch(progress):
            items.insert()
            self._claim()
        while self._lacking_original:  # after the insert, since the original may be in this batch
            duplicate, key = self._lacking_original.pop()
            first = self._items.filter(digest=key).only("uid", "stands_in_for").earliest("pk")
            original = self._items.get(pk=first.stands_in_for) if first.stands_in_for else first
            duplicate["same_as"] = original.uid
        return good

    def _claim(self) -> None:
        """Claim the items that were known already, and the originals of dropped duplicates."""
        if self._dropped:
            twins = self._items.filter(digest__in=bare(self._dropped)).values("digest")
            originals = twins.annotate(first=Min("pk")).values_list("first", flat=True)
            self.held[Claim.On.TEXT] += originals
        for on, keys in self.held.items():
            shared_rows.claim(self.source, on, keys)
        self.held.clear()
        self._dropped = []

    def keys(self, uids: Iterable[str]) -> dict[str, int]:
        """The items' keys by id, whether they are staged or were there before."""
        found = (self._items.filter(uid__in=bare(some)) for some in batched(uids))
        return {uid: key for rows in found for uid, key in rows.values_list("uid", "pk")}

    def _named(self, batch: Sequence[ItemRow | BadRow]) -> list[ItemRow]:
        """Reject the bad rows, and give each of the others an id."""
        named = []
        for row in batch:
            if isinstance(row, BadRow):
                self.findings.empty_texts += row.reason == EMPTY_TEXT
                self.staging.rejections.add(row.line, row.reason)
            else:
                named.append(row if row.id else row._replace(id=id_from_content(row)))
        return named

    def _sort_out(self, rows: list[ItemRow]) -> tuple[list[ItemRow], list[ItemRow], dict[str, int]]:
        """The good rows, the new ones, and by id the keys of stored items that lack a text."""
        named = [(row.id or "", row) for row in rows]
        stored = self._items.filter(uid__in=bare([uid for uid, _ in named]))
        found = list(stored.values_list("uid", "text", "pk"))
        texts, keys = {uid: text for uid, text, _ in found}, {uid: key for uid, _, key in found}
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
                if uid in keys and (row.text or uid in blanks):
                    self.held[Claim.On.TEXT if row.text else Claim.On.ITEM].append(keys[uid])
            else:
                self.findings.id_clashes += 1
                self.staging.rejections.add(row.line, id_clash(uid))
                continue
            good.append(row)
        return good, list(new.values()), blanks

    def _items_for(self, rows: list[ItemRow], blanks: dict[str, int]) -> NewRows:
        """Place the new rows in their splits, and count them."""
        newcomers = [
            splits.Newcomer(
                row.document_digest or digest(row.text), row.group, row.split, bridge=row.tied
            )
            if row.text
            else splits.Newcomer(blank_digest(row.id or ""), "", row.split)
            for row in rows
        ]
        splits.place(newcomers, self.source, self._rng)
        kept = [
            not new.duplicate or self._keeps_duplicate(row, new.digest, row.id in blanks)
            for row, new in zip(rows, newcomers, strict=True)
        ]
        rows, newcomers = list(compress(rows, kept)), list(compress(newcomers, kept))
        placed = list(zip(rows, newcomers, strict=True))
        fills = [blanks.get(row.id or "") for row in rows]
        self._count(placed, filled=len(fills) - fills.count(None))

        project = self.source.project
        tokenizer = project.tokenizer if tokens.needed(project) else ""
        made_by = [tokenizer if row.text and not row.tokens else "" for row in rows]
        columns: dict[str, Iterable[Any]] = {
            "uid": [
                _stand_in_id(key) if key else row.id for row, key in zip(rows, fills, strict=True)
            ],
            "stands_in_for": fills,
            "text": [row.text for row in rows],
            "digest": [digest(row.text) if row.in_document else new.digest for row, new in placed],
            "context": [list(row.context.items()) if row.context else None for row in rows],
            "metadata": [row.metadata or None for row in rows],
            "target_start": [row.target[0] if row.target else None for row in rows],
            "target_end": [row.target[1] if row.target else None for row in rows],
            "lemma": [row.lemma for row in rows],
            "tokens": (  # lazily, as tokens take far less room once they are JSON
                tokenize(row.text, name) if name else row.tokens or None
                for row, name in zip(rows, made_by, strict=True)
            ),
            "tokenizer": made_by,
            "group": [new.group for new in newcomers],
            "split": [str(new.split) for new in newcomers],
            "bridge": [new.bridge for new in newcomers],
            "excluded": [row.excluded for row in rows],
        }
        if any(row.in_document for row in rows):
            columns |= _place_columns(rows)
        return NewRows(Item, columns, project=project.pk, source=self.source.pk, quoted=False)

    def _keeps_duplicate(self, row: ItemRow, key: int, fills: bool) -> bool:
        """Add a row with a known text to the findings, and return whether to keep it."""
        # One text with several targets or contexts makes several items, and no duplicate.
        # Segments repeat only as whole documents, which `document_rows` counts.
        if row.target or row.context or row.in_document:
            return True
        findings = self.findings
        findings.duplicates += 1
        if len(findings.duplicate_ids) < LISTED:
            findings.duplicate_ids.append(row.id or "")
            findings.duplicate_rows.append({"line": row.line, "id": row.id})
            self._lacking_original.append((findings.duplicate_rows[-1], key))
        if fills or not self.staging.options.get("drop_duplicates"):
            return True
        findings.dropped += 1
        self._dropped.append(key)
        return False

    def _count(self, placed: list[tuple[ItemRow, splits.Newcomer]], filled: int) -> None:
        findings = self.findings
        bridges = [row.id or "" for row, new in placed if new.bridge]
        findings.bridges += len(bridges)
        findings.bridge_ids = (findings.bridge_ids + bridges)[:LISTED]
        findings.moved += sum(row.split != new.split for row, new in placed if row.split)
        findings.filled += filled
        findings.added += len(placed) - filled
        findings.without_text += sum(1 for row, _ in placed if not row.text)
