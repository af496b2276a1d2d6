"""The job that trains a project's models, and hands back suggestions and priorities."""

import hashlib
import json
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from annotation import jobs
from annotation.kinds import QuestionSpec
from annotation.models import Adviser, Project, Split
from annotation.workflow.annotate import assistance
from annotation.workflow.core import specs
from annotation.workflow.core.transactions import batched, locked
from classifier.learning.encoders.encoder import EncoderUnavailable
from classifier.learning.encoders.feature_space import Space, fit_space
from classifier.learning.encoders.features import VERSION, Features, concatenate
from classifier.learning.encoders.pretrained import other_weights
from classifier.learning.learners.base import Predictor
from classifier.learning.selection.strategies import MAX_GOLD
from classifier.models import Encoding, Run, Suggester
from classifier.workflow.auto import active_learning
from classifier.workflow.auto.pool import TrainPool, draw
from classifier.workflow.data import datasets, encoders, settled_gold
from classifier.workflow.data.feature_store import FeatureStore
from classifier.workflow.evaluation import assessment, external_sets, staleness
from classifier.workflow.trained import fitting, inference, predictors, runs, schedule

BATCH = 250  # suggestions under one lock


@dataclass(frozen=True, eq=False)
class JobContext:
    """What all of a job's questions share."""

    attempt: jobs.JobRun
    project: Project
    store: FeatureStore
    pool: TrainPool
    space: Space


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A question and its gold, read while no job was changing either."""

    question: QuestionSpec
    gold: runs.GoldBySplit
    gold_changes: int


@dataclass(frozen=True, eq=False)
class ServingModel:
    """A question with the model that is to serve it."""

    settings: Suggester
    question: QuestionSpec
    run: Run
    model: Predictor
    gold: list[int]  # keys in the train split
    fitted: fitting.FittedModel | None = None  # if the run is new


def run(attempt: jobs.JobRun) -> jobs.Result:
    with locked(attempt.job.actor.project) as project:
        schedule.mark_seen(project)
        on = list(schedule.suggesters(project).select_related("pinned", "lead__project"))
    rng = np.random.default_rng(attempt.job.seed)
    store = FeatureStore(project, encoders.chosen(project))
    if not on or _encoder_was_replaced(store):
        return {"runs": {}}
    pool = draw(store, assistance.upcoming(project), schedule.wants_passages(project), rng)
    shared = JobContext(attempt, project, store, pool, fit_space(pool.features, rng))
    ready, unused = [], []
    for settings in on:
        now = _read_gold(attempt, settings)
        if not settings.pinned:
            ready.append(_automatic(shared, settings, now))
        else:
            ready.append(_pinned(shared, settings, settings.pinned, now))
            # The automatic model's tabs stay open, so its figures must not stay withdrawn.
            if (last := runs.latest(now.question)) and _is_stale(last, now, shared):
                unused.append(_automatic(shared, settings, now))
        attempt.report(0.6 * len(ready) / len(on))
    _hand_back(shared, ready, rng)
    for each in (*ready, *unused):
        if each.fitted:
            assessment.assess(attempt, each.run, each.fitted)
            Run.objects.filter(pk=each.run.pk).update(assessed=True)
        elif hasattr(each.run, "experiment"):
            assessment.measure_precision(attempt, each.run, each.model, store)
        external_sets.score_stale(attempt.job.actor, each.question)
    return {"runs": {each.question.name: each.run.number for each in ready}}


def _encoder_was_replaced(store: FeatureStore) -> bool:
    """Whether the encoder's weights have changed. If so, this has the items embedded again."""
    if not (store.encoder and schedule.stored_items(store.project, store.encoder)):
        return False
    try:
        revision = encoders.opened(store.encoder).revision
    except EncoderUnavailable:
        return False
    encoding = Encoding.objects.filter(project=store.project, encoder=store.encoder)
    encoding.filter(revision="").update(revision=revision)
    if replaced := other_weights(encoders.revision(store.project), revision):
        encoding.update(seen="")
    return replaced


def _read_gold(attempt: jobs.JobRun, settings: Suggester) -> Snapshot:
    with settled_gold.reading(attempt) as project:
        question = specs.find(specs.questions(project), settings.question_id)
        gold = {split: datasets.gold(question, split) for split in Split.values}
        return Snapshot(question, gold, project.gold_changes)


def _is_stale(run: Run, now: Snapshot, shared: JobContext) -> bool:
    present = staleness.Present(shared.project, now.question)
    return run.inputs is None or bool(present.why_stale(present.of_run(run), *Split.values))


def _pinned(shared: JobContext, settings: Suggester, run: Run, now: Snapshot) -> ServingModel:
    model = runs.predictor(run)
    if model.encoder not in (None, shared.store.encoder):
        model = model.with_encoder(None)
    return ServingModel(settings, now.question, run, model, now.gold[Split.TRAIN].keys)


def _automatic(shared: JobContext, settings: Suggester, now: Snapshot) -> ServingModel:
    began, question, gold = time.monotonic(), now.question, now.gold
    train, last = gold[Split.TRAIN], runs.latest(question)
    basis = _basis(shared, question, gold)
    # A run that was cut short is made again, since assessing needs what was fitted in memory.
    reusable = last and last.basis == basis and last.assessed and runs.is_stored(last)
    if last and reusable and not _is_stale(last, now, shared):
        return ServingModel(settings, question, last, runs.predictor(last), train.keys)
    rng = np.random.default_rng(shared.attempt.job.seed)
    fitted = fitting.fit(question, shared.store, shared.space, train, gold[Split.VALIDATION], rng)
    run = runs.record(
        shared.attempt,
        fitted.model,
        gold,
        left_out=fitted.training.left_out,
        basis=basis,
        inputs=staleness.record(question, gold, shared.store, now.gold_changes).as_json(),
        seconds=time.monotonic() - began,
        settings={
            "family": "auto",
            "suggest": settings.suggest,
            "order": settings.order,
            "strategy": active_learning.strategy(settings, question),
            "tokenizer": shared.project.tokenizer,
            "pool_items": len(shared.pool.keys),
            "embedded_gold": int(fitted.batch.features.embedded.sum()),
        },
    )
    return ServingModel(settings, question, run, fitted.model, train.keys, fitted)


def _basis(shared: JobContext, question: QuestionSpec, gold: runs.GoldBySplit) -> str:
    """A digest of what a run learns from. While it is unchanged, retraining would gain nothing."""
    store = shared.store
    train = [shard for shard in store.shards if shard.split == Split.TRAIN]
    embedded = sum(shard.items for shard in train if shard.encoder == shared.space.encoder)
    parts = [
        VERSION,
        runs.digest(gold),
        asdict(question),
        shared.space.encoder,
        [int(store.embedded(each.keys).sum()) for each in gold.values()],
        [schedule.magnitude(embedded), schedule.magnitude(len(shared.pool.keys))],
    ]
    if shared.pool.features.passages:  # shards without them are being made again
        parts.append(sum(not shard.passages for shard in store.shards))
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def _hand_back(shared: JobContext, ready: Sequence[ServingModel], rng: np.random.Generator) -> None:
    """Store suggestions before reordering the queue, so that picked items already have theirs."""
    project, heads = shared.project, _heads(shared, ready, rng)
    head = active_learning.shared(list(heads.values()))
    # The queue has moved on during training. The old head is served until the new one is in.
    soon = list(dict.fromkeys([*head, *assistance.upcoming(project)]))
    for each in ready:
        if each.settings.suggest:
            _suggest(shared, each, soon)
    with locked(project):
        shared.attempt.report(0.8)
        still = {
            row.question_id for row in schedule.suggesters(project) if active_learning.picks(row)
        }
        if not heads.keys() <= still:  # a lead has changed the settings, and a new job waits
            head = []
        assistance.prioritise(project, {key: len(head) - place for place, key in enumerate(head)})


def _heads(
    shared: JobContext, ready: Sequence[ServingModel], rng: np.random.Generator
) -> dict[str, list[int]]:
    """Each question's picks, by its id."""
    pickers = [each for each in ready if active_learning.picks(each.settings)]
    if not pickers:
        return {}
    pool, models, heads = shared.pool, {each.question.id: each.model for each in ready}, {}
    waiting = assistance.unstarted(shared.project, pool.keys.tolist())
    unstarted = np.isin(pool.keys, list(waiting))
    pickable = np.isin(pool.keys, [key for key, allowed in waiting.items() if allowed])
    for each in pickers:
        settled = np.isin(pool.keys, each.gold)
        free = pickable & ~settled
        if parent := models.get(each.question.parent or ""):
            leading = specs.leading_to(each.question, specs.questions(shared.project))
            free &= active_learning.likely_asked(parent, leading, pool)
        # Items that are under way will soon be gold, so more like them would teach little.
        known = [*each.gold, *pool.keys[~unstarted & ~settled].tolist()] if each.gold else []
        covered = _pooled(shared, each, rng.permutation(known)[:MAX_GOLD].tolist())
        heads[each.question.id] = active_learning.pick(
            each.settings, each.question, each.model, shared.space, pool, free, covered, rng
        )
    return heads


def _pooled(shared: JobContext, ready: ServingModel, keys: list[int]) -> Features:
    """A row for each item, in any order. Gold lies scattered over all shards, so what a new run
    holds of it is not read again."""
    passages = shared.pool.features.passages is not None
    if passages or not ready.fitted:
        return shared.store.pooled(keys, passages)
    held = ready.fitted.batch.features.openings()[np.isin(ready.gold, keys)]
    others = np.setdiff1d(keys, ready.gold).tolist()
    return concatenate([held, shared.store.pooled(others, passages=False)])


def _suggest(shared: JobContext, ready: ServingModel, keys: Sequence[int]) -> None:
    question, model = ready.question, runs.model_of(ready.run)
    if not (adviser := Adviser.objects.filter(question=question.id, model=None).first()):
        return
    said = inference.predictions(ready.model, shared.store, keys, explained=True)
    given = {key: each for key, each in zip(keys, said, strict=True) if each.value is not None}
    made = [assistance.ItemPrediction(k, each.value, each.confidence) for k, each in given.items()]
    passages = {key: each.passage for key, each in given.items() if each.passage}
    batches = batched(predictors.usable(made, question), BATCH)
    assistance.suggest(shared.attempt, adviser, model, batches, 0.7, passages)
    with locked(shared.project):
        shared.attempt.report(0.7)
        if Adviser.objects.filter(pk=adviser.pk).exists():
            assistance.keep_only(question, model)
