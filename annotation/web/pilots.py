"""Step 3."""

from django.http import HttpRequest

from annotation.access import Can
from annotation.errors import NotFound
from annotation.models import Annotator, Role
from annotation.web import plots
from annotation.web.pages import Context, project_page
from annotation.workflow.annotate import progress, rounds
from annotation.workflow.define import team
from annotation.workflow.review import pilots


@project_page(Can.REVIEW, "pilot/pilots.html", "pilot")
def report(request: HttpRequest, actor: Annotator, number: int = 0) -> Context:
    project = actor.project
    all_pilots = pilots.of(project)
    pilot = rounds.access_round(project, number) if number else all_pilots.last()
    members = team.members(project)
    context = {
        "pilots": all_pilots,
        "pilot": pilot,
        "running": rounds.running(project),
        "people": members,
        "annotators": members.filter(role=Role.ANNOTATOR).count(),
    }
    if pilot is None:
        return context
    if not pilot.is_pilot:
        raise NotFound(f"Round {number} is not a pilot.")
    results = pilots.results(pilot)
    return context | {
        "progress": progress.of_round(pilot),
        "contributions": progress.by_person(pilot),
        "results": [(each, plots.intervals(each.history, project.target)) for each in results],
        "contested": pilots.contested(pilot),
    }
