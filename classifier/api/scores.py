"""How good a model is: scores, mistakes, the learning curve, thresholds and outside sets."""

from typing import Any

from rest_framework import serializers as s
from rest_framework.response import Response

from annotation.access import Can
from annotation.api.core.endpoints import Call, endpoint
from annotation.api.core.shapes import JobOut, Shape, share, text, whole
from annotation.api.importing.imports import Mapped
from annotation.api.importing.scorecards import LabelScoresOut, LevelScoresOut, Measures, Slices
from annotation.kinds import kind_of, scorer_of
from annotation.models import Job
from classifier.models import Run
from classifier.models.reports import ExternalSet
from classifier.workflow.evaluation import external_sets, learning_curve, run_reports, thresholds
from classifier.workflow.evaluation.staleness import Present


def estimate(name: str) -> s.DictField:
    return s.DictField(source=f"{name}.as_json", allow_null=True)


class WhichSet(Shape):
    outside = whole(required=False, help_text="An outside set's id. The test split if left out.")


class WhichCell(WhichSet):
    gold = text(200, help_text="A row of the confusion matrix. Empty for “nothing”.")
    predicted = text(200, help_text="A column of it.")


class AveragesOut(Shape):
    precision, recall, f1 = estimate("precision"), estimate("recall"), estimate("f1")


class MeasureOut(Shape):
    def to_representation(self, instance: Any) -> dict[str, Any]:
        return {"name": instance.name, **instance.estimate.as_json()}


class PeopleOut(Shape):
    person = MeasureOut(help_text="One annotator, scored against another.")
    model = MeasureOut(help_text="The model, scored against that same other annotator.")
    lead = estimate("lead")


class CalibrationBinOut(Shape):
    low, high, confidence = s.FloatField(), s.FloatField(), s.FloatField()
    right = estimate("right")


class CalibrationOut(Shape):
    confidence = s.FloatField()
    right = estimate("right")
    error = s.FloatField(help_text="The expected calibration error.")
    by_chance = s.FloatField(help_text="The error that chance alone stays under, 19 times in 20.")
    bins = CalibrationBinOut(many=True)


class ConfusionOut(Shape):
    gold, predicted, count = s.CharField(), s.CharField(), s.IntegerField()


class ModelScoresOut(Shape):
    run = s.IntegerField(source="row.run.number", allow_null=True)
    outside = s.IntegerField(source="outside.pk", allow_null=True)
    summary = s.CharField(source="sentence")
    caveats = s.ListField(child=s.CharField())
    items = s.IntegerField(source="figures.items")
    unanswered = s.IntegerField(source="figures.unanswered")
    measures = Measures(source="figures.measures", help_text="They depend on the question's kind.")
    baseline = Measures(source="figures.baseline")
    baseline_rule = s.SerializerMethodField()
    lead = estimate("figures.lead")
    people = PeopleOut(source="figures.people", allow_null=True)
    micro = AveragesOut(source="figures.micro", allow_null=True)
    macro = AveragesOut(source="figures.macro", allow_null=True)
    labels = LabelScoresOut(source="figures.labels", many=True)
    levels = LevelScoresOut(many=True)
    confusion = ConfusionOut(source="figures.confusion", many=True)
    calibration = CalibrationOut(source="figures.calibration", allow_null=True)

    def get_baseline_rule(self, scored: run_reports.Scored) -> str:
        return scorer_of(scored.question).baseline_title


class MistakeOut(Shape):
    item = s.DictField(help_text="`{id, text}`")
    gold, predicted, confidence = s.JSONField(), s.JSONField(), s.FloatField()


class ChecksInputs(s.BaseSerializer[Any]):
    _present: Present | None = None

    def present(self, row: Run | ExternalSet) -> Present:
        """One for all rows of a reply."""
        if self._present is None:
            project = self.context["call"].project
            self._present = Present(project, run_reports.access_question(project, row.question_id))
        return self._present


class RunScoresOut(ChecksInputs, Shape):
    run = s.IntegerField(source="run.number")
    validation = MeasureOut(source="headline.validation", allow_null=True)
    test = MeasureOut(source="headline.test", allow_null=True)
    baseline = MeasureOut(source="headline.baseline", allow_null=True)
    withdrawn = s.CharField(help_text="Why figures that no longer hold are null, or empty.")

    def to_representation(self, instance: Run) -> dict[str, Any]:
        return super().to_representation(run_reports.scores_of(self.present(instance), instance))


class CurveStageOut(Shape):
    labels = s.IntegerField()
    score = estimate("score")


class LearningCurveOut(Shape):
    run = s.IntegerField(source="run.number", allow_null=True)
    measure = s.CharField(source="growth.measure", allow_null=True)
    judged_on = s.CharField(source="growth.judged_on", allow_null=True)
    stages = CurveStageOut(source="growth.stages", many=True, allow_null=True)
    gain = estimate("growth.gain")
    verdict = s.CharField(source="growth.verdict", allow_null=True)
    advice = s.CharField(source="growth.advice", allow_null=True)
    job = JobOut(allow_null=True)
    withdrawn = s.CharField(help_text="Why the last curve no longer holds, or empty.")


class WhichLabel(Shape):
    label = text(200, help_text="The whole answer if left out.")  # type: ignore[assignment]


class ThresholdIn(WhichLabel):
    threshold = share(allow_null=True, help_text="In whole percent, as 0.35. Null removes it.")


class ThresholdPointOut(Shape):
    threshold, taken = s.FloatField(), s.IntegerField()
    precision, recall = estimate("precision"), estimate("recall")


class ThresholdOut(Shape):
    label = s.CharField(source="name")  # type: ignore[assignment]
    threshold = s.FloatField(allow_null=True)
    best_f1_at = s.FloatField(source="curves.validation.best")
    validation = ThresholdPointOut(allow_null=True)
    test = ThresholdPointOut(allow_null=True, help_text="Only at the chosen threshold.")
    curve = ThresholdPointOut(source="curves.validation.points", many=True)


class OutsideSetIn(Mapped):
    file = s.FileField(required=False)
    upload = whole(required=False, help_text="In place of `file`.")
    name = text(200)
    column = text(200, help_text="That of the answers. Guessed if left out.")
    skip_bad_rows = s.BooleanField(required=False)


class OutsideSetOut(ChecksInputs, s.ModelSerializer[ExternalSet]):
    job = JobOut()
    run = s.IntegerField(source="run.number", allow_null=True)
    unseen = s.JSONField(source="unseen.estimate", allow_null=True)
    withdrawn = s.SerializerMethodField(help_text="Why its scores no longer hold, or empty.")

    class Meta:
        model = ExternalSet
        fields = [
            "id",
            "name",
            "job",
            "run",
            "reading",
            "overlap",
            "unseen",
            "withdrawn",
            "created_at",
        ]

    def get_withdrawn(self, own: ExternalSet) -> str:
        return external_sets.withdrawn(self.present(own), own)

    def to_representation(self, instance: ExternalSet) -> dict[str, Any]:
        found = super().to_representation(instance)
        return found | {"unseen": None} if found["withdrawn"] else found


def _report(call: Call, question: str) -> run_reports.RunReport:
    return run_reports.required(run_reports.access_question(call.project, question))


def _scored(call: Call, question: str) -> run_reports.Scored:
    asked = run_reports.access_question(call.project, question)
    if key := call.data.get("outside"):
        return external_sets.scored(call.project, asked, key)
    return run_reports.required(asked).test


@endpoint(Can.REVIEW, takes=WhichSet, gives=ModelScoresOut)
def show(call: Call, question: str) -> run_reports.Scored:
    """The latest model on the test split, or an outside set as it was last scored."""
    return _scored(call, question)


@endpoint(Can.REVIEW, takes=WhichCell, gives=MistakeOut, listed=True)
def mistakes(call: Call, question: str) -> Response:
    """All mistakes, or the items of one cell of the matrix. The most confident come first."""
    scored, slices = _scored(call, question), Slices()
    cases: Any = scored.cases(call.data.get("gold"), call.data.get("predicted"))
    export = kind_of(scored.question).export
    rows = [
        {
            "item": {"id": each.item.uid, "text": each.item.text},
            "gold": export(each.case.gold, scored.question),
            "predicted": export(each.case.predicted, scored.question),
            "confidence": each.case.confidence,
        }
        for each in scored.with_texts(slices.paginate_queryset(cases, call.request) or ())
    ]
    return Response({"results": rows, "next": slices.get_next_link()})


@endpoint(Can.REVIEW, gives=RunScoresOut, listed=True)
def history(call: Call, question: str) -> Any:
    """Each run's headline score."""
    return run_reports.history(run_reports.access_question(call.project, question))


@endpoint(Can.REVIEW, gives=LearningCurveOut)
def curve(call: Call, question: str) -> learning_curve.CurveState:
    """The learning curve."""
    asked = run_reports.access_question(call.project, question)
    return learning_curve.state(Present(call.project, asked))


@endpoint(Can.MANAGE, gives=JobOut, status=202)
def redraw_curve(call: Call, question: str) -> Job:
    """Compute the learning curve again."""
    return learning_curve.redraw(call.actor, question)


@endpoint(Can.REVIEW, takes=WhichLabel, gives=ThresholdOut)
def threshold(call: Call, question: str) -> thresholds.ThresholdSetting:
    """The precision-recall curve on validation items, and the threshold chosen on it."""
    return thresholds.access_choice(_report(call, question), **call.data)


@endpoint(Can.MANAGE, takes=ThresholdIn, gives=ThresholdOut)
def choose_threshold(call: Call, question: str) -> thresholds.ThresholdSetting:
    """Choose a label's threshold."""
    return thresholds.choose(call.actor, question, **call.data)


@endpoint(Can.REVIEW, gives=OutsideSetOut, listed=True)
def sets(call: Call, question: str) -> Any:
    """The outside test sets."""
    return external_sets.of(run_reports.access_question(call.project, question))


@endpoint(Can.MANAGE, takes=OutsideSetIn, gives=OutsideSetOut, status=202)
def add_set(call: Call, question: str) -> ExternalSet:
    """Score the model on a file of labeled texts. It adds no items."""
    return external_sets.add(call.actor, question, **call.data)


@endpoint(Can.MANAGE, gives=OutsideSetOut, status=202)
def score_set(call: Call, question: str, outside: int) -> ExternalSet:
    """Score the latest model on an outside set."""
    return external_sets.score_again(call.actor, question, outside)


@endpoint(Can.MANAGE)
def delete_set(call: Call, question: str, outside: int) -> None:
    """Delete an outside set."""
    external_sets.delete(call.actor, question, outside)
