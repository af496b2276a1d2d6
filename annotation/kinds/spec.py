"""What a kind may know of a question and an item, free of the database."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

LABELS_NAMED_IN_ERRORS = 12


class BadValue(ValueError):
    """An answer or a setting does not fit. The message is meant for the user."""


@dataclass(frozen=True)
class Passage:
    """An item's text and the places marked in it, in code points, end exclusive."""

    text: str = ""
    tokens: tuple[tuple[int, int], ...] = ()
    target: tuple[int, int] | None = None
    lemma: str = ""


@dataclass(frozen=True)
class LabelSpec:
    id: str
    name: str
    definition: str = ""
    key: str = ""
    colour: str = "grey"
    lemma: str = ""
    example: str = ""
    former_names: tuple[str, ...] = ()
    retired: bool = False
    merged_into: str | None = None


@dataclass(frozen=True)
class QuestionSpec:
    id: str
    name: str
    kind: str
    prompt: str = ""
    all_labels: tuple[LabelSpec, ...] = ()  # with the retired and the merged
    settings: dict[str, Any] = field(default_factory=dict)
    required: bool = True
    parent: str | None = None
    parent_labels: tuple[str, ...] = ()

    @cached_property
    def labels(self) -> tuple[LabelSpec, ...]:
        """The labels that answers can stand for: a retired one still does, a merged one not."""
        return tuple(label for label in self.all_labels if not label.merged_into)

    @cached_property
    def offered(self) -> tuple[LabelSpec, ...]:
        return tuple(label for label in self.labels if not label.retired)

    def label(self, label_id: str) -> LabelSpec:
        """The label that a stored id stands for today, after any merges."""
        label = self._by_id[label_id]
        return self.label(label.merged_into) if label.merged_into else label

    def find(self, given: object) -> LabelSpec:
        """The label that an answer means by an id, a name or a former name, in any letter case."""
        if isinstance(given, str | int) and not isinstance(given, bool):
            if given in self._by_id:
                return self.label(str(given))
            if label_id := self._id_by_name.get(str(given).strip().casefold()):
                return self.label(label_id)
        names = [label.name for label in self.offered]
        listed = ", ".join(names[:LABELS_NAMED_IN_ERRORS])
        more = ", …" if len(names) > LABELS_NAMED_IN_ERRORS else ""
        raise BadValue(f"“{str(given)[:60]}” is not a label. Choose from: {listed}{more}")

    @cached_property
    def _by_id(self) -> dict[str, LabelSpec]:
        return {label.id: label for label in self.all_labels}

    @cached_property
    def _id_by_name(self) -> dict[str, str]:
        former = {n.casefold(): label.id for label in self.all_labels for n in label.former_names}
        return former | {label.name.casefold(): label.id for label in self.all_labels}
