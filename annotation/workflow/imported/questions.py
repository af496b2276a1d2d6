"""The questions and labels that an import brings. Answers use their ids before they exist."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.db.models import Max

from annotation.kinds import LabelSpec, QuestionSpec
from annotation.kinds.proposal import Proposed
from annotation.models import Colour, Label, Project, Question
from annotation.models.questions import new_label_id, new_question_id
from annotation.workflow import specs
from annotation.workflow.define.labels import DEFAULT_KEYS
from annotation.workflow.define.questions import is_answered


@dataclass
class Draft:
    proposed: Proposed
    question: QuestionSpec  # as it will be
    new_labels: list[LabelSpec]
    answers: int = 0


def draft(proposed: Proposed, lemmas: dict[str, str]) -> Draft:
    """`lemmas` has the word that each label is a sense of, if the kind has senses."""
    question = proposed.into or QuestionSpec(
        new_question_id(), proposed.name, proposed.kind.name, settings=proposed.settings
    )
    new = [
        LabelSpec(new_label_id(), name, lemma=lemmas.get(name, "")) for name in proposed.new_labels
    ]
    return Draft(proposed, replace(question, all_labels=(*question.all_labels, *new)), new)


def described(each: Draft, judgments: int) -> dict[str, Any]:
    """As a job's result has it. `create` and `remove` work from this."""
    question = each.question
    return {
        "id": question.id,
        "field": each.proposed.seen.name,
        "name": question.name,
        "kind": question.kind,
        "is_new": each.proposed.into is None,
        "settings": question.settings,
        "required": each.answers == judgments and each.proposed.kind.has_gold,
        "answers": each.answers,
        "new_labels": [{"id": x.id, "name": x.name, "lemma": x.lemma} for x in each.new_labels],
    }


def create(project: Project, questions: Sequence[dict[str, Any]]) -> None:
    """The caller holds the project's lock."""
    last = project.questions.aggregate(last=Max("position"))["last"] or 0
    for position, each in enumerate(questions, last + 1):
        if each["is_new"]:
            fields = {name: each[name] for name in ("id", "name", "kind", "settings", "required")}
            project.questions.create(position=position, **fields)
        present = list(Label.objects.filter(question=each["id"]))
        new = [
            Label(
                question_id=each["id"], position=n, colour=Colour.values[n % len(Colour)], **label
            )
            for n, label in enumerate(each["new_labels"], len(present))
        ]
        rivals = Counter(label.lemma for label in (*present, *new))
        taken = {(label.lemma, label.key) for label in present}
        for label in new:
            if rivals[label.lemma] <= len(DEFAULT_KEYS):
                label.key = next(key for key in DEFAULT_KEYS if (label.lemma, key) not in taken)
                taken.add((label.lemma, label.key))
        Label.objects.bulk_create(new)
    specs.restamp(project)


def remove(project: Project, questions: Sequence[dict[str, Any]]) -> None:
    """After an undo. What something else has come to rest on stays. The caller holds the lock."""
    for each in questions:
        question = project.questions.filter(pk=each["id"]).first()
        if question is None or Question.objects.filter(parent=question).exists():
            continue
        if each["is_new"] and not is_answered(question):
            question.delete()
        else:
            merged = question.labels.exclude(merged_into=None).values("merged_into")
            added = question.labels.filter(pk__in=[label["id"] for label in each["new_labels"]])
            added.exclude(pk__in=merged).delete()
    specs.restamp(project)
