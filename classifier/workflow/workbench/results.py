"""A trained run's figures by today's gold and labels, as the table of models has them."""

from collections import defaultdict
from dataclasses import dataclass, replace

from annotation.kinds.levels import LevelScores
from annotation.models import Project, Split
from annotation.stats.estimate import Estimate
from annotation.stats.estimation.scores import Scores
from classifier.learning.workbench.explaining import WeightedFeature
from classifier.models.workbench import Experiment
from classifier.workflow.evaluation import staleness
from classifier.workflow.workbench import experiments, leaderboard
from classifier.workflow.workbench.experiments import Strongest, TrainingOutcome
from classifier.workflow.workbench.leaderboard import Leaderboard


@dataclass(frozen=True)
class RunFigures:
    """All on a run's page that has to read the validation or test gold."""

    outcome: TrainingOutcome
    why_no_curve: str
    levels: list[LevelScores]
    mean_error: Estimate | None
    test: Scores | None


def figures(project: Project, question: str, number: int) -> RunFigures:
    board = leaderboard.of(project, question)
    run = experiments.access_run(board.question, number)
    own = board.find(experiments.key_of(run))
    return RunFigures(
        outcome(board, run),
        why_no_curve(board, run),
        board.levels(own, Split.VALIDATION),
        board.mean_error(own, Split.VALIDATION),
        on_test(board, run),
    )


def outcome(board: Leaderboard, run: Experiment) -> TrainingOutcome:
    stored, own = experiments.outcome_of(run), board.find(experiments.key_of(run))
    names = names_today(board, run)
    counts = _inputs(board, run).counts_today(stored.label_counts, board.question)
    features: dict[str, list[WeightedFeature]] = defaultdict(list)
    for each in stored.strongest:
        features[names.get(each.label, each.label)] += each.features
    gold, commonest = board.gold(Split.VALIDATION), max(counts, key=counts.__getitem__)
    answered = [gold[key] for key in board.answers(own, Split.VALIDATION) if key in gold]
    return replace(
        stored,
        label_counts=counts,
        validation=board.scores(own, Split.VALIDATION),
        commonest=answered.count(commonest) / len(answered) if answered else None,
        strongest=[
            Strongest(label, sorted(found, key=lambda each: -each.weight))
            for label, found in features.items()
        ],
        trials=[] if why_no_curve(board, run) else stored.trials,
    )


def on_test(board: Leaderboard, run: Experiment) -> Scores | None:
    """None until it has been scored there."""
    own = board.find(experiments.key_of(run))
    return board.scores(own, Split.TEST) if board.scoring(own) else None


def why_no_curve(board: Leaderboard, run: Experiment) -> str:
    """The models of earlier epochs and trials are gone, so their scores can only be withdrawn."""
    if not run.outcome or run.release_id:  # a release never changes
        return ""
    if run.inputs is None and board.relabeled(board.find(experiments.key_of(run)), "validation"):
        return staleness.GOLD_CHANGED.format(split=Split.VALIDATION)
    return board.present.why_stale(_inputs(board, run), Split.VALIDATION)


def names_today(board: Leaderboard, run: Experiment) -> dict[str, str]:
    return _inputs(board, run).names_today(board.question)


def _inputs(board: Leaderboard, run: Experiment) -> staleness.FigureInputs:
    counts = (run.outcome or {})["label_counts"]
    return staleness.from_json(run.inputs) or board.present.inferred_labels(counts)
