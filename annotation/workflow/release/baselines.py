"""Models that releases list. Each release scores their stored answers against its own gold."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from django.db.models import QuerySet

from annotation.formats.release.layout import Row
from annotation.kinds import QuestionSpec, Stored, class_of, kind_of, with_classes
from annotation.models import Baseline, Project, Split
from annotation.stats.estimation.scores import mean_error
from annotation.workflow.core import groups
from annotation.workflow.gold import uses_of_test
from annotation.workflow.predictions import model_scores


@dataclass(frozen=True)
class BaselineModel:
    """A baseline model's description and labels. Labels are ids, by item key."""

    name: str
    family: str
    recipe: dict[str, Any]
    embeddings: dict[str, str] | None  # a file's name and checksum
    trials: int  # how many settings were tried to choose the recipe
    release: str | None  # the release it was trained on, or None for the project's gold
    train_items: int
    learned: Mapping[int, str]
    answers: Mapping[int, str]  # on test items


def of(project: Project) -> QuerySet[Baseline]:
    return Baseline.objects.filter(question__project=project).order_by("pk")


def keys(question: QuestionSpec) -> set[str]:
    return set(Baseline.objects.filter(question=question.id).values_list("key", flat=True))


# The caller of each of the next three holds the project's lock.
def enter(question: QuestionSpec, key: str, entry: BaselineModel) -> None:
    facts = dict(vars(entry))
    apart = {name: list(facts.pop(name).items()) for name in ("learned", "answers")}
    name = facts.pop("name")
    Baseline.objects.create(question_id=question.id, key=key, name=name, facts=facts, **apart)


def withdraw(question: QuestionSpec, key: str) -> None:
    Baseline.objects.filter(question=question.id, key=key).delete()


def answer_again(question: QuestionSpec, key: str, answers: Mapping[int, str]) -> None:
    Baseline.objects.filter(question=question.id, key=key).update(answers=list(answers.items()))


@dataclass
class BaselineScorer:
    """Scores one baseline against a release's items as they are written."""

    baseline: Baseline
    question: QuestionSpec
    learned: dict[int, str]
    answers: dict[int, str]
    pairs: dict[int, tuple[str, str]] = field(default_factory=dict)  # gold and predicted, by item
    same: int = 0  # train items whose label here is the one it was trained on

    def add(self, key: int, split: str, gold: Stored) -> None:
        names = self.question.names
        right = names[class_of(gold, self.question)]
        if split == Split.TRAIN and key in self.learned:
            self.same += names.get(self.learned[key]) == right
        elif split == Split.TEST and key in self.answers and key not in self.learned:
            self.pairs[key] = right, names.get(self.answers[key], "")

    def facts(self, mask: Callable[[str], str]) -> Row:
        tied = groups.of_keys([*self.pairs])
        found = model_scores.by_class(self.pairs.values(), self.question, tied)
        stated = self.baseline.facts
        vectors = stated["embeddings"]
        return {
            "name": mask(self.baseline.name),
            "question": self.question.name,
            "family": stated["family"],
            "recipe": dict(sorted(stated["recipe"].items())),
            "embeddings": vectors and {"name": mask(vectors["name"]), "sha256": vectors["sha256"]},
            "trials": stated["trials"],
            "trained_on": {
                "release": stated["release"],
                "items": stated["train_items"],
                "in_this_release": self.same,
            },
            "accuracy": found.accuracy.as_json(),
            "macro_f1": found.macro.f1.as_json(),
            "mean_error": self._mean_error(),
            "test_uses": uses_of_test.total(self.question.id),
        }

    def _mean_error(self) -> Row | None:
        if not kind_of(self.question).is_numeric:
            return None
        pairs = {key: (float(a), float(b)) for key, (a, b) in self.pairs.items() if b}
        return mean_error(pairs.values(), groups.of_keys([*pairs])).as_json()


def scorers(project: Project, questions: list[QuestionSpec]) -> list[BaselineScorer]:
    by_id = {question.id: with_classes(question) for question in questions}
    return [
        BaselineScorer(each, by_id[each.question_id], dict(each.learned), dict(each.answers))
        for each in of(project)
        if each.question_id in by_id
    ]
