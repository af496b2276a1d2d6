"""95% intervals for a share of independent trials."""

from math import sqrt

from scipy.special import betaincinv

from annotation.stats.estimate import Estimate

Z = 1.959963984540054
NOTHING_COUNTED = "there is nothing to count yet"


def wilson(successes: int, n: int) -> Estimate:
    """Wilson (1927): every p with |successes/n - p| <= z * sqrt(p(1 - p)/n)."""
    successes, n = _checked(successes, n)
    if n == 0:
        return Estimate.undefined(NOTHING_COUNTED)
    centre = (successes + Z**2 / 2) / (n + Z**2)
    half = Z * sqrt(successes * (n - successes) / n + Z**2 / 4) / (n + Z**2)
    low = centre - half if successes else 0.0
    high = centre + half if successes < n else 1.0
    return Estimate(successes / n, low, high, n)


def exact(successes: int, n: int) -> Estimate:
    """Clopper and Pearson (1934): every p that leaves 2.5% in both binomial tails."""
    successes, n = _checked(successes, n)
    if n == 0:
        return Estimate.undefined(NOTHING_COUNTED)
    failures = n - successes
    low = float(betaincinv(successes, failures + 1, 0.025)) if successes else 0.0
    high = float(betaincinv(successes + 1, failures, 0.975)) if failures else 1.0
    return Estimate(successes / n, low, high, n)


def _checked(successes: int, n: int) -> tuple[int, int]:
    if not 0 <= successes <= n:
        raise ValueError(f"There cannot be {successes} successes in {n} trials.")
    return int(successes), int(n)
