"""Counts what goes into a release, so that its card describes exactly its files."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from copy import deepcopy

from annotation.formats.release.layout import Row
from annotation.formats.text import masking
from annotation.kinds import QuestionSpec, Vote, kind_of
from annotation.kinds.contract.kind import NO_PASSAGE
from annotation.stats.agreement.pooling import PooledJudgments
from annotation.stats.estimation.label_shares import LabelShares
from annotation.workflow.agreement import reports
from annotation.workflow.release.baselines import BaselineScorer
from annotation.workflow.release.contents.released_answers import AnswerShaper, ReleasedGold
from annotation.workflow.release.contents.released_items import ReleasedItem, decoded


class QuestionTally:
    def __init__(self, question: QuestionSpec, *, has_notes: bool = False) -> None:
        self.question, self.shape = question, kind_of(question).shape
        self.reads_passage = kind_of(question).reads_passage
        self.gold = Counter[str]()  # by split
        self.labels: dict[str, Counter[str]] = defaultdict(Counter)
        self.extra_labels: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
        self.has_notes = has_notes  # in its gold
        self.methods = Counter[str]()
        self.sources = Counter[int]()  # imported and rule-made gold, by source
        self.left_out = Counter[str]()  # answers left out of alpha, by reason
        self.changed = 0  # first judgments that are no longer their authors' answers
        self.random_gold = 0  # on items that were picked at random
        self.random_labels = Counter[str]()
        self.random_shares = LabelShares()
        self.gold_digest = 0
        self.pool = PooledJudgments()
        self.pool_with_set_aside: PooledJudgments | None = None  # until an answer is set aside
        self.pools_by_level = [(x, PooledJudgments()) for _, x in question.each_level[:-1]]
        self.for_extras: list[Vote] = []
        # Of the current batch: the clusters of the items that count alike, and the votes.
        self._alike: dict[tuple[ReleasedGold, str, bool], tuple[Row, list[int]]] = {}
        self._votes: list[Vote] = []
        self._votes_with_set_aside: list[Vote] = []

    def add_gold(
        self, gold: ReleasedGold, row: Row, split: str, cluster: int, *, random: bool
    ) -> None:
        if self.reads_passage:  # its marks may depend on the item
            self._count(gold, row, split, [cluster], random=random)
        elif alike := self._alike.get(key := (gold, split, random)):
            alike[1].append(cluster)
        else:
            self._alike[key] = row, [cluster]

    def _count(
        self, gold: ReleasedGold, row: Row, split: str, clusters: list[int], *, random: bool
    ) -> None:
        """Count this gold once for each of `clusters`."""
        items = len(clusters)
        self.gold[split] += items
        self.methods[gold.method] += items
        if gold.source:
            self.sources[gold.source] += items
        labels = [mark.label for mark in self.shape.marks(gold.released, row)]
        for label in labels:
            self.labels[label][split] += items
            self.random_labels[label] += items * random
        for mark in self.shape.extra_marks(gold.released):
            self.extra_labels[mark][split] += items
        if random:
            self.random_gold += items
            tries = 1 if self.shape.counted == "items" else len(labels)
            self.random_shares.add_alike(clusters, labels, tries)

    def add_annotations(self, item: ReleasedItem, group: int | None, shaper: AnswerShaper) -> None:
        key, passage = self.question.id, item.passage if self.reads_passage else NO_PASSAGE
        votes, set_aside = [], []
        for annotation in item.annotations:
            latest = shaper.answers[annotation.answers]
            first = shaper.first_answers[annotation.first_answers] or latest
            if (value := first.stored.get(key)) is None:
                continue
            vote = Vote(item.uid, annotation.annotator, value, passage, group)
            if not (reason := annotation.left_out):
                votes.append(vote)
                if first is not latest:
                    self.changed += reports.was_changed(self.question, first.stored, latest.stored)
                continue
            self.left_out[reason] += 1
            if reason == "set_aside":
                set_aside.append(vote)
        if len(votes) > 1:
            self._votes += votes
        if len(votes) + len(set_aside) > 1:
            self._votes_with_set_aside += votes + set_aside

    def end_batch(self) -> None:
        for (gold, split, random), (row, clusters) in self._alike.items():
            self._count(gold, row, split, clusters, random=random)
        kind = kind_of(self.question)
        judgments = kind.judgments(self._votes, self.question)
        if self.left_out["set_aside"] and not self.pool_with_set_aside:
            self.pool_with_set_aside = deepcopy(self.pool)
        self.pool.add(judgments)
        for lifted, pool in self.pools_by_level:
            pool.add(kind.judgments(self._votes, lifted))
        if len(self._votes_with_set_aside) > len(self._votes):
            judgments = kind.judgments(self._votes_with_set_aside, self.question)
        if self.pool_with_set_aside:
            self.pool_with_set_aside.add(judgments)
        if kind.has_extra_agreement:
            # The texts would not fit in memory.
            self.for_extras += (vote.without_text() for vote in self._votes)
        self._alike, self._votes, self._votes_with_set_aside = {}, [], []


class ReleaseCounts:
    def __init__(
        self,
        questions: Sequence[QuestionSpec],
        baselines: Sequence[BaselineScorer],
        shaper: AnswerShaper,
        tied: dict[int, int],
    ) -> None:
        """`tied` has the clusters of annotated items, by their keys."""
        self.baselines, self._shaper, self._tied = baselines, shaper, tied
        self.questions = {
            each.id: QuestionTally(each, has_notes=each.id in shaper.noted_gold)
            for each in questions
        }
        self.rows = Counter[str]()  # by table
        self.left_out = Counter[str]()
        self.redacted = self.with_contacts = self.assisted = 0
        self.picked = Counter[str]()  # items in the splits that were not picked at random, by how
        self.annotators: dict[str, str] = {}  # the origin of each pseudonym
        self.by_round = Counter[int]()
        self.suggested_by: set[str] = set()
        self._named_groups: dict[str, int] = {}

    @property
    def is_sampled(self) -> bool:
        """Whether a model had a hand in picking items, so that label shares are estimates."""
        return bool(self.picked)

    def add_gold_digest(self, item: ReleasedItem, gold: dict[str, ReleasedGold]) -> None:
        for key, settled in gold.items():
            self.questions[key].gold_digest += settled.digest(item.key)

    def add_item(
        self, item: ReleasedItem, row: Row, split: str | None, gold: dict[str, ReleasedGold]
    ) -> None:
        words = [row["text"], *row["context"].values()] if "context" in row else [row["text"]]
        if "@" in row["id"]:
            words.append(row["id"])
        for settled in gold.values():
            words += settled.own_words
        if item.annotations:
            words += self._add_annotations(item)
        self.with_contacts += any(map(masking.has_contact, words))
        self.redacted += item.redacted or row["text"] != item.text
        if not split:
            return
        if item.picked:
            self.picked[item.picked] += 1
        cluster = 0 if item.picked else self._cluster_of(item)
        for key, settled in gold.items():
            self.questions[key].add_gold(settled, row, split, cluster, random=not item.picked)
        for baseline in self.baselines:
            if labeled := gold.get(baseline.question.id):
                baseline.add(item.key, split, labeled.stored)

    def _cluster_of(self, item: ReleasedItem) -> int:
        """Its number in `tied`, or else a negative one."""
        if (tied := self._tied.get(item.key)) is not None:
            return tied
        return self._named_groups.setdefault(item.group, -item.key) if item.group else -item.key

    def _add_annotations(self, item: ReleasedItem) -> list[str]:
        """Returns what the annotators typed."""
        words = []
        for annotation in item.annotations:
            words += self._shaper.answers[annotation.answers].own_words
            self.annotators[annotation.annotator] = annotation.origin
            self.by_round[annotation.round] += 1
            if annotation.assisted:
                self.assisted += 1
                shown = decoded(annotation.suggestion) or {}
                self.suggested_by |= {each["source"] for each in shown.values()}
        for counts in self.questions.values():
            counts.add_annotations(item, self._tied.get(item.key), self._shaper)
        return words

    def end_batch(self) -> None:
        for counts in self.questions.values():
            counts.end_batch()
