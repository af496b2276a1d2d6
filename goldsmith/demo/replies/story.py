"""Four assistants' replies become pairs, which a simulated team compares and rates."""

import tomllib
from importlib.resources import files
from typing import Any

from django.contrib.auth.models import User

from annotation.models import Item
from annotation.workflow.annotate import answers
from goldsmith.demo.stage import Stage

SYSTEMS = ("careful", "brief", "wordy", "hasty")
FIELDS = ("answer_1", "answer_2")
CRITERIA = {
    "helpful": "It answers the question, with what the guest needs to act.",
    "courteous": "A guest would feel well treated.",
}
PAIRS_EACH = 34  # of 144 pairs at an overlap of 2, which leaves some for the visitor
NOISE = 0.45  # the spread of a reader's impression, in points
TIE = 0.4  # impressions that differ by less


class GuestReplies(Stage):
    team_size = 8  # a leaderboard's intervals allow for tastes, so few people make them wide

    def __init__(self, user: User) -> None:
        rubric = {
            "name": "quality",
            "kind": "rubric",
            "prompt": "How good is each reply?",
            "required": False,
            "settings": {"fields": list(FIELDS), "min_label": "poor", "max_label": "excellent"},
            "labels": [{"name": name, "definition": text} for name, text in CRITERIA.items()],
        }
        super().__init__(
            user,
            "Replies to guests",
            "demo-replies",
            template="compare-answers",
            questions=[rubric],
            description="Which of four made-up assistants answers a hotel's guests best.",
        )
        text = files(__package__).joinpath("replies.toml").read_text(encoding="utf-8")
        self.questions = tomllib.loads(text)["questions"]
        self.scores = {row[name][0]: row[name][1:] for row in self.questions for name in SYSTEMS}

    def play(self) -> None:
        rows = (
            {"prompt": row["text"], "model": name, "answer": row[name][0]}
            for row in self.questions
            for name in SYSTEMS
        )
        self.import_rows("replies", rows, make="pairs")
        self.publish(self.project.guideline_draft)
        self.open_main("The set is too small to spare a sample.")
        for member, assignment in self.turns(PAIRS_EACH):
            given = self.judge(assignment.entry.item)
            answers.answer(member, assignment.pk, given, seconds=self.rng.randint(15, 45))

    def judge(self, item: Item) -> dict[str, Any]:
        replies = dict(item.context)
        felt = {
            field: [self.rng.gauss(score, NOISE) for score in self.scores[replies[field]]]
            for field in FIELDS
        }
        # Being helpful counts three times as much as being courteous.
        first, second = (0.75 * helpful + 0.25 * courteous for helpful, courteous in felt.values())
        better = "tie" if abs(first - second) < TIE else FIELDS[second > first]
        ratings = [
            {"field": field, "criterion": criterion, "score": min(5, max(1, round(score)))}
            for field, scores in felt.items()
            for criterion, score in zip(CRITERIA, scores, strict=True)
        ]
        return {"preference": better, "quality": ratings}
