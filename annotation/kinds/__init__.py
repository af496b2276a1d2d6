"""Question kinds. Each owns its validation, consensus, agreement and export shape."""

from annotation.kinds.base import Kind, Piece, Setting, Settled, Stored, Vote
from annotation.kinds.choice import Choice
from annotation.kinds.spec import BadValue, LabelSpec, Passage, QuestionSpec

KINDS: dict[str, Kind] = {kind.name: kind for kind in (Choice(),)}


def kind_of(question: QuestionSpec) -> Kind:
    return KINDS[question.kind]


__all__ = [
    "KINDS",
    "BadValue",
    "Kind",
    "LabelSpec",
    "Passage",
    "Piece",
    "QuestionSpec",
    "Setting",
    "Settled",
    "Stored",
    "Vote",
    "kind_of",
]
