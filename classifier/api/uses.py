"""Putting a model to use: on likely label errors, on the remaining items, and on new texts."""

from typing import Any

from django.http import FileResponse, StreamingHttpResponse
from django.utils.text import slugify
from rest_framework import serializers as s
from rest_framework.response import Response

from annotation.access import Can
from annotation.api.core.endpoints import Call, endpoint
from annotation.api.core.shapes import JobOut, Number, Shape, text, whole
from annotation.api.importing.scorecards import Slices
from annotation.api.releasing.releases import attachment
from annotation.kinds import kind_of
from annotation.models import Job
from annotation.workflow.adjudication import rechecks
from classifier.workflow.evaluation import run_reports, suspects
from classifier.workflow.evaluation.staleness import Present
from classifier.workflow.uses import downloads, guarantees, model_labels, predicting
from classifier.workflow.workbench import snapshots


class SuspectOut(Shape):
    item = s.DictField(help_text="`{id, text}`")
    gold, likelier = s.JSONField(), s.JSONField()
    doubt = s.FloatField(help_text="Above 0 and up to 1. It ranks, and is no probability.")
    method = s.CharField(help_text="How the gold was settled.")


class TakeBackIn(Shape):
    items = s.ListField(
        child=s.CharField(trim_whitespace=False), required=False, max_length=suspects.MAX_AT_ONCE
    )


class SendBackIn(TakeBackIn):
    top = whole(most=suspects.MAX_AT_ONCE, required=False, help_text="In place of `items`.")


class MovedOut(Shape):
    items = s.IntegerField()


class WhichModel(Shape):
    model = text(60, help_text="Such as `predictions-5`. The run in use, if left out.")


class LabelRestIn(WhichModel):
    precision = Number(min_value=guarantees.LOWEST, max_value=0.999)


class WhichPrecision(WhichModel):
    precision = Number(min_value=guarantees.LOWEST, max_value=0.999, required=False)


class PrecisionOfferOut(Shape):
    precision = s.FloatField()
    threshold = s.FloatField(source="step.threshold", allow_null=True)
    lower_bound = s.FloatField(source="step.bound", allow_null=True)
    taken = s.IntegerField(source="step.taken", allow_null=True)
    right = s.IntegerField(source="step.right", allow_null=True)
    share = s.FloatField(help_text="Of the validation items, how many reach the threshold.")
    needed = s.IntegerField(allow_null=True, help_text="Validation items, if there are too few.")
    reason = s.CharField(help_text="Why this precision cannot be promised, or empty.")


class ModelLabelingOut(Shape):
    model = s.CharField(source="model.key")
    run = s.IntegerField(source="model.number", allow_null=True, help_text="Of a trained model.")
    precision = s.FloatField()
    threshold = s.FloatField(source="step.threshold")
    lower_bound = s.FloatField(source="step.bound")
    labeled, unsure, unread = s.IntegerField(), s.IntegerField(), s.IntegerField()
    created_at = s.DateTimeField()


class ModelLabelsOut(Shape):
    labeling = ModelLabelingOut(allow_null=True)
    withdrawn = s.CharField(help_text="Why the labels or the offers no longer hold, or empty.")
    job = JobOut(allow_null=True)
    remaining = s.IntegerField(help_text="Items with neither gold nor a dispute.")
    caveats = s.ListField(child=s.CharField())
    offers = PrecisionOfferOut(many=True)


class Target(s.JSONField):
    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, str):
            return data or None
        ends = [data.get("start"), data.get("end")] if isinstance(data, dict) else [None]
        if any(type(end) is not int for end in ends) or len(data) > len(ends):
            raise s.ValidationError("A target is `{start, end}`, or words that are in the text.")
        return tuple(ends)


class TextIn(Shape):
    text = s.CharField(max_length=predicting.MAX_TEXT_LENGTH, trim_whitespace=False)
    context = s.DictField(  # type: ignore[assignment]
        child=s.CharField(max_length=predicting.MAX_TEXT_LENGTH, allow_blank=True), required=False
    )
    target = Target(required=False, allow_null=True)
    lemma = s.CharField(max_length=255, required=False, allow_blank=True)

    def to_internal_value(self, data: Any) -> Any:
        given = super().to_internal_value({"text": data} if isinstance(data, str) else data)
        if not given["text"].strip():
            raise s.ValidationError({"text": ["Give a text for the model to read."]})
        return predicting.NewText(**given | {"context": list(given.get("context", {}).values())})


class PredictIn(Shape):
    texts = s.ListField(
        child=TextIn(),
        min_length=1,
        max_length=predicting.MAX_TEXTS,
        help_text="Each is a string, or `{text, context, target, lemma}`.",
    )


class ModelAnswerOut(Shape):
    answer = s.JSONField(help_text="Null if the model has nothing to go by.")
    confidence = s.FloatField()
    probabilities = s.DictField(child=s.FloatField())
    confident = s.BooleanField(allow_null=True, help_text="Null unless a threshold is set.")
    over_threshold = s.ListField(child=s.CharField())
    tokens = s.ListField(child=s.ListField(child=s.IntegerField()), allow_null=True)
    passage = s.DictField(allow_null=True, help_text="`{start, end}`: what it rests on most.")
    pieces = s.ListField(child=s.DictField(), help_text="The answer as pages show it.")


class PredictOut(Shape):
    run = s.IntegerField()
    predictions = ModelAnswerOut(many=True)


@endpoint(Can.REVIEW, gives=SuspectOut, listed=True)
def doubtful(call: Call, question: str) -> Response:
    """Train gold that out-of-fold predictions contradict, the most doubtful first."""
    asked, slices = run_reports.access_question(call.project, question), Slices()
    listed: Any = suspects.of(run_reports.required(asked)).open
    export = kind_of(asked).export
    rows = [
        {
            "item": {"id": item.uid, "text": item.text},
            "gold": export(each.gold, asked),
            "likelier": export(each.likelier, asked),
            "doubt": each.doubt,
            "method": each.method,
        }
        for item, each in suspects.with_items(slices.paginate_queryset(listed, call.request) or ())
    ]
    return Response({"results": rows, "next": slices.get_next_link()})


@endpoint(Can.ADJUDICATE, takes=SendBackIn, gives=MovedOut)
def send_back(call: Call, question: str) -> Any:
    """Send likely label errors back to adjudication.

    They become disputes, and have no gold until a reviewer has ruled.
    """
    return {"items": suspects.send_back(call.actor, question, **call.data)}


@endpoint(Can.ADJUDICATE, takes=TakeBackIn, gives=MovedOut)
def take_back(call: Call, question: str) -> Any:
    """Give these items their gold again, or all that still wait if `items` is left out."""
    asked = run_reports.access_question(call.project, question)
    return {"items": rechecks.take_back(call.actor, asked, call.data.get("items"))}


@endpoint(Can.REVIEW, takes=WhichPrecision, gives=ModelLabelsOut)
def labeling(call: Call, question: str) -> Any:
    """The model's present labels, and the precisions that validation gold can vouch for."""
    asked = run_reports.access_question(call.project, question)
    found: guarantees.PrecisionEvidence | None
    if key := call.data.get("model"):
        found = guarantees.of_model(call.project, asked, key)
    else:
        in_use = run_reports.latest(asked, in_use=True)
        found = guarantees.of_run(in_use) if in_use else None
    made = model_labels.live(asked)
    lapsed = model_labels.withdrawn(Present(call.project, asked), made) if made else ""
    offers, unvouched = [], found.problem if found else ""
    if found and not unvouched:
        wanted = call.data.get("precision")
        offers = [guarantees.at(found, wanted)] if wanted else guarantees.usual(found)
    return {
        "labeling": None if lapsed else made,
        "withdrawn": lapsed or unvouched,
        "job": model_labels.latest_job(asked),
        "remaining": model_labels.remaining(call.project, asked).count(),
        "caveats": guarantees.caveats(asked, offers),
        "offers": offers,
    }


@endpoint(Can.MANAGE, takes=LabelRestIn, gives=JobOut, status=202)
def label_rest(call: Call, question: str) -> Job:
    """Label items that lack gold. These labels replace the model's earlier ones."""
    return model_labels.start(call.actor, question, **call.data)


class SnapshotIn(Shape):
    model = s.CharField(max_length=60, help_text="A trained model's key, such as `auto`.")


@endpoint(Can.MANAGE, takes=SnapshotIn, gives=JobOut, status=202)
def snapshot(call: Call, question: str) -> Job:
    """Store a trained model's answers on all items, for Results."""
    return snapshots.start(call.actor, question, **call.data)


@endpoint(Can.MANAGE)
def remove_labels(call: Call, question: str) -> None:
    """Remove the model's labels."""
    model_labels.remove(call.actor, question)


@endpoint(Can.EXPORT, file=True)
def export_labels(call: Call, question: str, extension: str) -> StreamingHttpResponse:
    """The model's labels, as a file."""
    chunks = model_labels.stream(call.actor, question, extension)
    return attachment(chunks, f"{_stem(call, question)}-model-labels", extension)


@endpoint(Can.REVIEW, takes=PredictIn, gives=PredictOut)
def predict(call: Call, question: str) -> Any:
    """Label your own texts with the model.

    Answers within the request. It needs a worker, and gives 409 without one.
    """
    reply = predicting.predict(call.actor, question, call.data["texts"])
    kind, rows = kind_of(reply.question), []
    for each in reply.answers:
        given = each.value is not None
        pieces = kind.show(each.value, reply.question, each.passage) if given else []
        more = {
            "answer": kind.export(each.value, reply.question) if given else None,
            "passage": each.evidence and {"start": each.evidence[0], "end": each.evidence[1]},
            "tokens": each.passage.tokens or None,
            "pieces": [vars(piece) for piece in pieces],
        }
        rows.append(vars(each) | more)
    return {"run": reply.run.number, "predictions": rows}


@endpoint(Can.EXPORT, file=True)
def download(call: Call, question: str, number: int) -> FileResponse:
    """A zip that `goldsmith predict` reads."""
    file = downloads.model(call.actor, question, number)
    name = f"{_stem(call, question)}-run-{number}.zip"
    return FileResponse(file, as_attachment=True, filename=name, content_type="application/zip")


@endpoint(Can.EXPORT, file=True)
def gold_seen(call: Call, question: str, number: int, extension: str) -> StreamingHttpResponse:
    """The gold as it stood at this run, by split."""
    chunks = downloads.gold(call.actor, question, number, extension)
    return attachment(chunks, f"{_stem(call, question)}-run-{number}-saw", extension)


def _stem(call: Call, question: str) -> str:
    name = run_reports.access_question(call.project, question).name
    return f"{call.project.slug}-{slugify(name, allow_unicode=True)}"
