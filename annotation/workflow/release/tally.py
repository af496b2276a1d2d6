"""Counts what goes into a release, so that its card describes exactly its files."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from annotation.formats import masking
from annotation.formats.release.layout import Row
from annotation.kinds import Passage, QuestionSpec, Vote, kind_of
from annotation.kinds.shapes import SHAPES
from annotation.models import Gold, Item
from annotation.stats.pooling import Pool
from annotation.workflow.release.baselines import Trial


class QuestionTally:
    def __init__(self, question: QuestionSpec) -> None:
        self.question, self.shape = question, SHAPES[question.kind]
        self.gold = Counter[str]()  # by split
        self.labels: dict[str, Counter[str]] = defaultdict(Counter)
        self.methods = Counter[str]()
        self.sources = Counter[int]()  # of gold from outside
        self.left_out = Counter[str]()  # of alpha, by reason
        self.votes: list[Vote] = []  # of the present batch
        self.pool = Pool()


class Tally:
    def __init__(self, questions: Sequence[QuestionSpec], baselines: Sequence[Trial] = ()) -> None:
        self.baselines = baselines
        self.questions = {question.id: QuestionTally(question) for question in questions}
        self.rows = Counter[str]()  # by table
        self.left_out = Counter[str]()
        self.redacted = self.with_contacts = self.assisted = 0
        self.annotators: dict[str, str] = {}  # the origin of each pseudonym
        self.by_round = Counter[int]()
        self.suggested_by: set[str] = set()

    def add_item(self, row: Row, split: str | None, gold: dict[str, Gold]) -> None:
        for baseline in self.baselines:
            baseline.see(split, gold)
        for key, settled in gold.items() if split else ():
            counts = self.questions[key]
            counts.gold[str(split)] += 1
            counts.methods[settled.method] += 1
            if settled.source_id:
                counts.sources[settled.source_id] += 1
            for mark in counts.shape.marks(row[counts.question.name], row):
                counts.labels[mark.label][str(split)] += 1

    def add_privacy(self, texts: Iterable[str], *, redacted: bool) -> None:
        self.redacted += redacted
        self.with_contacts += any(any(masking.contacts(text)) for text in texts)

    def add_annotations(self, item: Item, annotations: list[Row]) -> None:
        for row in annotations:
            self.annotators[row["annotator"]] = row["origin"]
            self.by_round[row["round"]] += 1
            if row["assisted"]:
                self.assisted += 1
                self.suggested_by |= {each["source"] for each in (row["suggestion"] or {}).values()}
        for key, counts in self.questions.items():
            given = [row for row in annotations if row["stored"].get(key) is not None]
            counts.left_out.update(row["left_out"] for row in given if row["left_out"])
            if len(used := [row for row in given if not row["left_out"]]) > 1:
                passage = item.passage if kind_of(counts.question).reads_passage else Passage()
                counts.votes += (
                    Vote(item.uid, row["annotator"], row["stored"][key], passage) for row in used
                )

    def end_batch(self) -> None:
        for counts in self.questions.values():
            counts.pool.add(kind_of(counts.question).judgments(counts.votes, counts.question))
            counts.votes = []
