from django.http import HttpRequest

from annotation.access import Can
from annotation.models import Annotator, Job
from annotation.web.pages import Context, choice, paged, project_page
from classifier.web import curve, wording
from classifier.workflow import control, material


@project_page(Can.REVIEW, "model/model.html", "model")
def page(request: HttpRequest, actor: Annotator) -> Context:
    questions = {question.name: question for question in material.learnable(actor.project)}
    if not questions:
        return {}
    question = questions[choice(request, "question", questions) or next(iter(questions))]
    status = control.status(actor.project, question)
    return {
        "questions": list(questions),
        "status": status,
        "training": status.job and status.job.state in Job.ACTIVE,
        "summary": status.run and wording.summary(status.run),
        "curve": status.run and curve.lay_out(status.run),
        "page": paged(request, control.runs(question)),
    }
