"""The alternative annotator test of any model, on the answers that the headline agreement uses."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from django.db.models import Q

from annotation.kinds import QuestionSpec, Stored, Vote, kind_of, scorer_of
from annotation.models import Annotation, Item, Model, Project, Round, Split
from annotation.stats.estimate import Estimate
from annotation.stats.estimation.alt_test import EPSILON, AltTest, Row, alt_test
from annotation.stats.prose import alt_test_wording
from annotation.stats.wording import count
from annotation.workflow.agreement import reports
from annotation.workflow.predictions import model_scores, store


@dataclass(frozen=True)
class Replacement:
    model: Model
    question: QuestionSpec
    test: AltTest
    left_out: list[str]

    @property
    def measure(self) -> str:
        return scorer_of(self.question).closeness_title

    @property
    def verdict(self) -> str:
        return alt_test_wording.verdict(self.test, self.model.called)

    @property
    def caveats(self) -> list[str]:
        tuned = [model_scores.TUNED] if self.model.kind == Model.Kind.WORDS else []
        return [*alt_test_wording.caveats(self.test), *self.left_out, *tuned]

    @property
    def methods(self) -> str:
        return alt_test_wording.methods_paragraph(self.test, self.model.called, self.measure)


def run(
    project: Project,
    model: Model,
    question: QuestionSpec,
    epsilon: float = EPSILON,
    round: Round | None = None,
) -> Replacement:
    """In one round, or in all rounds that count."""
    kind = kind_of(question)
    scope = Q(round=round) if round else Q(round__project=project)
    answered = Annotation.objects.filter(scope).values("item")
    items = Item.objects.filter(pk__in=answered)
    uids = dict(items.values_list("pk", "uid").iterator())
    # Trying models here is tuning, so test items stay out. So do those that it was shown answered.
    taught = Q(quoted=True) | Q(pk__in=model.examples or ())
    if model.train_items is not None:
        taught |= Q(split=Split.TRAIN)
    barred = {
        "in the test split": set(items.filter(split=Split.TEST).values_list("uid", flat=True)),
        "that the model may have learned from": set(
            items.filter(taught).values_list("uid", flat=True)
        ),
    }
    votes = reports.choose(project, question, round).votes
    voted = {item for item, n in Counter(vote.item for vote in votes).items() if n > 1}
    left_out = [
        f"Left out: {count(len(voted & some), 'item')} {why}."
        for why, some in barred.items()
        if voted & some
    ]
    out = set().union(*barred.values())
    usable = {(vote.item, vote.annotator): vote for vote in votes if vote.item not in out}

    predictions: dict[str, Stored] = {
        uids[key]: None for key in store.abstained(model, question, pk__in=answered) if key in uids
    }
    for key, value, _ in store.read(model, question, item__in=answered):
        predictions[uids[key]] = None  # unless its labels still exist
        with suppress(KeyError):
            predictions[uids[key]] = kind.current(value, question)

    def alpha(rows: list[Row]) -> Estimate:
        def vote(item: str, annotator: str, value: Stored) -> Vote:
            return usable[item, annotator]._replace(value=kind.nearest(value, question))

        return reports.alpha([vote(*row) for row in rows], question)

    rows = [(*place, kind.current(vote.value, question)) for place, vote in usable.items()]
    test = alt_test(rows, predictions, scorer_of(question).closeness, epsilon, alpha)
    return Replacement(model, question, test, left_out)
