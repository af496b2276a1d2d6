"""How often the 95% intervals hold the truth, and how wide they are.

    python benchmarks/interval_coverage.py [--samples 1000] [--only TEXT]

Each scenario is a population whose true coefficients are measured on 400,000 items. "Width" is
the mean width of the intervals over the range that holds the middle 95% of the estimates, so 1
is what an oracle would need. A sample with no interval is counted apart, since the report says
why it has none. Exits with 1 if a scenario marked * covers less than 92%.
"""

import argparse
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from math import sqrt

import numpy as np
from numpy.random import Generator

from annotation.stats.estimate import Estimate
from annotation.stats.judgments import Ints, Judgments
from annotation.stats.report import all_coefficients

Population = Callable[[Generator, int], Judgments]
REQUIRED = 0.92
HEADINGS = {
    "krippendorff_alpha": "alpha",
    "cohen_kappa": "Cohen",
    "cohen_kappa_linear": "linear",
    "cohen_kappa_quadratic": "quadratic",
    "fleiss_kappa": "Fleiss",
    "gwet_ac": "Gwet",
    "percent_agreement": "percent",
}


@dataclass(frozen=True)
class Scenario:
    name: str
    draw: Population
    level: str = "nominal"
    required: bool = False


def from_table(answers: Ints, labels: int, present: np.ndarray | None = None) -> Judgments:
    item, annotator = np.nonzero(np.ones(answers.shape, dtype=bool) if present is None else present)
    items, annotators = answers.shape
    category = answers[item, annotator]
    return Judgments(item, annotator, category, range(items), range(annotators), range(labels))


def guessers(shares: list[float], alpha: float, raters: int, gaps: float = 0.0) -> Population:
    """An annotator knows the true label with probability √alpha, and otherwise guesses."""

    def draw(rng: Generator, n: int) -> Judgments:
        truth = rng.choice(len(shares), (n, 1), p=shares)
        guess = rng.choice(len(shares), (n, raters), p=shares)
        answers = np.where(rng.random((n, raters)) < sqrt(alpha), truth, guess)
        return from_table(answers, len(shares), rng.random((n, raters)) >= gaps)

    return draw


def thresholds(cuts: list[float], noise: float, leanings: list[float]) -> Population:
    """Items lie on a hidden scale, so those near a boundary are hard for everybody."""

    def draw(rng: Generator, n: int) -> Judgments:
        seen = rng.normal(size=(n, 1)) + rng.normal(leanings, noise, (n, len(leanings)))
        return from_table(np.searchsorted(cuts, seen), len(cuts) + 1)

    return draw


def label_sets(rng: Generator, n: int) -> Judgments:
    ticked = (rng.random((n, 1, 4)) < 0.3) ^ (rng.random((n, 3, 4)) < 0.04)
    sets = [frozenset(bit for bit in range(4) if code >> bit & 1) for code in range(16)]
    return replace(from_table(ticked @ (1 << np.arange(4)), 16), categories=sets)


def tokens(rng: Generator, n: int) -> Judgments:
    """Texts of 3 to 12 tokens, one in five of them hard throughout."""
    text = np.repeat(np.arange(n), rng.integers(3, 13, n))
    error = np.where(rng.random(n) < 0.2, 0.4, 0.02)[text, None]
    truth, *guesses = rng.choice(3, (3, len(text)), p=[0.7, 0.2, 0.1])
    wrong = rng.random((len(text), 2)) < error
    return replace(
        from_table(np.where(wrong, np.transpose(guesses), truth[:, None]), 3), cluster=text
    )


def senses(rng: Generator, n: int) -> Judgments:
    """Three lemmas with two senses each."""
    judgments, lemma = guessers([0.7, 0.3], 0.7, 2)(rng, n), rng.integers(3, size=n)
    category = judgments.category + 2 * lemma[judgments.item]
    return replace(judgments, category=category, categories=range(6), stratum=lemma)


def rotating_pairs(rng: Generator, n: int) -> Judgments:
    """Two of six people answer each item, so that a pair shares a fifteenth of the items."""
    chosen = rng.random((n, 6)).argsort(axis=1) < 2
    return guessers([0.95, 0.05], 0.7, 6)(rng, n).where(chosen.ravel())


def scenarios() -> Iterator[Scenario]:
    for raters in (2, 3, 5):
        for name, shares, alpha in [
            ("balanced, alpha 0.7", [1 / 3] * 3, 0.7),
            ("5% label, alpha 0.7", [0.95, 0.05], 0.7),
            ("balanced, alpha 0.9", [0.5, 0.5], 0.9),
        ]:
            yield Scenario(
                f"{name}, {raters} raters", guessers(shares, alpha, raters), required=True
            )
    yield Scenario("5% label, alpha 0.9, 2 raters", guessers([0.95, 0.05], 0.9, 2))
    yield Scenario("5% label, alpha 0.4, 3 raters", guessers([0.95, 0.05], 0.4, 3))
    yield Scenario("5% of 3 labels, 25% gaps", guessers([0.5, 0.45, 0.05], 0.8, 4, gaps=0.25))
    yield Scenario("alpha 0.2, 3 raters", guessers([0.25] * 4, 0.2, 3))
    yield Scenario("5% label, hard items, 5 raters", thresholds([1.7], 0.3, [0] * 5))
    yield Scenario("one rater leans", thresholds([0.0], 0.3, [-0.4, 0.4]))
    likert = [-1.2, -0.4, 0.4, 1.2]
    yield Scenario("ordinal, 5 points", thresholds(likert, 0.3, [0, 0, 0]), "ordinal")
    yield Scenario("interval, 5 points", thresholds(likert, 0.4, [0, 0.2]), "interval")
    yield Scenario("interval, rare slips", guessers([0.2] * 5, 0.85, 2), "interval")
    yield Scenario("ratio, 5 points", thresholds(likert, 0.3, [0, 0, 0]), "ratio")
    yield Scenario("MASI, 4 labels", label_sets, "masi")
    yield Scenario("tokens in texts", tokens)
    yield Scenario("senses of 3 lemmas", senses)
    yield Scenario("5% label, rotating pairs", rotating_pairs)


def score(estimates: list[Estimate], truth: float) -> tuple[float, float, float]:
    """Coverage, relative width and the share of samples with no interval."""
    given = [(e.value, e.low, e.high) for e in estimates if e.low is not None]
    value, low, high = np.array(given, dtype=float).T
    if (high <= low).any():
        sys.exit("An interval has zero width.")
    needed = float(np.ptp(np.quantile(value, [0.025, 0.975])))
    coverage = float(np.mean((low <= truth) & (truth <= high)))
    return coverage, float(np.mean(high - low)) / needed, 1 - len(given) / len(estimates)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--samples", type=int, default=1000)
    parser.add_argument("--only", default="", help="run the scenarios whose name holds this")
    options = parser.parse_args()
    started, lowest = time.perf_counter(), 1.0
    print("Each cell is coverage in % (width).\n")
    print(f"| scenario | items | {' | '.join(HEADINGS.values())} | no interval |")
    print("|---" * (len(HEADINGS) + 3) + "|")
    for seed, scenario in enumerate(scenarios()):
        if options.only not in scenario.name:
            continue
        rng = np.random.default_rng(seed)
        truth = all_coefficients(scenario.draw(rng, 400_000), scenario.level)
        for n in (50, 500):
            samples = [
                all_coefficients(scenario.draw(rng, n), scenario.level)
                for _ in range(options.samples)
            ]
            scores = {
                key: score([sample[key] for sample in samples], true.value)
                for key, true in truth.items()
                if true.value is not None and any(sample[key].low is not None for sample in samples)
            }
            cells = [
                f"{100 * scores[key][0]:.1f} ({scores[key][1]:.2f})" if key in scores else ""
                for key in HEADINGS
            ]
            missing = max(found[2] for found in scores.values())
            name = scenario.name + " *" * scenario.required
            print(f"| {name} | {n} | {' | '.join(cells)} | {missing:.1%} |", flush=True)
            if scenario.required:
                lowest = min(lowest, *(found[0] for found in scores.values()))
    print(f"\n{time.perf_counter() - started:.0f} s wall, {time.process_time():.0f} s CPU")
    sys.exit(lowest < REQUIRED)


if __name__ == "__main__":
    main()
