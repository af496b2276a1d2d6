"""Krippendorff's alpha, from per-item counts."""

from annotation.stats.cells import sum_by
from annotation.stats.distances import distance_for
from annotation.stats.estimate import Estimate
from annotation.stats.intervals import Curve, Terms, count_units, with_interval
from annotation.stats.judgments import Judgments
from annotation.stats.tally import NO_SHARED_ITEMS, NO_VARIATION, Tally


def krippendorff_alpha(judgments: Judgments, level: str = "nominal") -> Estimate:
    """alpha = 1 - Do/De (Krippendorff 2011), over the items with two answers or more.

    Do is the mean distance between two answers on one item, an item counting once per answer. De
    is the mean distance between any two of the answers, or any two of one stratum.
    """
    distance = distance_for(judgments, level)
    paired = judgments.paired()
    if not len(paired):
        return Estimate.undefined(NO_SHARED_ITEMS)
    tally = Tally.of(paired)
    return alpha_of(tally, Terms.of(tally, distance))


def alpha_of(tally: Tally, terms: Terms) -> Estimate:
    if not terms.chance.any():
        return Estimate.undefined(NO_VARIATION, count_units(tally.times, tally.cluster))
    answers = sum_by(tally.stratum, tally.times * tally.size)[tally.stratum]
    # Alpha draws its two chance answers without replacement.
    value = 1 - terms.total(terms.observed) / terms.total(terms.chance * answers / (answers - 1))
    curve = Curve.against_chance(terms)
    return with_interval(value, curve, terms.influence(), tally.times, tally.cluster)
