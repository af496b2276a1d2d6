"""The tabs on which the model is put to use."""

from django.core.paginator import Paginator
from django.http import HttpRequest

from annotation.formats.tables.writing import WRITERS
from annotation.kinds import kind_of
from annotation.models import Item, Job
from annotation.web.core.pages import Context, stored_results
from annotation.workflow.adjudication import rechecks
from annotation.workflow.cache import sizes
from classifier.models.reports import ModelLabel
from classifier.web import plots, sides
from classifier.web.frame import Visit, model_page
from classifier.workflow.evaluation import run_reports, suspects
from classifier.workflow.evaluation.staleness import Present
from classifier.workflow.uses import guarantees, model_labels, predicting
from classifier.workflow.uses.guarantees import PrecisionEvidence

PER_PAGE = 25
USUAL_BATCH = 20
WEAK = 1 / 3  # a model that doubts more of its gold than this says little about the gold
FORMATS = {"jsonl": "JSON Lines", "csv": "CSV", "xlsx": "Excel", "parquet": "Parquet"}


@model_page("suspects")
def doubtful(visit: Visit) -> Context:
    question, listed = visit.question, suspects.of(visit.found)
    size = sizes.rows_per_page(visit.actor.project, PER_PAGE)
    page = Paginator(listed.open, size).get_page(visit.request.GET.get("page"))
    ruled = [pair for pair in rechecks.outcomes(question) if pair[1] is not None]
    pairs = (run_reports.current(question, *p) for p in ruled if run_reports.known(question, *p))
    return {
        "page": page,
        "rows": [
            (item, each, sides.compared(question, item.passage, each.gold, each.likelier))
            for item, each in suspects.with_items(list(page))
        ],
        "weak": len(listed.open) > WEAK * visit.found.run.train_items,
        "already_ruled": listed.ruled,
        "capped": len(visit.found.row.suspects or ()) >= suspects.MAX_KEPT,
        "waiting": rechecks.waiting(question).count(),
        "ruled": len(ruled),
        "corrected": sum(before != after for before, after in pairs),
        "batch": min(USUAL_BATCH, len(listed.open)),
        "most": min(suspects.MAX_AT_ONCE, len(listed.open)),
    }


@model_page("labels", in_use=True)
def labels(visit: Visit) -> Context:
    evidence = guarantees.of_run(visit.found)
    return labels_context(visit.request, visit.found.present, evidence)


def labels_context(request: HttpRequest, present: Present, evidence: PrecisionEvidence) -> Context:
    """For `model/label_rest.html`, with any model."""
    project, question, tuning = present.project, present.question, evidence.tuning
    job, labeling = model_labels.latest_job(question), model_labels.live(question)
    results, slow = stored_results(request), sizes.is_large(project)
    remaining = results.need(model_labels.count_remaining, project, question, slow=slow)
    lapsed = model_labels.withdrawn(present, labeling) if labeling else ""
    labeling, unvouched = None if lapsed else labeling, evidence.problem
    offers = [] if unvouched else guarantees.usual(evidence)
    rows = model_labels.labels(labeling) if labeling else ModelLabel.objects.none()
    pages = Paginator(
        rows.select_related("item").order_by("pk"), sizes.rows_per_page(project, PER_PAGE)
    )
    page = pages.get_page(request.GET.get("page"))
    return {
        "tuning": tuning,
        "job": job,
        "working": job and job.state in Job.ACTIVE,
        "labeling": labeling,
        "lapsed": lapsed,
        "unvouched": unvouched,
        "remaining": remaining,
        "caveats": guarantees.caveats(question, offers),
        "offers": [(each, round(each.share * remaining)) for each in offers],
        "best": next((each for each in reversed(offers) if each.step), None),
        "chart": tuning.encoded and len(tuning.steps) > 1 and plots.promised_precision(tuning),
        "formats": [(name, FORMATS.get(name, name)) for name in WRITERS],
        "page": page,
        "rows": [
            (row, sides.single(question, row.item.passage, row.value))
            for row in page
            if run_reports.known(question, row.value)
        ],
    }


@model_page("use", in_use=True)
def use(visit: Visit) -> Context:
    sample = Item.objects.of(visit.actor.project).only("context", "target_start").first()
    has_lemmas = kind_of(visit.question).has_lemmas
    return {
        "context_fields": [name for name, _ in (sample and sample.context) or ()],
        "targeted": has_lemmas or (sample and sample.target_start is not None),
        "has_lemmas": has_lemmas,
        "longest": predicting.MAX_TEXT_LENGTH,
        "most_texts": predicting.MAX_TEXTS,
    }
