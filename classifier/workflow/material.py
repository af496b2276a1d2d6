"""The gold that a model may learn from, and whether there is enough of it."""

from collections import Counter

from django.db.models import Count

from annotation.kinds import QuestionSpec
from annotation.models import Project, Split
from annotation.workflow import specs
from annotation.workflow.annotate import assistance
from classifier.learning.recipe import RECIPES

LEAST_GOLD = 10


def learnable(project: Project) -> list[QuestionSpec]:
    return [question for question in specs.questions(project) if question.kind in RECIPES]


def labelled(question: QuestionSpec, split: str) -> tuple[list[str], list[str], int]:
    """Texts, their label ids, and how many items were left out for a retired label."""
    texts, labels, left_out = [], [], 0
    for text, value in assistance.gold_of(question, split).values_list("item__text", "value"):
        if (label := question.label(value)).retired:
            left_out += 1
        else:
            texts.append(text)
            labels.append(label.id)
    return texts, labels, left_out


def train_counts(question: QuestionSpec) -> Counter[str]:
    """Train gold by the id of each label that is still offered."""
    counts: Counter[str] = Counter()
    gold = assistance.gold_of(question, Split.TRAIN).order_by()
    for label_id, count in gold.values_list("label_ids").annotate(Count("pk")):
        if not (label := question.label(label_id)).retired:
            counts[label.id] += count
    return counts


def shortage(counts: Counter[str]) -> str:
    """What training waits for, or "" if it can start."""
    if counts.total() < LEAST_GOLD:
        return (
            f"The model needs gold on {LEAST_GOLD} items of the train split, "
            f"and has {counts.total() or 'none'} so far."
        )
    if len(counts) < 2:
        return "All gold in the train split has the same label. The model needs a second one."
    return ""
