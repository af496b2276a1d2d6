"""Reads what `assessment` has stored. Nothing here runs a model."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from django.db.models import QuerySet

from annotation.errors import Conflict, NotFound
from annotation.kinds import BadValue, QuestionSpec, Stored, kind_of, scorer_of
from annotation.kinds.levels import LevelScores, scores_by_level
from annotation.models import Dispute, Gold, GoldSource, Item, Project, Split
from annotation.stats.wording import count, percent
from annotation.workflow.core import groups
from classifier.learning.evaluation.deserializing import revive
from classifier.learning.evaluation.figures import ConfusionCell, Figures, Judged, assess
from classifier.learning.evaluation.records import Headline, Tuning
from classifier.models import Run, Suggester
from classifier.models.reports import Assessment, ExternalRow, ExternalSet
from classifier.workflow.data import datasets
from classifier.workflow.data.datasets import Dataset
from classifier.workflow.evaluation.staleness import FigureInputs, Present, from_json

DETAILS = ("figures", "cases", "tuning", "suspects")
NOT_ALL_READ = (
    "The encoder has not read all of the gold, so n-grams stand in for it there. "
    "These figures are replaced once it has."
)
OLD_PROMISES = "This was measured by an earlier version, which promised too readily."
OFTEN_EMPTY = 0.25  # of the gold


def access_question(project: Project, name: str) -> QuestionSpec:
    for question in datasets.learnable(project):
        if name in (question.id, question.name):
            return question
    raise NotFound(f"There is no question “{name[:60]}” here that a model can learn.")


@dataclass(frozen=True)
class CaseWithText:
    item: Item | ExternalRow
    case: Judged


@dataclass(frozen=True)
class Scored:
    """A run's scores on the test split, or on an outside set."""

    question: QuestionSpec
    row: Assessment | ExternalSet
    inputs: FigureInputs

    @property
    def outside(self) -> ExternalSet | None:
        return self.row if isinstance(self.row, ExternalSet) else None

    @property
    def noun(self) -> str:
        return "outside text" if self.outside else "test item"

    @cached_property
    def figures(self) -> Figures:
        """With today's names for the labels."""
        found, names = revive(Figures, self.row.figures), self.inputs.names_today(self.question)

        def today(name: str) -> str:
            return names.get(name, name)

        found = replace(
            found,
            labels=[replace(each, label=today(each.label)) for each in found.labels],
            confusion=[
                ConfusionCell(today(e.gold), today(e.predicted), e.count) for e in found.confusion
            ],
        )
        stored = self.row.inputs if isinstance(self.row, ExternalSet) else self.row.run.inputs
        return found if stored else self._with_new_intervals(found)

    @cached_property
    def levels(self) -> list[LevelScores]:
        """From the stored answers, so that they follow a label that has moved since."""
        if self.question.levels == 1:
            return []
        judged = (Judged(*each) for each in self.row.cases or ())
        cases = [each for each in judged if known(self.question, each.gold, each.predicted)]
        tied = None if self.outside else groups.of_keys([each.key for each in cases])
        return scores_by_level(self.question, [(x.gold, x.predicted) for x in cases], tied)

    def _with_new_intervals(self, found: Figures) -> Figures:
        """Figures from before `inputs` have intervals that ignore groups and rare labels."""
        question, cases = self.question, [Judged(*each) for each in self.row.cases or ()]
        if not cases or not all(known(question, each.gold, each.predicted) for each in cases):
            return found
        tied = None if self.outside else groups.of_keys([each.key for each in cases])
        new, _ = assess(cases, None, question, groups=tied)
        scores = {name: getattr(new, name) for name in ("measures", "micro", "macro", "labels")}
        return replace(found, **scores)

    @property
    def sentence(self) -> str:
        if not self.figures.items:
            return "There is no test gold that the model can answer, so it has no score yet."
        return f"{self.figures.sentence(self.noun)} {self.figures.on_baseline}".strip()

    @property
    def caveats(self) -> list[str]:
        found, run, outside = self.figures, self.row.run, self.outside
        left = found.unanswered and not found.baseline
        notes = [
            found.unanswered
            and f"The model had nothing to go by on {count(found.unanswered, self.noun)}. "
            + ("They are left out." if left else "The baseline’s answer is counted there."),
            not outside
            and run
            and found.items
            and run.test_items > found.items + found.unanswered * bool(left)
            and f"These are drawn at random from the {run.test_items:,} with gold.",
            not outside and self.inputs.is_interim and NOT_ALL_READ,
            0 < found.items < 100 and "So few items give only a rough idea.",
            found.empty > OFTEN_EMPTY * found.items
            and f"The gold is empty on {count(found.empty, self.noun)}, so a model that never "
            f"found anything would be wholly right on {percent(found.empty / found.items)}. "
            "F1 gives no credit for those.",
            *self._on_retired(),
        ]
        gold = [] if outside else about_gold(self.question, Split.TEST)
        return [str(note) for note in notes if note] + gold

    def _on_retired(self) -> list[str]:
        retired = retired_names(self.question)
        return [
            f"“{each.label}” is retired, so the model never gives it. The gold still has it "
            f"{count(each.in_gold, 'time')}, which counts against the model. Merge it into "
            "another label, or correct that gold."
            for each in self.figures.labels
            if each.label in retired and each.in_gold and not each.predicted
        ][:3]

    def cases(self, gold: str | None = None, predicted: str | None = None) -> list[Judged]:
        """The items of one cell, row or column of the matrix, or else all the mistakes.

        A row or a column gives only its mistakes. The most confident come first.
        """
        found, question = [], self.question
        wanted = [self._today(name) for name in (gold, predicted)]
        for case in (Judged(*each) for each in self.row.cases or ()):
            if not known(question, case.gold, case.predicted):
                continue
            pairs = scorer_of(question).cells(case.gold, case.predicted)
            if gold is None and predicted is None:
                truth, said = current(question, case.gold, case.predicted)
                matches = not scorer_of(question).is_right(truth, said)
            elif gold is not None and predicted is not None:
                matches = tuple(wanted) in pairs
            else:
                side = gold is None
                matches = any(pair[side] == wanted[side] != pair[not side] for pair in pairs)
            if matches:
                found.append(case)
        return sorted(found, key=lambda case: -case.confidence)

    def with_texts(self, cases: Iterable[Judged]) -> list[CaseWithText]:
        cases = list(cases)
        rows: Any = ExternalRow.objects if self.outside else Item.objects
        found = rows.in_bulk([case.key for case in cases])
        return [CaseWithText(found[case.key], case) for case in cases if case.key in found]

    def _today(self, name: str | None) -> str | None:
        """A script may ask for a label by a former name."""
        try:
            return name and self.question.find(name).name
        except BadValue:
            return name


@dataclass(frozen=True)
class RunReport:
    question: QuestionSpec
    present: Present
    row: Assessment  # each of its DETAILS is fetched when first read

    @property
    def run(self) -> Run:
        return self.row.run

    @property
    def of_workbench(self) -> bool:
        """Then there is only `tuning`: figures on test would be a use that nobody has counted."""
        return hasattr(self.run, "experiment")

    @cached_property
    def inputs(self) -> FigureInputs | None:
        return self.present.of_run(self.run)

    def withdrawn(self, *splits: str) -> str:
        """Why its figures on these splits cannot be shown, and what brings new ones; or ""."""
        if self.of_workbench and not self.tuning.encoded:  # it has none yet
            return ""
        why = self.present.why_stale(self.inputs, *splits)
        return why and f"{why} {what_renews(self.question)}"

    @property
    def unvouched(self) -> str:
        """Why no precision can be promised from its `tuning`, whatever that says; or ""."""
        if why := self.withdrawn(Split.VALIDATION):
            return why
        if self.run.inputs is None and self.tuning.encoded:
            return f"{OLD_PROMISES} {what_renews(self.question)}"
        return ""

    def current(self, *splits: str) -> "RunReport":
        if why := self.withdrawn(*splits):
            raise Conflict(why)
        return self

    @cached_property
    def headline(self) -> Headline:
        return revive(Headline, self.row.headline)

    @cached_property
    def tuning(self) -> Tuning:
        return revive(Tuning, self.row.tuning)

    @cached_property
    def test(self) -> Scored:
        self.current(Split.TEST)
        assert self.inputs
        return Scored(self.question, self.row, self.inputs)


def latest(question: QuestionSpec, *, in_use: bool = False) -> RunReport | None:
    """Those of the run that a lead has pinned, or else of the newest that has been assessed.

    A pinned run of the workbench counts only with `in_use`, for what needs no more than `tuning`.
    """
    rows = Assessment.objects.filter(run__question=question.id)
    rows = rows.select_related("run__experiment", "run__question__project").order_by("-run__number")
    rows = rows.defer(*DETAILS, "run__experiment__outcome")
    whole = rows.filter(figures__isnull=False)
    pinned = Suggester.objects.filter(question=question.id).values("pinned")
    row = (rows if in_use else whole).filter(run__in=pinned).first() or whole.first()
    return RunReport(question, Present(row.run.question.project, question), row) if row else None


def what_renews(question: QuestionSpec) -> str:
    if Suggester.objects.filter(question=question.id, on=True).exists():
        return "The model works it out again by itself."
    return "Turn the model on to have it worked out again."


def required(question: QuestionSpec, *, in_use: bool = False) -> RunReport:
    if found := latest(question, in_use=in_use):
        return found
    if latest(question, in_use=True):
        raise Conflict(
            "This needs the automatic model, which is not trained while a run of the workbench "
            "suggests. Go back to it first."
        )
    raise Conflict(
        f"No model has been trained for “{question.name}” yet. Turn it on, and wait a moment."
    )


def about_gold(question: QuestionSpec, split: str, disputes_left_out: bool = True) -> list[str]:
    """Why a figure on this split's gold may say less than it seems to."""
    about = {"question": question.id, "item__split": split}
    disputed = disputes_left_out and Dispute.objects.filter(**about).count()
    has_rule = GoldSource.objects.filter(question=question.id).exists()  # spares reading all gold
    ruled = has_rule and Gold.objects.filter(**about, method=Gold.Method.RULE).count()
    notes = [
        disputed
        and f"Left out: {count(disputed, f'disputed {split} item')}. Those tend to be the hard "
        "ones, so the model looks better until they are settled.",
        ruled
        and f"On {count(ruled, f'{split} item')} the gold comes from a rule, so there the model "
        "is compared with that rule and not with people.",
    ]
    return [str(note) for note in notes if note]


def retired_names(question: QuestionSpec) -> set[str]:
    """With former names, as a run names a label as it was called then."""
    retired = (label for label in question.labels if not label.is_offered)
    return {name for label in retired for name in (label.name, *label.former_names)}


def history(question: QuestionSpec) -> QuerySet[Run]:
    """Runs, the newest first. See `scores_of`."""
    details = [f"assessment__{name}" for name in DETAILS]
    rows = (
        Run.objects.filter(question=question.id)
        .select_related("assessment", "experiment")
        .defer(*details, "experiment__outcome")
    )
    return rows.order_by("-number")


@dataclass(frozen=True)
class RunScores:
    run: Run
    headline: Headline  # less the figures that no longer hold
    withdrawn: str  # why those are left out
    label_counts: dict[str, int]  # by today's names


def label_counts(present: Present, run: Run) -> dict[str, int]:
    """By today's names."""
    # The `inputs` of a run that has suggested are those of its promises, which came later.
    stored = run.experiment.inputs if hasattr(run, "experiment") else run.inputs
    used = from_json(stored) or present.inferred_labels(run.label_counts)
    return used.counts_today(run.label_counts, present.question)


def scores_of(present: Present, run: Run) -> RunScores:
    used, found, why = present.of_run(run), Headline(None, None, None), ""
    if hasattr(run, "assessment"):
        found = revive(Headline, run.assessment.headline)
    if found.validation and (why := present.why_stale(used, Split.VALIDATION, finished=True)):
        found = replace(found, validation=None)
    if found.test and (on_test := present.why_stale(used, Split.TEST, finished=True)):
        found, why = replace(found, test=None, baseline=None), on_test
    return RunScores(run, found, why, label_counts(present, run))


def scores_of_runs(project: Project, question: QuestionSpec, keys: list[int]) -> list[RunScores]:
    """Each run is checked against today's gold, which takes long if there is much."""
    present = Present(project, question)
    return [scores_of(present, run) for run in history(question).filter(pk__in=keys)]


def known(question: QuestionSpec, *values: Stored) -> bool:
    """False if a stored value uses a label that has been deleted since."""
    try:
        current(question, *values)
    except KeyError:
        return False
    return True


def known_part(gold: Dataset, question: QuestionSpec) -> Dataset:
    return Dataset.of((key, value) for key, value in gold.items() if known(question, value))


def current(question: QuestionSpec, *values: Stored) -> list[Stored]:
    return [kind_of(question).current(value, question) for value in values]
