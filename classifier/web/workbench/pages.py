"""The table of models, one run, and comparisons."""

from dataclasses import dataclass

from django.core.paginator import Paginator
from django.http import HttpRequest

from annotation.access import Can
from annotation.errors import Conflict, Invalid
from annotation.kinds import kind_of
from annotation.models import Job, Split
from annotation.stats.estimate import Estimate
from annotation.stats.wording import count, percent
from annotation.web.core.pages import PER_PAGE, Context, choice, stored_results
from annotation.workflow.cache import sizes
from annotation.workflow.release import baselines
from classifier.learning.workbench.options import FAMILIES, OPTIONS
from classifier.learning.workbench.recipe import Recipe
from classifier.learning.workbench.runs import SearchTrial
from classifier.models.workbench import Experiment
from classifier.web.frame import workbench_page
from classifier.web.workbench import plots
from classifier.workflow.evaluation import run_reports
from classifier.workflow.workbench import (
    comparing,
    experiments,
    leaderboard,
    results,
    scoring,
    uses,
)
from classifier.workflow.workbench.leaderboard import Leaderboard

MAX_USES = 20
MAX_PLOTTED = 8


@workbench_page(Can.REVIEW, "table")
def table(request: HttpRequest, board: Leaderboard) -> Context:
    # Jobs first, so that one which ends meanwhile still makes the page reload.
    scoring_jobs = scoring.under_way(board)
    unfinished = list(experiments.of(board.question).filter(outcome__isnull=True))
    about, slow = (board.project, board.question.id), sizes.much_gold(board.project, board.question)
    standings, items = stored_results(request).need(leaderboard.standings_of, *about, slow=slow)
    vars(board)["standings"] = standings
    used = list(leaderboard.scorings(board.question).defer("cases")[:MAX_USES])
    keys, results_of = [each.pk for each in used], stored_results(request)
    accuracies = results_of.get(leaderboard.accuracies, *about, keys, slow=slow) if used else None
    digests = {each.train_digest for each in board.models} - {""}
    plotted = [e for e in standings if e.validation.accuracy.value is not None][:MAX_PLOTTED]
    return {
        "unfinished": unfinished,
        "scoring_jobs": scoring_jobs,
        "scoring_failure": scoring.last_failure(board),
        "board": board,
        "plot": plotted and plots.standings(plotted),
        "plotted": len(plotted),
        "validation_items": items,
        "on_scale": kind_of(board.question).is_numeric,
        "mixed_gold": len(digests) > 1,
        "about_gold": run_reports.about_gold(board.question, Split.VALIDATION),
        "uses": [(each, (accuracies or {}).get(each.pk)) for each in used],
        "most_models": comparing.MAX_MODELS,
    }


@workbench_page(Can.REVIEW, "run")
def run(request: HttpRequest, board: Leaderboard, run: int) -> Context:
    scoring_jobs = scoring.under_way(board)
    found = experiments.access_run(board.question, run)
    recipe, state = Recipe.from_json(found.recipe), experiments.state(found)
    figures = _figures(request, board, found) if found.outcome else None
    outcome = figures.outcome if figures else None
    withdrawn = figures.why_no_curve if figures else ""
    kept = outcome.kept_epoch if outcome else None
    return {
        "run": found,
        "state": state,
        "active": state in Job.ACTIVE,
        "source": experiments.source_of(found),
        "family": FAMILIES[recipe.family],
        "settings": recipe.described(),
        "outcome": outcome,
        "withdrawn": withdrawn,
        "curves": not withdrawn and plots.curves(found.curve, kept),
        "scoring_jobs": scoring_jobs,
        **(_trained(board, found, figures) if figures else {}),
    }


def _figures(request: HttpRequest, board: Leaderboard, run: Experiment) -> results.RunFigures:
    """Figures from before it was scored on test would offer to score it again."""
    scored = board.scoring(board.find(experiments.key_of(run)))
    return stored_results(request).need(
        results.figures,
        *(board.project, board.question.id, run.number),
        slow=sizes.much_gold(board.project, board.question),
        basis=str(scored and scored.pk),
    )


def _trained(board: Leaderboard, run: Experiment, figures: results.RunFigures) -> Context:
    own, outcome = board.find(experiments.key_of(run)), figures.outcome
    scores = outcome.validation
    by_label = scores.labels
    if kind_of(board.question).is_numeric:
        by_label = sorted(by_label, key=lambda each: float(each.label))
    return {
        "board": board,
        "by_label": by_label,
        "levels": figures.levels,
        "averages": [("Mean of the labels", scores.accuracy.n, scores.macro)],
        "own": own,
        "suggesting": board.suggests(own),
        "baseline": own.key in baselines.keys(board.question),
        "pinned": experiments.is_suggesting(run),
        "sentence": _sentence(outcome),
        "mean_error": figures.mean_error,
        "trials": [(_changes(each), each) for each in outcome.trials],
        "test": figures.test,
        "scoring_failure": scoring.last_failure(board),
        "rivals": [each for each in board.models if each is not own],
        "longest": uses.MAX_TEXT_LENGTH,
    }


def _sentence(outcome: experiments.TrainingOutcome) -> str:
    found = outcome.validation.accuracy
    if found.value is None or found.low is None or found.high is None:
        return "There is no validation gold on the items that it has answered, so it has no score."
    return (
        f"It gets {percent(found.value)} of {count(found.n, 'validation item')} right "
        f"(95% interval {percent(found.low)} to {percent(found.high)}). "
        f"Always giving the commonest training label gets {percent(outcome.commonest or 0)}."
    )


def _changes(trial: SearchTrial) -> str:
    changed = ((OPTIONS[name], value) for name, value in trial.options.items())
    return ", ".join(f"{each.title}: {each.shown(value)}" for each, value in changed) or "As given"


@dataclass(frozen=True)
class PairRow:
    number: int
    pair: comparing.ModelPair

    @property
    def sentence(self) -> str:
        first, second = self.pair.first.called, self.pair.second.called
        verdict = self.pair.worded or self.pair.found.sentence
        return f"{first[0].upper()}{first[1:]} and {second}: {verdict}"

    @property
    def differences(self) -> list[tuple[str, str]]:
        """In accuracy and in macro F1: the points, and their interval."""
        return [_ranged(self.pair.found.difference), _ranged(self.pair.found.macro_f1_difference)]

    @property
    def p_values(self) -> list[str]:
        both = self.pair.found.p_value, self.pair.found.adjusted_p_value
        return ["–" if p is None else "< 0.001" if p < 0.001 else f"{p:.3f}" for p in both]


def _ranged(difference: Estimate) -> tuple[str, str]:
    if (found := plots.in_points(difference)).value is None:
        return "–", ""
    ends = f"{plots.signed(found.low)} to {plots.signed(found.high)}"
    return plots.signed(found.value), "no interval" if found.low is None else ends


@workbench_page(Can.REVIEW, "comparison")
def comparison(request: HttpRequest, board: Leaderboard) -> Context:
    split = choice(request, "split", comparing.SPLITS) or Split.VALIDATION.value
    try:
        models = comparing.access_models(board, request.GET.getlist("model"), split)
    except (Invalid, Conflict) as refusal:
        return {"problem": str(refusal)}
    keys = [each.key for each in models]
    if sizes.much_gold(board.project, board.question):
        about = (board.project, board.question.id, keys, split)
        pairs = stored_results(request).need(comparing.pairs_of, *about, slow=True)
    else:
        pairs = comparing.pairs(board, keys, split)
    rows = {str(n): PairRow(n, pair) for n, pair in enumerate(pairs, 1)}
    chosen = rows[choice(request, "pair", rows) or "1"]
    page = Paginator(chosen.pair.differing, PER_PAGE).get_page(request.GET.get("page"))
    return {
        "split": split,
        "rows": list(rows.values()),
        "several": len(rows) > 1,
        "chosen": chosen,
        "evident": sum(each.found.significant for each in pairs),
        "plot": plots.differences(pairs),
        "page": page,
        "differences": chosen.pair.with_texts(page.start_index() - 1, page.end_index()),
        "all_tested": all(board.scoring(a.first) and board.scoring(a.second) for a in pairs),
    }
