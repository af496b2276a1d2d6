"""Finds the items that are most like one item, by the features that the models read."""

from dataclasses import dataclass
from random import Random

import numpy as np
from django.db.models import Max

from annotation.errors import Conflict
from annotation.models import Item, Job, Project
from annotation.workflow.cache import fingerprints
from classifier.learning.encoders.similarity import similarities
from classifier.models import Shard
from classifier.workflow.data.feature_store import FeatureStore, unpacked
from classifier.workflow.trained import schedule

MAX_STORED = 50_000  # items whose features one search reads
MAX_FRESH = 10_000  # items whose n-grams it counts itself, when few are stored
MOST = 50


@dataclass(frozen=True)
class Neighbours:
    items: list[tuple[str, float]]  # ids and cosines, the closest first
    compared: int
    complete: bool  # whether it was compared with all other items


def require_text(item: Item) -> None:
    if not item.text:
        raise Conflict("This item has no text to compare.")


def basis(project: Project) -> str:
    """Changes with the items, their texts and their features, and not with labeling.

    Features that are still being made count once they all are, or no search would ever be current.
    """
    encoding = schedule.embedding_jobs(project).filter(state__in=Job.ACTIVE).exists()
    shard = None if encoding else Shard.objects.filter(project=project).aggregate(Max("pk"))
    return f"{fingerprints.of_items(project)} {shard}"


def find(project: Project, item: Item) -> Neighbours:
    require_text(item)
    encoders = (
        Shard.objects.filter(project=project).order_by("-pk").values_list("encoder", flat=True)
    )
    store = FeatureStore(project, encoders.first())
    others = Item.objects.of(project).with_text().exclude(pk=item.pk)
    keys = list(others.order_by("pk").values_list("pk", flat=True)[: MAX_STORED + 1])
    stored = (
        {key for shard in store.shards for key in unpacked(shard.keys).tolist()}
        if len(keys) <= MAX_STORED
        else set()
    )
    complete = len(keys) <= MAX_STORED and sum(key not in stored for key in keys) <= MAX_FRESH
    if not complete:
        keys = _some(store, keys, item.pk)
    features = store.features([item.pk, *keys], passages=False)
    scores = similarities(features, 0)[1:]
    best = {
        keys[n]: float(scores[n])
        for n in np.argsort(-scores, kind="stable")[: 2 * MOST]
        if scores[n] > 0
    }
    ids = dict(others.filter(pk__in=list(best)).values_list("pk", "uid"))
    found = [(ids[key], score) for key, score in best.items() if key in ids]
    return Neighbours(found[: MOST - 1], len(keys), complete)


def _some(store: FeatureStore, first: list[int], own: int) -> list[int]:
    """Whole shards, each of which holds random items of one split, or else the first items."""
    keys: set[int] = set()
    for shard in Random(0).sample(store.shards, len(store.shards)):
        if len(keys) + shard.items <= MAX_STORED:
            keys.update(unpacked(shard.keys).tolist())
    return sorted((keys if len(keys) >= MAX_FRESH else keys | set(first[:MAX_FRESH])) - {own})
