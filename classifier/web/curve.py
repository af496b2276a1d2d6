"""Lays out a learning curve. `templates/model/curve.html` draws it."""

from dataclasses import dataclass
from math import log

from annotation.stats.estimate import Estimate
from annotation.stats.wording import percent
from classifier.models import Run

LEFT, RIGHT, TOP, BOTTOM = 48, 690, 14, 234
INSET = 30  # keeps the outer points and their figures off the edges


@dataclass(frozen=True)
class Mark:
    text: str
    y: int


@dataclass(frozen=True)
class Point(Mark):
    x: int
    labels: int
    text_y: int


@dataclass(frozen=True)
class Curve:
    points: list[Point]
    grid: list[Mark]
    baseline: Mark
    line: str
    band: str


def lay_out(run: Run) -> Curve | None:
    """Sizes double from point to point, so the horizontal axis is logarithmic."""
    if len(run.curve) < 2:
        return None
    first, last = run.curve[0]["labels"], run.curve[-1]["labels"]
    baseline = run.scores["baseline"]["value"]
    points, upper, lower = [], [], []
    for point in run.curve:
        along = log(point["labels"] / first) / log(last / first)
        x = round(LEFT + INSET + along * (RIGHT - LEFT - 2 * INSET))
        accuracy = Estimate(**point["accuracy"])
        value = accuracy.value or 0
        y = _y(value)
        # A figure goes above its point, unless the top edge or the baseline is in the way.
        below = y - 22 < 0 or 6 < y - _y(baseline) < 24
        points.append(Point(percent(value), y, x, point["labels"], y + 20 if below else y - 11))
        upper.append(f"{x},{_y(accuracy.high or 0)}")
        lower.append(f"{x},{_y(accuracy.low or 0)}")
    return Curve(
        points=points,
        grid=[Mark(percent(n / 4), _y(n / 4)) for n in range(5)],
        baseline=Mark(percent(baseline), _y(baseline)),
        line=" ".join(f"{point.x},{point.y}" for point in points),
        band=" ".join([*upper, *reversed(lower)]),
    )


def _y(share: float) -> int:
    return round(BOTTOM - share * (BOTTOM - TOP))
