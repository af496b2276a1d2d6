from typing import Any

from rest_framework import serializers as s

from annotation.access import Can
from annotation.api.endpoints import Call, endpoint
from annotation.api.shapes import JobOut, Shape
from annotation.models import Job
from classifier.models import Run
from classifier.workflow import control, material


class RunOut(s.ModelSerializer[Run]):
    class Meta:
        model = Run
        exclude = ["id", "question", "gold_file", "model_file", "basis"]


class SwitchIn(Shape):
    on = s.BooleanField()


class ModelOut(SwitchIn):
    question = s.CharField(source="question.name")
    waiting_for = s.CharField(help_text="What training lacks; empty once there is enough gold.")
    suggestions = s.IntegerField(help_text="Waiting items that will show a suggestion.")
    run = RunOut(allow_null=True)
    job = JobOut(allow_null=True)


@endpoint(Can.REVIEW, gives=ModelOut, listed=True)
def index(call: Call) -> Any:
    """One entry for each question that a model can learn."""
    return [control.status(call.project, each) for each in material.learnable(call.project)]


@endpoint(Can.REVIEW, gives=ModelOut)
def show(call: Call, question: str) -> control.Status:
    return control.status(call.project, control.access_question(call.project, question))


@endpoint(Can.MANAGE, takes=SwitchIn, gives=ModelOut)
def switch(call: Call, question: str) -> control.Status:
    """Turning the model off removes its suggestions and priorities, and keeps its runs."""
    return (control.turn_on if call.data["on"] else control.turn_off)(call.actor, question)


@endpoint(Can.REVIEW, gives=RunOut, listed=True)
def runs(call: Call, question: str) -> Any:
    return control.runs(control.access_question(call.project, question))


@endpoint(Can.MANAGE, gives=JobOut, status=202)
def retrain(call: Call, question: str) -> Job:
    """Train now. If the gold has not changed, suggestions are renewed and no run is added."""
    return control.retrain(call.actor, question)
