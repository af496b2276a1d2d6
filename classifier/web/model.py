"""The tabs that tell how good the model is."""

from dataclasses import replace
from urllib.parse import urlencode

from django.core.paginator import Paginator

from annotation.errors import Invalid
from annotation.kinds import Measure, scorer_of
from annotation.models import Split
from annotation.web.core.pages import Context, paged, stored_results
from annotation.workflow.cache import sizes
from classifier.learning.evaluation.deserializing import revive
from classifier.learning.evaluation.figures import Figures
from classifier.web import confusion, plots, sides
from classifier.web.frame import Visit, model_page
from classifier.workflow.evaluation import external_sets, learning_curve, run_reports, thresholds

FIRST_LABELS, MAX_LABELS = 12, 300
FIRST_MIXUPS, MAX_MIXUPS = 6, 100
PER_PAGE = 25


@model_page("model", Split.TEST)
def page(visit: Visit) -> Context:
    scored, context = visit.scored()
    figures, outside = scored.figures, scored.outside
    curve = learning_curve.state(visit.found.present)
    context |= {
        "curve": curve,
        "chart": curve.growth and plots.learning(curve.growth),
        "can_draw": curve.run != visit.found.run
        and not (curve.drawing or visit.found.withdrawn(*learning_curve.SPLITS)),
        "too_little": not learning_curve.possible(visit.found.run) and learning_curve.TOO_LITTLE,
        "sets": [
            (each, external_sets.withdrawn(visit.found.present, each))
            for each in external_sets.of(visit.question)
        ],
        "most_rows": external_sets.MAX_ROWS,
        "unseen": outside and outside.unseen and revive(Measure, outside.unseen),
    }
    if not figures.items:
        return context
    rival = scorer_of(visit.question).baseline_title
    baseline = {each.name: each for each in figures.baseline}
    context |= {
        "plot": plots.against(figures.measures[0], [(rival, e) for e in figures.baseline[:1]]),
        "measures": [(each, baseline.get(each.name)) for each in figures.measures],
        "mistakes_query": urlencode(_kept_in_links(visit, scored)),
    }
    if people := figures.people:
        context["people_plot"] = plots.against(
            people.model, [("A second annotator", people.person)]
        )
    return context | _labels(figures)


def _kept_in_links(visit: Visit, scored: run_reports.Scored) -> dict[str, str]:
    outside = {"outside": str(scored.outside.pk)} if scored.outside else {}
    return {"question": visit.question.name, **outside}


def _labels(figures: Figures) -> Context:
    if not (figures.micro and figures.macro):
        return {}
    labels = figures.labels
    if many := len(labels) > FIRST_LABELS + 3:
        labels = sorted(labels, key=lambda each: (not each.in_gold, each.f1.value or 0))
    first = FIRST_LABELS if many else len(labels)
    judged = [each for each in labels if each.in_gold]
    total = sum(each.in_gold for each in labels)
    return {
        "weakest": min(judged, key=lambda each: each.f1.value or 0, default=None),
        "strongest": max(judged, key=lambda each: each.f1.value or 0, default=None),
        "label_rows": labels[:first],
        "more_label_rows": labels[first:MAX_LABELS],
        "labels_cut": max(len(labels) - MAX_LABELS, 0),
        "averages": [("Macro average", "", figures.macro), ("Micro average", total, figures.micro)],
    }


@model_page("mistakes", Split.TEST)
def mistakes(visit: Visit) -> Context:
    scored, context = visit.scored()
    question, cells, query = visit.question, scored.figures.confusion, visit.request.GET
    kept = _kept_in_links(visit, scored)

    def address(gold: str, predicted: str) -> str:
        return f"?{urlencode(kept | {'gold': gold, 'predicted': predicted})}#items"

    names = sorted({name for cell in cells for name in (cell.gold, cell.predicted)})
    given = (query.get(side) for side in ("gold", "predicted"))
    gold, predicted = (name if name in names else None for name in given)
    size = sizes.rows_per_page(visit.actor.project, PER_PAGE)
    page = Paginator(scored.cases(gold, predicted), size).get_page(query.get("page"))
    rivals = scorer_of(question).rivals
    matrix = confusion.matrix(cells, question, address) if rivals and cells else None
    pairs = [(each.gold, each.predicted, each.count) for each in confusion.mixups(cells)]
    listed = pairs[:MAX_MIXUPS] if not matrix or matrix.dense else []
    mixups = [(confusion.describe(a, b), n, address(a, b)) for a, b, n in listed]
    cases = [
        (each, sides.compared(question, each.item.passage, each.case.gold, each.case.predicted))
        for each in scored.with_texts(page)
    ]
    narrowed = gold is not None or predicted is not None
    return context | {
        "sentence": confusion.sentence(cells),
        "matrix": matrix,
        "labels_used": len(names),
        "mistakes_query": urlencode(kept),
        "mixups": mixups[:FIRST_MIXUPS],
        "more_mixups": mixups[FIRST_MIXUPS:],
        "names": [name for name in names if name],
        "gold": gold,
        "predicted": predicted,
        "narrowed": narrowed and confusion.describe(gold, predicted),
        "page": page,
        "cases": cases,
    }


@model_page("confidence", Split.VALIDATION, Split.TEST)
def confidence(visit: Visit) -> Context:
    scored, context = visit.scored()
    try:
        choice = thresholds.access_choice(visit.found, visit.request.GET.get("label", ""))
    except Invalid:
        choice = thresholds.access_choice(visit.found)
    curve, calibration = choice.curves.validation, scored.figures.calibration
    start = round(100 * (curve.best if choice.threshold is None else choice.threshold))
    chart, stops = plots.precision_recall(curve, start)
    return context | {
        "choice": choice,
        "choices": thresholds.choices(visit.found),
        "chart": chart,
        "stops": stops,
        "start": start,
        "at_start": stops[start]["words"],
        "on_test": choice.test and choice.curves.test.wanted and plots.in_words(choice.test),
        "points": [each for each in curve.points[::10] if each.taken],
        "calibration": calibration,
        "calibration_chart": calibration and plots.calibration(calibration),
    }


@model_page("runs")
def runs(visit: Visit) -> Context:
    page = paged(visit.request, run_reports.history(visit.question))
    project, listed = visit.actor.project, {run.pk: run for run in page}
    about, slow = (project, visit.question, list(listed)), sizes.much_gold(project, visit.question)
    found = stored_results(visit.request).need(run_reports.scores_of_runs, *about, slow=slow)
    rows = [replace(each, run=listed[each.run.pk]) for each in found]  # with their related rows
    scored = [each for row in rows for each in (row.headline.validation, row.headline.test) if each]
    return {"page": page, "rows": rows, "measure": scored[0].title if scored else "Score"}
