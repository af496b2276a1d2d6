"""Lays out a learning curve. `templates/model/curve.svg` draws it."""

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
    x: int = 0
    labels: int = 0


@dataclass(frozen=True)
class Curve:
    points: list[Mark]
    grid: list[Mark]
    baseline: Mark
    line: str
    band: str


def lay_out(run: Run) -> Curve | None:
    """Sizes double from point to point, so the horizontal axis is logarithmic."""
    if len(run.curve) < 2:
        return None
    first, last = run.curve[0]["labels"], run.curve[-1]["labels"]
    points, upper, lower = [], [], []
    for point in run.curve:
        along = log(point["labels"] / first) / log(last / first)
        x = round(LEFT + INSET + along * (RIGHT - LEFT - 2 * INSET))
        accuracy = Estimate(**point["accuracy"])
        value = accuracy.value or 0
        points.append(Mark(percent(value), _y(value), x, point["labels"]))
        upper.append(f"{x},{_y(accuracy.high or 0)}")
        lower.append(f"{x},{_y(accuracy.low or 0)}")
    baseline = run.scores["baseline"]["value"]
    return Curve(
        points=points,
        grid=[Mark(percent(n / 4), _y(n / 4)) for n in range(5)],
        baseline=Mark(percent(baseline), _y(baseline)),
        line=" ".join(f"{point.x},{point.y}" for point in points),
        band=" ".join([*upper, *reversed(lower)]),
    )


def _y(share: float) -> int:
    return round(BOTTOM - share * (BOTTOM - TOP))
