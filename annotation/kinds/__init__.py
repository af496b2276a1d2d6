"""Question kinds. Each owns its validation, consensus, agreement and export shape."""

from annotation.kinds.base import Kind, Piece, Setting, Settled, Stored, Vote
from annotation.kinds.choice import Choice
from annotation.kinds.multi import Multi
from annotation.kinds.scale import Scale
from annotation.kinds.sense import Sense
from annotation.kinds.spans import Spans
from annotation.kinds.spec import BadValue, LabelSpec, Passage, QuestionSpec
from annotation.kinds.text import Text
from annotation.kinds.tokens import Tokens

KINDS: dict[str, Kind] = {
    kind.name: kind for kind in (Choice(), Multi(), Scale(), Sense(), Tokens(), Spans(), Text())
}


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
