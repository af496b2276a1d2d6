"""A scale's points as labels, for classifiers. A choice question passes through unchanged."""

from dataclasses import replace
from math import floor

from annotation.kinds.base import Stored
from annotation.kinds.scale import DECIMALS, Scale
from annotation.kinds.spec import LabelSpec, QuestionSpec

SLACK = 1e-6  # of a step, so that 0.15 is halfway between 0.1 and 0.2


def is_scale(question: QuestionSpec) -> bool:
    return question.kind == Scale.name


def with_points(question: QuestionSpec) -> QuestionSpec:
    """A scale gets a label for each point, from low to high. Its id and name are the number."""
    if not is_scale(question):
        return question
    names = (_name(n, question) for n in range(_steps(question.settings["max"], question) + 1))
    return replace(question, all_labels=tuple(LabelSpec(name, name) for name in names))


def label_of(value: Stored, question: QuestionSpec) -> str:
    """A number between two points counts as the nearer, and halfway as the higher."""
    return _name(_steps(float(value), question), question) if is_scale(question) else str(value)


def _steps(number: float, question: QuestionSpec) -> int:
    steps: float = (number - question.settings["min"]) / question.settings["step"]
    return floor(steps + 0.5 + SLACK)


def _name(steps: int, question: QuestionSpec) -> str:
    number = round(question.settings["min"] + steps * question.settings["step"], DECIMALS) + 0.0
    return f"{number:.{DECIMALS}f}".rstrip("0").rstrip(".")
