"""The geometry of SVG plots. The templates under components/ draw them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from annotation.stats.estimate import Estimate

WIDTH, LEFT, RIGHT, TOP, ROW = 680, 150, 40, 44, 38
LONGEST_NAME = 20


@dataclass(frozen=True)
class Bar:
    name: str
    estimate: Estimate
    y: int
    x: int | None
    low: int | None
    high: int | None


@dataclass(frozen=True)
class Intervals:
    bars: list[Bar]
    ticks: list[tuple[int, str]]
    target: float | None
    target_x: int | None
    bottom: int
    width: int = WIDTH
    left: int = LEFT

    @property
    def height(self) -> int:
        return self.bottom + 26


def intervals(rows: Sequence[tuple[str, Estimate]], target: float | None = None) -> Intervals:
    """Estimates as dots on their 95% intervals, on an axis that ends at 1."""
    ends = [end for _, each in rows for end in (each.value, each.low) if end is not None]
    first = max(math.floor(min([0, *ends]) * 5), -5)  # in fifths

    def x(value: float | None) -> int | None:
        if value is None:
            return None
        share = (max(value * 5, first) - first) / (5 - first)
        return round(LEFT + share * (WIDTH - LEFT - RIGHT))

    bars = [
        Bar(_short(name), each, TOP + n * ROW, x(each.value), x(each.low), x(each.high))
        for n, (name, each) in enumerate(rows)
    ]
    ticks = [(x(fifth / 5) or 0, f"{fifth / 5:g}") for fifth in range(first, 6)]
    return Intervals(bars, ticks, target, x(target), TOP + len(rows) * ROW - ROW // 2)


def _short(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…"
