"""Writes a release's preferences from its own rows, which are redacted already."""

from collections.abc import Callable, Sequence

import pyarrow as pa

from annotation.formats.answers import training
from annotation.formats.answers.training import FORMS, PreferenceCounts
from annotation.formats.release import json_strings, preferences
from annotation.formats.release.draft import ReleaseDraft
from annotation.formats.release.layout import SPLITS, Row
from annotation.kinds import QuestionSpec, kind_of
from annotation.workflow.release.contents.released_answers import ReleasedGold


class PreferenceWriter:
    def __init__(
        self, draft: ReleaseDraft, asked: Sequence[QuestionSpec], mask: Callable[[str], str]
    ) -> None:
        self._draft, self._mask = draft, mask
        self._questions = [question for question in asked if kind_of(question).has_preferences]
        self._counts = [PreferenceCounts() for _ in self._questions]
        self._keys: set[str] = set()  # of messages

    def add(self, row: Row, gold: dict[str, ReleasedGold], split: str) -> None:
        for number, question in enumerate(self._questions):
            if (settled := gold.get(question.id)) is None:
                continue
            outcomes = kind_of(question).preferences(settled.stored, question)
            item: Row = {"context": {}, **row}  # a project may have no context at all
            pairs = list(training.pairs_of(item, outcomes, split, self._counts[number]))
            self._keys.update(key for pair in pairs for part in pair[1:] for m in part for key in m)
            for form in FORMS if pairs else ():
                name = preferences.file_of(preferences.set_name(number, form), split)
                self._draft.add_rows(name, (self._masked(x.row(form)) for x in pairs))

    def _masked(self, row: Row) -> Row:
        """Mask the row again, since joining fields and naming speakers can spell redacted words."""
        skip = {"id", *preferences.OWN_KEYS}
        masked: Row = json_strings.replace(row, lambda _, text: self._mask(text), skip)
        return masked

    def facts(self) -> list[Row]:
        counted = zip(self._questions, self._counts, strict=True)
        return [{"question": question.name} | counts.facts(SPLITS) for question, counts in counted]

    def finish(self, report: Callable[[], None]) -> dict[str, pa.Schema]:
        """Copy each table to Parquet. Returns the schemas by the names of the sets."""
        schemas = {}
        for each in preferences.sets_of({"preferences": self.facts()}):
            schemas[each.name] = schema = preferences.schema(each.form, self._keys)
            for split in each.rows:
                for _ in self._draft.add_parquet(preferences.file_of(each.name, split), schema):
                    report()
        return schemas
