from typing import Any

from rest_framework import serializers as s
from rest_framework.response import Response

from annotation.access import Can
from annotation.api.endpoints import Call, endpoint
from annotation.api.items import ItemOut, VoteOut
from annotation.api.labeling import OwnFlag
from annotation.api.shapes import Fields, Shape, ShownItem, text, whole
from annotation.models import Flag, Item
from annotation.workflow import specs
from annotation.workflow.annotate import flags, rounds
from annotation.workflow.review import adjudication, agreement


class AgreementQuery(Shape):
    question = text(60, help_text="The first question, if left out.")
    round = whole(required=False, help_text="All rounds that count, if left out.")


class AgreementOut(Shape):
    """The statistics page of the manual describes the further fields."""

    question = s.CharField()
    items = s.IntegerField()
    annotators = s.IntegerField()
    judgments = s.IntegerField()
    coefficients = s.DictField(child=s.DictField())
    left_out = s.DictField(child=s.IntegerField())


class DisputeOut(Shape):
    item = ShownItem(source="*")
    questions = s.SerializerMethodField()
    annotations = VoteOut(many=True, source="votes")

    def get_questions(self, item: Item) -> list[str]:
        questions = specs.questions(self.context["call"].project)
        return [specs.find(questions, each.question_id).name for each in item.disputes.all()]


class AdjudicationIn(Shape):
    item = s.CharField()
    answers = Fields()
    note = text()
    if_disputed = s.BooleanField(required=False, help_text="409 if someone else has settled it.")


class FlagOut(OwnFlag):
    annotator = s.CharField(source="annotator.name")


class FlagQuery(Shape):
    state = s.ChoiceField(["open", "closed"], required=False)


class ReplyIn(Shape):
    reply = text()


@endpoint(Can.REVIEW, takes=AgreementQuery, gives=AgreementOut)
def report(call: Call) -> Response:
    question = agreement.access_question(call.project, call.data.get("question", ""))
    number = call.data.get("round")
    round = rounds.access_round(call.project, number) if number else None
    found = agreement.measure(call.project, question, round)
    return Response(
        {"question": question.name, **found.report.as_json(), "left_out": found.left_out}
    )


@endpoint(Can.REVIEW, gives=DisputeOut, listed=True)
def disputes(call: Call) -> Any:
    return adjudication.with_evidence(adjudication.disputed(call.project))


@endpoint(Can.ADJUDICATE, takes=AdjudicationIn, gives=ItemOut, status=201)
def adjudicate(call: Call) -> Item:
    return adjudication.adjudicate(call.actor, **call.data)


@endpoint(Can.ADJUDICATE, gives=ItemOut)
def undo_adjudication(call: Call, item: str) -> Item:
    return adjudication.undo(call.actor, item)


@endpoint(Can.REVIEW, takes=FlagQuery, gives=FlagOut, listed=True)
def inbox(call: Call) -> Any:
    return flags.inbox(call.project, **call.data)


@endpoint(Can.ADJUDICATE, takes=ReplyIn, gives=FlagOut)
def reply(call: Call, flag: int) -> Flag:
    """Close a flag. The annotator is shown the reply, if there is one."""
    return flags.close(call.actor, flag, **call.data)
