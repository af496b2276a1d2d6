"""Writes a release's tables, one batch of items at a time, and counts what goes into them."""

import hashlib
import json
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
from django.db.models import Min

from annotation import jobs
from annotation.errors import Conflict
from annotation.formats import masking
from annotation.formats.release import layout
from annotation.formats.release.details import Details
from annotation.formats.release.draft import Draft
from annotation.formats.release.layout import Row
from annotation.kinds import QuestionSpec, kind_of
from annotation.kinds.shapes import SHAPES
from annotation.models import Ambiguity, Dispute, Gold, Item, Standing
from annotation.models.releases import Redaction
from annotation.workflow import specs
from annotation.workflow.release.tally import Tally
from annotation.workflow.review import agreement
from annotation.workflow.transactions import key_batches, locked

READ_BATCH = 300
# Clock times could be matched with a person's working hours, so a release leaves them out.
ANNOTATION_FIELDS = {
    "key": "item",
    "annotator": "annotator__pseudonym",
    "origin": "annotator__origin",
    "round": "round__number",
    "left_out": "reason",
    "stored": "answers",
    "suggestion": "assignment__suggestion",
    **{name: name for name in ("standing", "picked", "assisted", "revision", "seconds")},
    "guideline_version": "guideline_version",
}


@dataclass
class Case:
    """One item, with all that a release says of it."""

    item: Item
    gold: dict[str, Gold] = field(default_factory=dict)  # by question id
    disputed: set[str] = field(default_factory=set)
    annotations: list[Row] = field(default_factory=list)
    redacted: list[str] = field(default_factory=list)
    ambiguous: bool = False

    @property
    def left_out(self) -> str:
        """Why it is in no split, or "" if it is in one."""
        if self.item.excluded:
            return "ambiguous" if self.ambiguous else "excluded"
        if not self.item.text:
            return "without text"
        if self.item.bridge:
            return "bridging two splits"
        if self.gold:
            return ""
        return "disputed" if self.disputed else "without gold"


class Writer:
    def __init__(
        self, attempt: jobs.Run, draft: Draft, details: Details, team: masking.Names
    ) -> None:
        self.attempt, self.draft, self.details, self.team = attempt, draft, details, team
        self.project = attempt.job.actor.project
        self.questions = specs.questions(self.project)
        self.asked = [question for question in self.questions if kind_of(question).has_gold]
        self.tally = Tally(self.asked)
        self.context_names: set[str] = set()
        items = Item.objects.of(self.project)
        used = {
            "context": items.filter(context__isnull=False),
            "target": items.filter(target_start__isnull=False),
            "lemma": items.exclude(lemma=""),
            "tokens": items.filter(tokens__isnull=False),
        }
        shown = [column for column, having in used.items() if having.exists()]
        self.columns = ["id", "text", *shown, *(question.name for question in self.asked)]
        self.columns += ["metadata"] * bool(details.metadata)
        self.annotations = layout.annotation_schema(
            {question.name: SHAPES[question.kind].type for question in self.questions}
        )

    def write(self) -> dict[str, pa.Schema]:
        """People may go on labeling: each item's gold and annotations are read at one moment."""
        stamp, everything = self.project.setup_stamp, Item.objects.of(self.project)
        total, done = everything.count(), 0
        for keys in key_batches(everything, READ_BATCH):
            with locked(self.project):
                self.attempt.report(0.75 * (done := done + len(keys)) / total)
                cases = self._read(keys)
            if self.project.setup_stamp != stamp:
                raise Conflict("The questions changed while the release was built. Start it again.")
            self._write(cases)
        schemas = dict.fromkeys(layout.TABLES, self._item_schema())
        schemas |= {"annotations": self.annotations, "provenance": layout.PROVENANCE_SCHEMA}
        total, done = self.tally.rows.total(), 0
        for table, name in layout.TABLES.items():
            for rows in self.draft.add_parquet(name, schemas[table]):
                self.attempt.report(0.75 + 0.2 * (done := done + rows) / total)
        return schemas

    def _read(self, keys: list[int]) -> list[Case]:
        cases = {item.pk: Case(item) for item in Item.objects.filter(pk__in=keys).order_by("pk")}
        for gold in Gold.objects.filter(item__in=keys):
            cases[gold.item_id].gold[gold.question_id] = gold
        for key, question in Dispute.objects.filter(item__in=keys).values_list("item", "question"):
            cases[key].disputed.add(question)
        for key, words in Redaction.objects.filter(item__in=keys).values_list("item", "words"):
            cases[key].redacted.append(words)
        for key in Ambiguity.objects.filter(item__in=keys).values_list("item", flat=True):
            cases[key].ambiguous = True
        annotations = agreement.with_reasons(self.project).filter(item__in=keys).order_by("pk")
        for values in annotations.values_list(*ANNOTATION_FIELDS.values()):
            row = dict(zip(ANNOTATION_FIELDS, values, strict=True))
            if row["left_out"] != "excluded":
                cases[row["key"]].annotations.append(row)
        return list(cases.values())

    def _write(self, cases: list[Case]) -> None:
        tables: dict[str, list[Row]] = defaultdict(list)
        groups = self._groups(cases)
        for case in cases:
            if reason := case.left_out:
                self.tally.left_out[reason] += 1
                if not case.annotations:
                    continue
            row, split = self._item_row(case), None if reason else case.item.split
            for annotation in case.annotations:
                annotation |= {"item": row["id"], "answers": self._answers(case, annotation)}
            tables[split or "other_items"].append(row)
            tables["annotations"] += case.annotations
            tables["provenance"] += (
                {"item": row["id"], "split": split, "group": groups.get(case.item.group), **settled}
                for question in self.asked
                if (settled := _provenance(case, question, row))
            )
            self.tally.add_item(row, split, case.gold, redacted=bool(case.redacted))
            self.tally.add_annotations(case.item, case.annotations)
        self.tally.end_batch()
        columns = {"annotations": self.annotations, "provenance": layout.PROVENANCE_SCHEMA}
        for table, rows in tables.items():
            names = columns[table].names if table in columns else self.columns
            self.draft.add_rows(layout.TABLES[table], names, rows)
            self.tally.rows[table] += len(rows)

    def _groups(self, cases: list[Case]) -> dict[str, str]:
        """A group's name is often a person's, so its code is made from its first item's id."""
        items = Item.objects.filter(project=self.project).exclude(group="")
        named = items.filter(group__in={case.item.group for case in cases} - {""})
        firsts = [first for _, first in named.values_list("group").annotate(Min("pk"))]
        return {
            group: f"group-{hashlib.sha256(uid.encode()).hexdigest()[:16]}"
            for group, uid in Item.objects.filter(pk__in=firsts).values_list("group", "uid")
        }

    def _item_row(self, case: Case) -> Row:
        item, start = case.item, case.item.target_start
        context = {name: masking.redact(str(v), case.redacted) for name, v in item.context or ()}
        self.context_names.update(context)
        gold = {question: row.value for question, row in case.gold.items()}
        hidden = item.metadata or {}
        return {
            "id": item.uid,
            "text": masking.redact(item.text, case.redacted),
            "context": context,
            "target": None if start is None else {"start": start, "end": item.target_end},
            "lemma": item.lemma,
            "tokens": item.tokens,
            "metadata": {n: self._metadata(case, hidden.get(n)) for n in self.details.metadata},
            **specs.export(self.asked, gold),
        }

    def _metadata(self, case: Case, value: Any) -> str | None:
        """As text, since one field may hold a number in one row and words in the next."""
        if value is None:
            return None
        if not isinstance(value, str):
            value = json.dumps(value, ensure_ascii=False, sort_keys=True)
        # No scan looks at metadata, as most of it is never released.
        phones = [found.words for found in masking.contacts(value) if found.kind == "phone"]
        return self.team.mask(masking.redact(value, [*case.redacted, *phones]))

    def _answers(self, case: Case, annotation: Row) -> Row:
        answers = specs.export(self.questions, annotation["stored"])
        for question in self.questions:
            if question.name in answers:
                answers[question.name] = SHAPES[question.kind].masked(
                    answers[question.name],
                    lambda words: self.team.mask(masking.redact(words, case.redacted)),
                )
        return answers

    def _item_schema(self) -> pa.Schema:
        def of_texts(names: list[str]) -> pa.DataType:
            return pa.struct([(name, pa.string()) for name in names])

        types = {
            # Parquet has no struct without members, and only unreleased items may have a context.
            "context": of_texts(sorted(self.context_names) or ["none"]),
            "target": layout.TARGET,
            "tokens": layout.TOKENS,
            "metadata": of_texts(self.details.metadata),
            **{question.name: SHAPES[question.kind].type for question in self.asked},
        }
        return pa.schema([(name, types.get(name, pa.string())) for name in self.columns])


def _provenance(case: Case, question: QuestionSpec, row: Row) -> Row | None:
    gold = case.gold.get(question.id)
    if gold is None and question.id not in case.disputed:
        return None
    votes = [
        annotation["answers"][question.name]
        for annotation in case.annotations
        if annotation["standing"] == Standing.COUNTED and question.name in annotation["answers"]
    ]
    spread = SHAPES[question.kind].spread(votes, row)
    return {
        "question": question.name,
        "method": gold.method if gold else "disputed",
        "departure": (gold and gold.departure) or None,
        "votes": len(votes),
        "agreeing": votes.count(row[question.name]) if gold else None,
        "spread": [mark._asdict() | {"votes": n} for mark, n in spread],
    }
