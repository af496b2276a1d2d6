"""Writes a release's tables, one batch of items at a time, and counts what goes into them."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from django.db.models import Min

from annotation import jobs
from annotation.errors import Conflict
from annotation.formats.release import json_strings, layout
from annotation.formats.release.details import Details
from annotation.formats.release.draft import ReleaseDraft, type_of
from annotation.formats.release.layout import Row
from annotation.formats.release.withheld import Withheld
from annotation.formats.text import masking
from annotation.kinds import QuestionSpec, kind_of
from annotation.models import Annotation, Item, Standing
from annotation.workflow.core import groups, specs
from annotation.workflow.core.transactions import bare, locked
from annotation.workflow.release import baselines, exports
from annotation.workflow.release.contents.counts import ReleaseCounts
from annotation.workflow.release.contents.preference_tables import PreferenceWriter
from annotation.workflow.release.contents.released_answers import AnswerShaper, ReleasedGold
from annotation.workflow.release.contents.released_items import (
    ItemReader,
    ReleasedAnnotation,
    ReleasedItem,
    decoded,
)

_COUNTED = Standing.COUNTED.value


class ReleaseWriter:
    def __init__(
        self,
        attempt: jobs.JobRun,
        draft: ReleaseDraft,
        details: Details,
        team: masking.Names,
        withheld: Withheld,
    ) -> None:
        self.attempt, self.draft, self.details, self.team = attempt, draft, details, team
        self.withheld = withheld
        self.project = attempt.job.actor.project
        self.questions = specs.questions(self.project)
        self.asked = specs.with_gold(self.project)
        self.shaper = AnswerShaper(
            self.project, lambda words: team.mask(withheld.mask_answer(words)), withheld.aliases
        )
        self.tally = ReleaseCounts(
            self.asked,
            baselines.scorers(self.project, self.asked),
            self.shaper,
            groups.of_annotated(Annotation.objects.filter(round__project=self.project)),
        )
        self.preferences = PreferenceWriter(draft, self.asked, withheld.redacted.mask)
        self.context_names: set[str] = set()
        self._document_aliases: dict[str, str] = {}
        self._masks = bool(withheld)
        self._shuffled = bool(specs.compared_fields(self.questions))
        self.columns = [*exports.shown_columns(self.project), *(each.name for each in self.asked)]
        self.columns += ["metadata"] * bool(details.metadata)
        self._blank_row = dict.fromkeys(self.columns)
        types = self._column_types(self.questions, self.shaper.noted_answers)
        self.schemas = {
            "annotations": layout.annotation_schema(types, shuffled=self._shuffled),
            "provenance": layout.PROVENANCE_SCHEMA,
        }

    def write(self) -> dict[str, pa.Schema]:
        """Write all tables. Labeling may go on, since each batch is read under the lock."""
        stamp = self.project.setup_stamp
        reader = ItemReader(self.project, metadata=bool(self.details.metadata))
        total, done = Item.objects.filter(project=self.project).count(), 0
        for keys in reader.batches():
            with locked(self.project):
                self.attempt.report(0.8 * (done := done + len(keys)) / total)
            batch = reader.read(keys)
            if self.project.setup_stamp != stamp:
                raise Conflict("The questions changed while the release was built. Start it again.")
            self._write(batch)
        schemas = dict.fromkeys(layout.TABLES, self._item_schema()) | self.schemas
        total, done = self.tally.rows.total(), 0
        for table, name in layout.TABLES.items():
            for rows in self.draft.add_parquet(name, schemas[table]):
                self.attempt.report(0.8 + 0.15 * (done := done + rows) / total)
        return schemas | self.preferences.finish(lambda: self.attempt.report(0.95))

    def _write(self, batch: list[ReleasedItem]) -> None:
        tables: dict[str, list[Row]] = defaultdict(list)
        group_ids, shaper, tally = self._groups(batch), self.shaper, self.tally
        for item in batch:
            gold = {stored[0]: shaper.gold[stored] for stored in item.gold}
            tally.add_gold_digest(item, gold)
            if reason := item.left_out:
                tally.left_out[reason] += 1
                if not item.annotations:
                    continue
            row, split = self._item_row(item, gold), None if reason else item.split
            tables[split or "other_items"].append(row)
            tally.add_item(item, row, split, gold)
            if split:
                self.preferences.add(row, gold, split)
            counted = []
            for annotation in item.annotations:
                tables["annotations"].append(given := self._annotation_row(annotation, row["id"]))
                if annotation.standing == _COUNTED:
                    counted.append(given["answers"])
            place = {"item": row["id"], "split": split, "group": group_ids.get(item.group)}
            for question in self.asked:
                if (settled := gold.get(question.id)) or question.id in item.disputed:
                    name = question.name
                    votes = [answers[name] for answers in counted if name in answers]
                    how = shaper.provenance(question, settled, votes, row)
                    tables["provenance"].append(place | how)
        tally.end_batch()
        shaper.end_batch()
        for table, rows in tables.items():
            named = map(self._with_aliases, rows) if self.withheld.aliases else rows
            self.draft.add_rows(layout.TABLES[table], named)
            tally.rows[table] += len(rows)

    def _with_aliases(self, row: Row) -> Row:
        """The row with aliases in place of the redacted names of labels and fields."""
        aliases = self.withheld.aliases
        holding = {"answers", "first_answers", "shown_order"}
        holding |= {each.name for each in self.asked}
        if "context" in row and (fields := self.withheld.fields):
            row = row | {"context": {fields.get(x, x): v for x, v in row["context"].items()}}
        return row | {key: json_strings.rename(row[key], aliases) for key in holding & row.keys()}

    def _groups(self, batch: list[ReleasedItem]) -> dict[str, str]:
        """Neutral ids for groups, from their first items' keys: a name is often a person's."""
        if not (names := {item.group for item in batch} - {""}):
            return {}
        items = Item.objects.filter(project=self.project).exclude(group="")
        firsts = items.filter(group__in=bare([*names])).values_list("group").annotate(Min("pk"))
        return {group: f"group-{first}" for group, first in firsts}

    def _annotation_row(self, annotation: ReleasedAnnotation, item_id: str) -> Row:
        """Its keys are those of `layout.annotation_schema`."""
        first = self.shaper.first_answers[annotation.first_answers]
        row = {
            "item": item_id,
            "annotator": annotation.annotator,
            "answers": self.shaper.answers[annotation.answers].released,
            "first_answers": first and first.released,
            "origin": annotation.origin,
            "round": annotation.round,
            "standing": annotation.standing,
            "left_out": annotation.left_out,
            "picked": annotation.picked,
            "assisted": annotation.assisted,
            "revision": annotation.revision,
            "guideline_version": annotation.guideline_version,
            "seconds": annotation.seconds,
        }
        if self._shuffled:
            row["shown_order"] = decoded(annotation.shown_order)
        return row

    def _item_row(self, item: ReleasedItem, gold: dict[str, ReleasedGold]) -> Row:
        """It has all of `columns` and no other key, even if the item came after they were found."""
        row, withheld = self._blank_row.copy(), self.withheld
        row["id"], row["text"] = item.uid, item.text
        if self._masks:
            row["text"] = withheld.redacted.mask(item.text)
            if withheld.mask(item.uid) != item.uid:  # masked ids could clash
                row["id"] = f"redacted-{item.key}"
        if "context" in row:
            row["context"] = context = {name: withheld.mask(value) for name, value in item.fields}
            self.context_names.update(withheld.fields.get(name, name) for name in context)
        if "target" in row and item.target_start is not None:
            row["target"] = {"start": item.target_start, "end": item.target_end}
        if "lemma" in row:
            row["lemma"] = withheld.lemma(item.lemma)
        if "tokens" in row:
            row["tokens"] = decoded(item.tokens)
        if item.document and "in_document" in row:
            row["in_document"] = self._in_document(item)
        if self.details.metadata:
            hidden = decoded(item.metadata) or {}
            row["metadata"] = {n: self._metadata(hidden.get(n)) for n in self.details.metadata}
        for settled in gold.values():
            row[settled.question.name] = settled.released
        return row

    def _in_document(self, item: ReleasedItem) -> Row:
        place = item.in_document
        if self.withheld.mask(item.document) != item.document:
            place["id"] = self._document_aliases.setdefault(item.document, f"redacted-{item.key}")
        return place

    def _metadata(self, value: Any) -> str | None:
        """A masked metadata value, as text, since one field may hold both numbers and words."""
        if value is None:
            return None
        if not isinstance(value, str):
            # Masked first, as JSON's escapes would hide words that stand after a line break.
            value = json.dumps(self.withheld.mask_within(value), ensure_ascii=False, sort_keys=True)
        # No scan looks at metadata, as most of it is never released.
        return self.team.mask(masking.without_phones(self.withheld.mask(value)))

    def _item_schema(self) -> pa.Schema:
        def of_texts(names: list[str]) -> pa.DataType:
            return pa.struct([(name, pa.string()) for name in names])

        types = {
            # Parquet has no struct without members, and only unreleased items may have a context.
            "context": of_texts(sorted(self.context_names) or ["none"]),
            "target": layout.TARGET,
            "tokens": layout.TOKENS,
            "in_document": layout.IN_DOCUMENT,
            "metadata": of_texts(self.details.metadata),
            **self._column_types(self.asked, self.shaper.noted_gold),
        }
        return pa.schema([(name, types.get(name, pa.string())) for name in self.columns])

    def _column_types(self, questions: Sequence[QuestionSpec], noted: set[str]) -> Row:
        types = {}
        for question in questions:
            shape = kind_of(question).shape
            example = shape.uniform(shape.example, question, notes=question.id in noted)
            types[question.name] = type_of(json_strings.rename(example, self.withheld.aliases))
        return types
