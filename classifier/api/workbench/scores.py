from typing import Any

from rest_framework import serializers as s

from annotation.access import Can
from annotation.api.core.endpoints import Call, endpoint
from annotation.api.core.shapes import JobOut, Shape, whole
from annotation.errors import Invalid
from annotation.models import Job, Split
from classifier.api.workbench.runs import scores_json
from classifier.models.workbench import Scoring
from classifier.workflow.workbench import comparing, experiments, leaderboard, scoring
from classifier.workflow.workbench.leaderboard import Leaderboard

MODEL = "`run-3`, `predictions-5` or `auto`, as the table names it."


class StandingsOut(Shape):
    sentence = s.CharField()
    validation_items = s.IntegerField(help_text="With gold, today.")
    test_uses = s.IntegerField()
    test_uses_by_origin = s.DictField(
        child=s.IntegerField(),
        help_text="`{workbench, automatic, imported, language, words, exported}`",
    )
    models = s.ListField(child=s.DictField(), help_text="The most accurate on validation first.")


class ModelsIn(Shape):
    models = s.CharField(max_length=500, help_text=f"With commas between. Each is {MODEL}")
    split = s.ChoiceField(comparing.SPLITS, default=Split.VALIDATION.value)


class DifferencesIn(ModelsIn):
    offset = whole(0, default=0)
    limit = whole(1, 1000, default=100)


class ComparisonsOut(Shape):
    split = s.CharField()
    pairs = s.ListField(child=s.DictField(), help_text="Differences are first minus second.")


class DifferencesOut(Shape):
    count = s.IntegerField()
    results = s.ListField(child=s.DictField(), help_text="`{item, gold, first, second}`")


class ScoringIn(Shape):
    model = s.CharField(max_length=60, help_text=MODEL)


class ScoringOut(Shape):
    name = s.CharField()
    lead = s.CharField(source="lead.name")
    scores = s.SerializerMethodField()
    created_at = s.DateTimeField()
    board: Leaderboard | None = None  # one for all rows of a reply

    def get_scores(self, row: Scoring) -> dict[str, Any]:
        """By today's gold."""
        self.board = self.board or _board(self.context["call"], row.question_id)
        return scores_json(self.board.scores_of(row), self.board.levels_of(row))


def _board(call: Call, question: str) -> Leaderboard:
    return Leaderboard(call.project, experiments.access_question(call.project, question))


def _pairs(call: Call, question: str) -> list[comparing.ModelPair]:
    keys = [key.strip() for key in call.data["models"].split(",")]
    return comparing.pairs(_board(call, question), keys, call.data["split"])


@endpoint(Can.REVIEW, gives=StandingsOut)
def table(call: Call, question: str) -> dict[str, Any]:
    """Runs, imported predictions and the automatic model, scored by today's gold."""
    board = _board(call, question)
    models = [
        {
            "model": each.model.key,
            "name": each.model.name,
            "train_items": each.model.train_items,
            "suggesting": each.suggesting,
            "baseline": each.baseline,
            "accuracy": each.validation.accuracy.as_json(),
            "macro_f1": each.validation.macro.f1.as_json(),
            "mean_error": each.mean_error and each.mean_error.as_json(),
            "test_accuracy": each.test and each.test.as_json(),
        }
        for each in board.standings
    ]
    return {
        "sentence": board.sentence,
        "validation_items": len(board.gold(Split.VALIDATION)),
        "test_uses": board.test_uses,
        "test_uses_by_origin": board.looks,
        "models": models,
    }


@endpoint(Can.REVIEW, takes=ModelsIn, gives=ComparisonsOut)
def comparison(call: Call, question: str) -> dict[str, Any]:
    """Every pair, on the items that both have answered, with Holm's correction."""
    pairs = [
        {"models": [e.first.key, e.second.key], **e.found.as_json(), "caveats": e.caveats}
        for e in _pairs(call, question)
    ]
    return {"split": call.data["split"], "pairs": pairs}


@endpoint(Can.REVIEW, takes=DifferencesIn, gives=DifferencesOut)
def differences(call: Call, question: str) -> dict[str, Any]:
    """The items on which two models differ."""
    if call.data["models"].count(",") != 1:
        raise Invalid("models", "Give two models, with a comma between.")
    (pair,), start = _pairs(call, question), call.data["offset"]
    results = [
        {**vars(each), "item": {"id": each.item.uid, "text": each.item.text}}
        for each in pair.with_texts(start, start + call.data["limit"])
    ]
    return {"count": len(pair.differing), "results": results}


@endpoint(Can.REVIEW, gives=ScoringOut, listed=True)
def test_scores(call: Call, question: str) -> Any:
    """The scorings on test that a lead has asked for, the latest first."""
    return leaderboard.scorings(experiments.access_question(call.project, question))


@endpoint(Can.MANAGE, takes=ScoringIn, gives=JobOut, status=202)
def score_on_test(call: Call, question: str) -> Job:
    """Score a model on the test items.

    This is counted for good, and model cards and releases state the count.
    """
    return scoring.start(call.actor, question, call.data["model"])
