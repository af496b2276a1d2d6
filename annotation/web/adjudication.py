"""Step 5: the screen on which disputes are settled."""

from typing import Any

from django.http import HttpRequest

from annotation.access import Can
from annotation.kinds import kind_of
from annotation.models import Annotator, Project
from annotation.web import sheets
from annotation.web.pages import Context, project_page
from annotation.workflow import specs
from annotation.workflow.define.items import access_item
from annotation.workflow.release.exports import shown_fields
from annotation.workflow.review import adjudication


@project_page(Can.ADJUDICATE, "agreement/adjudicate.html", "adjudicate")
def screen(request: HttpRequest, actor: Annotator, item: int = 0) -> Context:
    """One item, or else the first dispute after the key in `?after=`, wrapping round."""
    project = actor.project
    after = request.GET.get("after", "")
    last = int(after) if after.isdecimal() and len(after) < 19 else 0
    waiting = adjudication.disputed(project)
    if item:
        access_item(project, pk=item)
    key = item or ((found := waiting.filter(pk__gt=last).first() or waiting.first()) and found.pk)
    context = {"left": waiting.count(), "previous": last and access_item(project, pk=last)}
    if not key:
        return context
    case = adjudication.case(project, key)
    return context | {"item": case, "config": _config(project, case)}


def _config(project: Project, item: Any) -> dict[str, Any]:
    questions = specs.with_gold(project)
    settled = {gold.question_id: gold.value for gold in item.gold.all()}
    disputed = {dispute.question_id for dispute in item.disputes.all()}
    start, votes = dict(settled), {}
    for question in questions:
        kind = kind_of(question)
        given = [vote for vote in item.votes if question.id in vote.answers]
        values = [kind.current(vote.answers[question.id], question) for vote in given]
        votes[question.name] = [
            {
                "annotator": vote.annotator.name,
                "pieces": [vars(piece) for piece in kind.show(value, question, item.passage)],
            }
            for vote, value in zip(given, values, strict=True)
        ]
        if question.id in disputed and values:
            start[question.id] = kind.starting_point(values, question, item.passage)
    return {
        "questions": sheets.for_widgets(questions),
        "item": shown_fields(item),
        "answers": specs.export(questions, {k: v for k, v in start.items() if v is not None}),
        "gold": specs.export(questions, settled),
        "disputed": [question.name for question in questions if question.id in disputed],
        "votes": votes,
    }
