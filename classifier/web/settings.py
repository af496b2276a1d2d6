"""The model's settings, a page of its own: `{% url 'model-settings' project.slug %}?question=…`.

The main page includes two parts, which need only `status`, from `control.status`:
`model/turn_on.html` is the one button, and `model/controls.html` says what the loop is doing
(training, embedding, an encoder that is missing) beside Retrain, Settings and Turn off.
"""

from django.http import HttpRequest

from annotation.access import Can
from annotation.models import Annotator
from annotation.web.pages import Context, choice, project_page
from classifier.workflow import control, material


@project_page(Can.MANAGE, "model/settings.html", "model")
def page(request: HttpRequest, actor: Annotator) -> Context:
    questions = {question.name: question for question in material.learnable(actor.project)}
    if not questions:
        return {}
    question = questions[choice(request, "question", questions) or next(iter(questions))]
    return {"questions": list(questions), "status": control.status(actor.project, question)}
