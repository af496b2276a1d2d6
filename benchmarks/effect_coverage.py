"""How often the 95% intervals for the effect of suggestions hold the truth, in simulated trials.

    python benchmarks/effect_coverage.py [TRIALS]

People differ in pace and items in difficulty, one answer in twenty has a pause of minutes, and a
fifth of the items hide their suggestion.
"""

import sys

import numpy as np

from annotation.stats.effects import Outcome, match_rates, times

RATIO, FOLLOWING = 0.8, 0.3  # with a suggestion: the time, and how often dissent gives way
MATCH = (3.0, 1.0)  # the beta distribution of an item's chance of a match without one
# Items, answers on each, and people.
DESIGNS = [(80, 1, 1), (80, 3, 4), (300, 1, 5), (300, 3, 5), (300, 3, 60), (1500, 2, 8)]


def trial(rng, items, overlap, people):
    pace = rng.normal(1.5, 0.5, people)
    timed, matched = [], []
    for item in range(items):
        shown, length, chance = rng.random() >= 0.2, rng.normal(0, 0.4), rng.beta(*MATCH)
        for person in rng.choice(people, overlap, replace=False):
            seconds = np.exp(pace[person] + length + rng.normal(0, 0.4))
            seconds += rng.exponential(300) * (rng.random() < 0.05)
            timed.append(Outcome(item, person, shown, seconds * (RATIO if shown else 1)))
            match = rng.random() < chance or (shown and rng.random() < FOLLOWING)
            matched.append(Outcome(item, None, shown, match))
    return times(timed).effect, match_rates(matched).effect


def coverage(estimates, truth):
    held = [each.low <= truth <= each.high for each in estimates if each.value is not None]
    return f"{np.mean(held):.1%}"


def main(trials):
    rng, pull = np.random.default_rng(0), FOLLOWING * MATCH[1] / sum(MATCH)
    print("items  overlap  people   time   pull")
    for items, overlap, people in DESIGNS:
        ratios, pulls = zip(
            *(trial(rng, items, overlap, people) for _ in range(trials)), strict=True
        )
        print(
            f"{items:5} {overlap:8} {people:7}  {coverage(ratios, RATIO)}  {coverage(pulls, pull)}"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
