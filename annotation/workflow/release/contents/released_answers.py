"""Turns stored answers and gold into what a release holds: named, masked and of one shape.

Most answers are the same as many others, so each distinct one is worked out once in a batch and
then shared between rows. Nothing may change one in place.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
from django.db.models.fields.json import KeyTextTransform

from annotation.formats.release import json_strings
from annotation.formats.release.layout import Row
from annotation.kinds import QuestionSpec, Stored, kind_of
from annotation.models import Annotation, Gold, Project
from annotation.workflow.core import notes, specs
from annotation.workflow.gold import gold_digests
from annotation.workflow.release.contents.released_items import Json, StoredGold, decoded


@dataclass(frozen=True, eq=False, slots=True)
class ReleasedAnswers:
    """One annotation's."""

    stored: specs.Answers
    released: Row  # by question name
    own_words: list[str]  # what the annotator typed


@dataclass(frozen=True, eq=False, slots=True)
class ReleasedGold:
    question: QuestionSpec
    stored: Stored
    released: Any
    own_words: list[str]
    method: str
    departure: str
    source: int | None
    digest: Callable[[int], int]  # from the item's key


class BatchCache(dict[Any, Any]):
    """Holds `make(key)` for each key that is looked up."""

    def __init__(self, make: Callable[[Any], Any]) -> None:
        self._make = make

    def __missing__(self, key: Any) -> Any:
        self[key] = made = self._make(key)
        return made


class AnswerShaper:
    def __init__(self, project: Project, mask: Callable[[str], str], aliases: dict[str, str]):
        self._mask, self._aliases = mask, aliases
        self._questions, self._asked = specs.questions(project), specs.with_gold(project)
        self._by_id = {question.id: question for question in self._questions}
        self.noted_answers, self.noted_gold = self._noted(project)
        self.answers: dict[Json, ReleasedAnswers] = BatchCache(self._answers)
        self.first_answers: dict[Json | None, ReleasedAnswers | None] = BatchCache(self._first)
        self.gold: dict[StoredGold, ReleasedGold] = BatchCache(self._gold)
        self._provenance: dict[tuple[object, ...], Row] = {}

    def end_batch(self) -> None:
        for cache in (self.answers, self.first_answers, self.gold, self._provenance):
            cache.clear()

    def provenance(
        self, question: QuestionSpec, gold: ReleasedGold | None, votes: list[Any], item: Row
    ) -> Row:
        """How the gold was settled from these released answers, or that it is disputed."""
        if votes and kind_of(question).reads_passage:  # the spread may depend on the item
            return self._settled(question, gold, votes, item)
        key = question.id, gold, msgspec.json.encode(votes) if votes else None
        if (found := self._provenance.get(key)) is None:
            found = self._provenance[key] = self._settled(question, gold, votes, item)
        return found

    def _settled(
        self, question: QuestionSpec, gold: ReleasedGold | None, votes: list[Any], item: Row
    ) -> Row:
        shape = kind_of(question).shape
        spread = shape.spread(json_strings.rename(votes, self._aliases), item)  # it may join names

        def plain(answer: object) -> object:
            return shape.uniform(answer, question, notes=False)

        agreeing = list(map(plain, votes)).count(plain(gold.released)) if gold and votes else 0
        return {
            "question": question.name,
            "method": gold.method if gold else "disputed",
            "departure": (gold and gold.departure) or None,
            "votes": len(votes),
            "agreeing": agreeing if gold else None,
            "spread": [mark._asdict() | {"votes": n} for mark, n in spread],
        }

    def _noted(self, project: Project) -> tuple[set[str], set[str]]:
        """The questions whose answers have notes, and those whose gold has.

        Only these get a `note` on their spans, which must be known before the first row is written.
        """
        answers, gold = set(), set()
        for key in (each.id for each in self._asked if kind_of(each).has_attributes):
            given = Annotation.objects.filter(round__project=project)
            if notes.holding(given, KeyTextTransform(key, "answers")).exists():
                answers.add(key)
            if notes.holding(Gold.objects.filter(question=key), "value").exists():
                gold.add(key)
        return answers, gold

    def _answers(self, written: Json) -> ReleasedAnswers:
        stored = decoded(written)
        return ReleasedAnswers(stored, *self._released(self._questions, stored, self.noted_answers))

    def _first(self, written: Json | None) -> ReleasedAnswers | None:
        if (stored := decoded(written)) is None:
            return None
        plain = specs.current(self._asked, stored)  # without notes, which no scan has seen
        return ReleasedAnswers(stored, *self._released(self._asked, plain, self.noted_answers))

    def _gold(self, row: StoredGold) -> ReleasedGold:
        key, written = row[:2]
        question, stored = self._by_id[key], decoded(written)
        released, words = self._released([question], {key: stored}, self.noted_gold)
        digest = gold_digests.of_value(stored)
        return ReleasedGold(question, stored, released[question.name], words, *row[2:], digest)

    def _released(
        self, questions: Sequence[QuestionSpec], stored: specs.Answers, noted: set[str]
    ) -> tuple[Row, list[str]]:
        answers, words = {}, list[str]()
        for question in questions:
            if question.id in stored:
                kind = kind_of(question)
                answer = kind.export(stored[question.id], question)
                answer = kind.shape.uniform(answer, question, notes=question.id in noted)
                answers[question.name] = answer = kind.shape.masked(answer, self._mask)
                words += () if answer is None else kind.shape.own_words(answer)
        return answers, words
