"""Numbers as they appear in sentences."""

from annotation.stats.estimate import Estimate


def decimal(value: float, digits: int = 2) -> str:
    return f"{round(value, digits) + 0.0:.{digits}f}"


def percent(value: float) -> str:
    """Whole percent, without rounding a near miss to 0% or 100%."""
    if 0 < value < 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= value < 1 else f"{value:.0%}"


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def with_range(estimate: Estimate, digits: int = 2) -> str:
    """Such as "0.74 (95% interval 0.41 to 0.91)"."""
    if estimate.value is None:
        return f"undefined ({estimate.reason})"
    value = decimal(estimate.value, digits)
    if estimate.low is None or estimate.high is None:
        return value
    low, high = decimal(estimate.low, digits), decimal(estimate.high, digits)
    return f"{value} (95% interval {low} to {high})"


def digits_to_tell_apart(estimate: Estimate, reference: float) -> int:
    """Enough decimals that no figure seems equal to a reference that it misses, or to another."""
    figures = {estimate.value, estimate.low, estimate.high, reference}
    distinct = [figure for figure in figures if figure is not None]
    for digits in (2, 3):
        if len({round(figure, digits) for figure in distinct}) == len(distinct):
            return digits
    return 4
