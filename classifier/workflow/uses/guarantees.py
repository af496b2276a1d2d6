"""Which precisions validation gold can vouch for, and what the others would take."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import floor

from annotation.errors import Conflict
from annotation.kinds import QuestionSpec
from annotation.models import Dispute, Item, Model, Project, Split
from annotation.stats.wording import count
from annotation.workflow.predictions import store
from classifier.learning.evaluation import guarantee
from classifier.learning.evaluation.guarantee import PrecisionBound
from classifier.learning.evaluation.records import Tuning
from classifier.workflow.data import datasets
from classifier.workflow.evaluation import assessment, run_reports, staleness
from classifier.workflow.evaluation.run_reports import RunReport
from classifier.workflow.evaluation.staleness import FigureInputs
from classifier.workflow.trained import predictors, runs

PRECISIONS = (0.8, 0.85, 0.9, 0.95, 0.98, 0.99)
LOWEST = 0.5
NOT_ENCODED = "The encoder had not read all validation items at this run. Wait for the next one."
NOT_TRIED = "The run has not yet been tried on the validation items. Wait a moment."
NO_CONFIDENCE = "This model has no prediction with a confidence on any validation item with gold."


@dataclass(frozen=True)
class PrecisionOption:
    precision: float
    step: PrecisionBound | None
    share: float  # of the validation items that reach the threshold
    needed: int | None  # validation items, if more of them would do it
    reason: str  # why there is no `step`

    @property
    def title(self) -> str:
        return f"{self.precision * 100:g}%"


@dataclass(frozen=True)
class PrecisionEvidence:
    """What validation gold shows about one model's precision."""

    model: Model
    version: str  # of the model, when it was measured
    tuning: Tuning
    inputs: FigureInputs | None
    problem: str  # why it vouches for nothing, whatever `tuning` says; or ""


def of_run(found: RunReport) -> PrecisionEvidence:
    model = runs.model_of(found.run)
    return PrecisionEvidence(
        model, store.versions(model)[model], found.tuning, found.inputs, found.unvouched
    )


def of_model(project: Project, question: QuestionSpec, key: str) -> PrecisionEvidence:
    """A worker has measured the run in use. Stored predictions are measured here and now."""
    model = store.find(store.models(project, question), key)
    if model.number:
        found = run_reports.latest(question, in_use=True)
        if not found or found.run.number != model.number:
            raise Conflict(
                f"Only the run in use can label items. Let {model.called} suggest first."
            )
        return of_run(found)
    changes, version = project.gold_changes, store.versions(model)[model]
    gold = datasets.gold(question, Split.VALIDATION)
    tuning = assessment.precision_on(gold, predictors.FromStore(model, question), question)
    used = staleness.record(question, {Split.VALIDATION: gold}, gold_changes=changes)
    problem = NO_CONFIDENCE if gold and not tuning.steps else ""
    if problem and model.kind == Model.Kind.LANGUAGE:
        problem += (
            " Run it on the validation items. If you have, its service gives no log probabilities,"
            " and without them sure answers cannot be told from unsure ones."
        )
    return PrecisionEvidence(model, version, tuning, used, problem)


def usual(found: PrecisionEvidence) -> list[PrecisionOption]:
    """Where none of the usual precisions can be promised, the best that can comes first."""
    tuning = found.tuning
    best = floor(100 * tuning.steps[0].bound) / 100 if tuning.encoded and tuning.steps else 0
    lower = [best] if LOWEST <= best < PRECISIONS[0] else []
    return _options(found, [*lower, *PRECISIONS])


def at(found: PrecisionEvidence, precision: float) -> PrecisionOption:
    return _options(found, [precision])[0]


def caveats(question: QuestionSpec, offers: Sequence[PrecisionOption]) -> list[str]:
    """Why a promised precision may mean less than it seems to."""
    notes = run_reports.about_gold(question, Split.VALIDATION, disputes_left_out=False)
    if open := Dispute.objects.filter(question=question.id, item__split=Split.VALIDATION).count():
        notes.append(
            f"The model counts as wrong on {count(open, 'disputed validation item')}. "
            "Settling disputes may let it promise more."
        )
    best = next((each for each in reversed(offers) if each.step), None)
    if best and (step := best.step) and 2 * step.empty > step.taken:
        notes.append(
            f"At {best.title}, the model’s answer is empty on {step.empty:,} of the "
            f"{count(step.taken, 'validation item')} that it takes. So the promise is mostly about "
            "items with nothing to find, and says little about the labels that it does give."
        )
    return notes


def _options(found: PrecisionEvidence, precisions: list[float]) -> list[PrecisionOption]:
    options = [_option(found, each) for each in precisions]
    # The most validation gold that there could be. It matters only if it falls short.
    items = Item.objects.of(found.model.project).included().filter(split=Split.VALIDATION)
    room = items[: max(each.needed or 0 for each in options)].count()
    note = f" That takes more texts: the validation split holds {room:,}."
    return [replace(x, reason=x.reason + note) if (x.needed or 0) > room else x for x in options]


def _option(found: PrecisionEvidence, precision: float) -> PrecisionOption:
    if not (tuning := found.tuning).encoded:
        reason = NOT_TRIED if found.model.kind == Model.Kind.WORKBENCH else NOT_ENCODED
        return PrecisionOption(precision, None, 0, None, reason)
    if step := guarantee.choose(tuning.steps, precision):
        return PrecisionOption(precision, step, step.taken / tuning.items, None, "")
    needed, fewest = guarantee.needed(tuning.steps, precision), guarantee.fewest(precision)
    have = f"There is gold on {count(tuning.items, 'validation item')}"
    if needed and tuning.steps:
        reason = f"{have}. About {needed:,} would show it, if the model stays as good."
    elif tuning.items < fewest or not tuning.steps:
        needed = fewest
        reason = f"{have}. It takes at least {fewest:,}, and then the model must get all right."
    else:
        top = tuning.steps[0]
        reason = f"Of its {top.taken:,} surest answers only {top.right:,} are right. " + (
            "It needs more training gold first."
            if found.model.number
            else "It must get better first."
        )
    return PrecisionOption(precision, None, 0, needed, reason)
