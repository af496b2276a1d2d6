"""Reads what `assessment` has stored. Nothing here runs a model."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import QuerySet

from annotation.errors import Conflict, NotFound
from annotation.kinds import BadValue, QuestionSpec, Stored, kind_of
from annotation.models import Dispute, Gold, Item, Project, Split
from annotation.stats.wording import count, percent
from annotation.workflow import specs
from classifier.learning.assessing.figures import Case, Figures
from classifier.learning.assessing.records import Headline, Tuning
from classifier.learning.assessing.rules import RULES, cells, is_right
from classifier.learning.assessing.stored import revive
from classifier.models import Run, Suggester
from classifier.models.reports import Assessment, OutsideRow, OutsideSet

DETAILS = ("figures", "cases", "tuning", "suspects")
OFTEN_EMPTY = 0.25  # of the gold


def questions(project: Project) -> list[QuestionSpec]:
    return [question for question in specs.questions(project) if question.kind in RULES]


def access_question(project: Project, name: str) -> QuestionSpec:
    for question in questions(project):
        if name in (question.id, question.name):
            return question
    raise NotFound(f"There is no question “{name[:60]}” here that a model can learn.")


@dataclass(frozen=True)
class Shown:
    item: Item | OutsideRow
    case: Case


@dataclass(frozen=True)
class Scored:
    """A run's scores on the test split, or on an outside set."""

    question: QuestionSpec
    row: Assessment | OutsideSet

    @property
    def outside(self) -> OutsideSet | None:
        return self.row if isinstance(self.row, OutsideSet) else None

    @property
    def noun(self) -> str:
        return "outside text" if self.outside else "test item"

    @cached_property
    def figures(self) -> Figures:
        return revive(Figures, self.row.figures)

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

    def cases(self, gold: str | None = None, predicted: str | None = None) -> list[Case]:
        """The items of one cell, row or column of the matrix, or else all the mistakes.

        A row or a column gives only its mistakes. The most confident come first.
        """
        found, question = [], self.question
        wanted = [self._today(name) for name in (gold, predicted)]
        for case in (Case(*each) for each in self.row.cases or ()):
            if not known(question, case.gold, case.predicted):
                continue
            pairs = cells(case.gold, case.predicted, question)
            if gold is None and predicted is None:
                truth, said = current(question, case.gold, case.predicted)
                matches = not is_right(truth, said, question)
            elif gold is not None and predicted is not None:
                matches = tuple(wanted) in pairs
            else:
                side = gold is None
                matches = any(pair[side] == wanted[side] != pair[not side] for pair in pairs)
            if matches:
                found.append(case)
        return sorted(found, key=lambda case: -case.confidence)

    def with_texts(self, cases: Iterable[Case]) -> list[Shown]:
        cases = list(cases)
        rows: Any = OutsideRow.objects if self.outside else Item.objects
        found = rows.in_bulk([case.key for case in cases])
        return [Shown(found[case.key], case) for case in cases if case.key in found]

    def _today(self, name: str | None) -> str | None:
        """Figures name a label as it was called when they were made."""
        try:
            return name and self.question.find(name).name
        except BadValue:
            return name


@dataclass(frozen=True)
class Findings:
    question: QuestionSpec
    row: Assessment  # each of its DETAILS is fetched when first read

    @property
    def run(self) -> Run:
        return self.row.run

    @property
    def of_workbench(self) -> bool:
        """Then there is only `tuning`: figures on test would be a use that nobody has counted."""
        return hasattr(self.run, "experiment")

    @cached_property
    def headline(self) -> Headline:
        return revive(Headline, self.row.headline)

    @cached_property
    def tuning(self) -> Tuning:
        return revive(Tuning, self.row.tuning)

    @cached_property
    def test(self) -> Scored:
        return Scored(self.question, self.row)


def latest(question: QuestionSpec, *, in_use: bool = False) -> Findings | None:
    """Those of the run that a lead has pinned, or else of the newest that has been assessed.

    A pinned run of the workbench counts only with `in_use`, for what needs no more than `tuning`.
    """
    rows = Assessment.objects.filter(run__question=question.id)
    rows = rows.select_related("run__experiment").order_by("-run__number")
    rows = rows.defer(*DETAILS, *(f"run__experiment__{each}" for each in ("cases", "outcome")))
    whole = rows.filter(figures__isnull=False)
    pinned = Suggester.objects.filter(question=question.id).values("pinned")
    row = (rows if in_use else whole).filter(run__in=pinned).first() or whole.first()
    return Findings(question, row) if row else None


def required(question: QuestionSpec, *, in_use: bool = False) -> Findings:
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


def about_gold(question: QuestionSpec, split: str) -> list[str]:
    """Why a figure on this split's gold may say less than it seems to."""
    about = {"question": question.id, "item__split": split}
    disputed = Dispute.objects.filter(**about).count()
    ruled = Gold.objects.filter(**about, method=Gold.Method.RULE).count()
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
    retired = (label for label in question.labels if label.retired)
    return {name for label in retired for name in (label.name, *label.former_names)}


def history(question: QuestionSpec) -> QuerySet[Run]:
    """Runs, the newest first. See `headline_of`."""
    details = (f"assessment__{name}" for name in DETAILS)
    rows = Run.objects.filter(question=question.id).select_related("assessment").defer(*details)
    return rows.order_by("-number")


def headline_of(run: Run) -> Headline:
    if not hasattr(run, "assessment"):
        return Headline(None, None, None)
    return revive(Headline, run.assessment.headline)


def known(question: QuestionSpec, *values: Stored) -> bool:
    """False if a stored value uses a label that has been deleted since."""
    try:
        current(question, *values)
    except KeyError:
        return False
    return True


def current(question: QuestionSpec, *values: Stored) -> list[Stored]:
    return [kind_of(question).current(value, question) for value in values]
