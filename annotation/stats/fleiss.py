"""Fleiss' kappa, for items with any number of answers."""

import numpy as np

from annotation.stats.cells import share, sum_by
from annotation.stats.distances import Nominal
from annotation.stats.estimate import Estimate
from annotation.stats.intervals import Curve, Terms, count_units, with_interval
from annotation.stats.judgments import Floats, Judgments
from annotation.stats.tally import NO_SHARED_ITEMS, NO_VARIATION, Tally


def fleiss_kappa(judgments: Judgments) -> Estimate:
    """kappa = (pa - pe) / (1 - pe), with pe = Σ π² (Fleiss 1971).

    For unequal numbers of answers this follows Gwet's irrCAC: pa is percent agreement, and π is
    a label's share of an item's answers, averaged over all items, singly labeled ones included.
    """
    paired = judgments.paired()
    if not len(paired):
        return Estimate.undefined(NO_SHARED_ITEMS)
    shared = Tally.of(paired)
    terms = Terms.of(shared, Nominal())
    n = count_units(shared.times, shared.cluster)
    if not terms.chance.any():
        return Estimate.undefined(NO_VARIATION, n)
    tally = shared if len(paired) == len(judgments) else Tally.of(judgments)
    pool, cell = tally.pool(np.ones(len(tally.times)))
    chance = pool.total(1 - pool.count)[tally.stratum]
    shift = 2 * (tally.mean(1 - pool.count[cell]) - chance)
    ratio, influence = ratio_by_item(tally, tally.disagreement(Nominal()), chance, shift)
    curve = Curve.against_chance(terms)
    return with_interval(1 - ratio, curve, influence, tally.times, tally.cluster, n=n)


def ratio_by_item(
    tally: Tally, observed: Floats, chance: Floats, shift: Floats
) -> tuple[float, Floats]:
    """Observed over chance disagreement where every shared item counts once, and its influence.

    `shift` is how far an item's answers move its stratum's chance term, times the stratum's size.
    """
    shared = (tally.size >= 2).astype(np.float64)
    scale = float(shared @ chance)
    ratio = float(shared @ observed) / scale
    shared_part = share(sum_by(tally.stratum, shared), sum_by(tally.stratum))[tally.stratum]
    return ratio, (shared * (observed - ratio * chance) - ratio * shared_part * shift) / scale
