"""Questions as the browser's widgets take them."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from annotation.kinds import QuestionSpec


def for_widget(question: QuestionSpec, questions: Iterable[QuestionSpec]) -> dict[str, Any]:
    shown_if = None
    for parent in (each for each in questions if each.id == question.parent):
        leading = [parent.label(label).id for label in question.parent_labels]
        shown_if = {"question": parent.id, "answers": leading}
    return {
        "id": question.id,
        "name": question.name,
        "kind": question.kind,
        "prompt": question.prompt,
        "required": question.required,
        "settings": question.settings,
        "labels": [asdict(label) for label in question.labels],
        "shown_if": shown_if,
    }


def for_widgets(questions: Iterable[QuestionSpec]) -> list[dict[str, Any]]:
    questions = list(questions)
    return [for_widget(question, questions) for question in questions]
