"""The job that trains a project's models, and hands back suggestions and priorities."""

import hashlib
import json
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from heapq import nlargest

from annotation import jobs
from annotation.kinds import QuestionSpec
from annotation.models import Item, Split
from annotation.workflow.annotate import assistance
from annotation.workflow.transactions import locked
from classifier.learning import selection
from classifier.learning.linear import Linear
from classifier.learning.recipe import RECIPES
from classifier.learning.study import Examples, study
from classifier.models import Run
from classifier.workflow import control, material, schedule

# These bound a job's time, and its hold on the project's lock, whatever the project's size.
POOL = 5000  # fresh items that are scored: a random sample, as the queue's order is random
HEAD = 200  # the most uncertain of them, which move to the front
NEXT = 400  # started items, and fresh ones next in random order, that also get a suggestion


def run(attempt: jobs.Run) -> jobs.Result:
    with locked(attempt.job.actor.project) as project:
        schedule.mark_seen(project)
        on = set(schedule.suggesters(project).values_list("question", flat=True))
    questions = [question for question in material.learnable(project) if question.id in on]
    fresh, started = assistance.fresh_items(project, POOL), assistance.started_items(project, NEXT)
    doubts: dict[int, float] = {}
    numbers = {}
    for done, question in enumerate(questions, start=1):
        progress = done / (len(questions) + 1)
        trained = _train(attempt, question, progress)
        guesses: list[assistance.Guess] = []
        source = ""
        if trained:
            model, row = trained
            guesses, doubt = _guess(model, fresh, started)
            doubts |= {key: max(value, doubts.get(key, 0)) for key, value in doubt.items()}
            numbers[question.name], source = row.number, f"run {row.number}"
        with locked(project):
            attempt.report(progress)
            assistance.suggest(project, question, guesses, source)
    with locked(project):
        attempt.report(1)
        assistance.prioritise(project, _head(doubts))
    return {"runs": numbers}


def _train(attempt: jobs.Run, question: QuestionSpec, progress: float) -> tuple[Linear, Run] | None:
    """The model and its record, or None if there is too little gold."""
    began, recipe = time.monotonic(), RECIPES[question.kind]
    *train_gold, train_left_out = material.labelled(question, Split.TRAIN)
    *test_gold, test_left_out = material.labelled(question, Split.TEST)
    train, test = Examples(*train_gold), Examples(*test_gold)
    if material.shortage(counts := Counter(train.labels)):
        return None
    digest = hashlib.sha256(
        json.dumps([train_gold, test_gold, asdict(recipe)]).encode()
    ).hexdigest()
    last = control.runs(question).first()
    if last and last.digest == digest:
        # The same gold and settings give the same model, which is on record already.
        return Linear(train.texts, train.labels, recipe), last
    found = study(train, test, recipe, attempt.job.seed)
    with locked(attempt.job.actor.project):
        attempt.report(progress)
        return found.model, Run.objects.create(
            question_id=question.id,
            number=last.number + 1 if last else 1,
            recipe=asdict(recipe),
            seed=attempt.job.seed,
            digest=digest,
            train_items=len(train.texts),
            test_items=len(test.texts),
            left_out=train_left_out + test_left_out,
            label_counts={question.label(key).name: count for key, count in counts.items()},
            scores={name: each.as_json() for name, each in vars(found.scores).items()},
            curve=[{"labels": size, "accuracy": each.as_json()} for size, each in found.curve],
            seconds=time.monotonic() - began,
        )


def _guess(
    model: Linear, fresh: Sequence[Item], started: Sequence[Item]
) -> tuple[list[assistance.Guess], dict[int, float]]:
    """Suggestions for the items that will be served soon, and the most uncertain fresh items."""
    items = [*fresh, *started]
    probabilities = model.probabilities([item.text for item in items])
    margins = selection.margin(probabilities[: len(fresh)]).tolist()
    head = _head({item.pk: value for item, value in zip(fresh, margins, strict=True)})
    soon = {*head, *(item.pk for item in [*fresh[:NEXT], *started])}
    guesses = {
        item.pk: assistance.Guess(item.pk, model.labels[row.argmax()], float(row.max()))
        for item, row in zip(items, probabilities, strict=True)
        if item.pk in soon
    }
    return list(guesses.values()), head


def _head(doubts: dict[int, float]) -> dict[int, float]:
    return dict(nlargest(HEAD, doubts.items(), key=lambda pair: pair[1]))
