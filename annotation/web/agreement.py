"""Step 5: the agreement report."""

from django.http import HttpRequest

from annotation.access import Can
from annotation.models import Annotator
from annotation.stats.paper import coefficient_name
from annotation.web import plots
from annotation.web.pages import Context, choice, project_page
from annotation.workflow import specs
from annotation.workflow.review import agreement


@project_page(Can.REVIEW, "agreement/report.html", "agreement")
def report(request: HttpRequest, actor: Annotator) -> Context:
    project = actor.project
    questions = specs.with_gold(project)
    rounds = {str(round.number): round for round in project.rounds.all()}
    if not questions or not rounds:
        return {}
    name = choice(request, "question", [question.name for question in questions])
    round = rounds.get(request.GET.get("round", ""))
    found = agreement.measure(project, agreement.access_question(project, name), round)
    report = found.report
    return {
        "questions": questions,
        "rounds": rounds.values(),
        "found": found,
        "report": report,
        "plot": plots.intervals([("Alpha", report.headline)], project.target),
        "coefficients": [
            (coefficient_name(key, report.level), value)
            for key, value in report.coefficients.items()
        ],
        "matrix": report.confusion
        and zip(report.confusion.labels, report.confusion.counts, strict=True),
    }
