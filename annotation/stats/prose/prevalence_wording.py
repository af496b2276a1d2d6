"""Estimated shares and means in words, as JSON and as the rows of a table."""

from collections.abc import Iterator
from typing import Any

from annotation.stats.estimate import Estimate
from annotation.stats.estimation.prevalence import MEAN, GroupEstimates, Prevalence, margin_of
from annotation.stats.wording import count, decimal, with_range

COLUMNS = ("group", "label", "statistic", "value", "low", "high", "sampled", "items", "reason")


def figure(value: float, name: str, signed: bool = False) -> str:
    """A mean with two decimals, or a share in percent. A difference of shares is in points."""
    sign = "+" * (signed and round(value, 3) > 0)
    if name == MEAN:
        return sign + decimal(value)
    return f"{sign}{decimal(100 * value, 1)}{'' if signed else '%'}"


def interval(found: Estimate, name: str, signed: bool = False) -> str:
    if found.low is None or found.high is None:
        return found.reason or ""
    return f"{figure(found.low, name, signed)} to {figure(found.high, name, signed)}"


def cells(figures: GroupEstimates, name: str) -> tuple[str, str, str, str]:
    """A group's figure and its interval, then its difference and that one's interval."""
    own, gap = figures.estimates[name], figures.differences.get(name)
    if own.value is None:
        return "", "not sampled", "", ""
    if gap is None or gap.value is None:
        return figure(own.value, name), interval(own, name), "", ""
    difference = figure(gap.value, name, signed=True), interval(gap, name, signed=True)
    return figure(own.value, name), interval(own, name), *difference


def headline(found: Prevalence, name: str) -> str:
    overall, items = found.overall.estimates[name], count(found.overall.items, "item")
    if overall.value is None:
        return "There is no estimate yet, since people have not labeled a random sample."
    if name == MEAN:
        return f"Over {items}, the mean is {with_range(overall)}."
    share = f"{figure(overall.value, name)} (95% interval {interval(overall, name)})"
    return f"Of {items}, {share} have the label “{name}”."


def basis(found: Prevalence, model: str) -> str:
    """What the estimate rests on. `model` is a name as it stands within a sentence."""
    n = found.overall.sampled
    sample = f"This rests on people’s answers on {count(n, 'random item')}"
    if found.worth is None:
        return f"{sample} alone."
    if found.worth < 1.05 * n:
        return f"{sample}. The labels of {model} add nothing: the sample alone does as well."
    return (
        f"{sample}. With the labels of {model}, they are worth about "
        f"{count(round(found.worth), 'answer')}."
    )


def on_margin(found: Prevalence, margin: float, more: int) -> str:
    """`more` is how many more answers the wanted `margin` takes."""

    def written(half: float) -> str:
        is_mean = MEAN in found.overall.estimates
        return f"±{float(f'{half:.2g}'):g}" if is_mean else f"±{round(100 * half, 1):g} points"

    if not found.overall.sampled:
        return f"A margin of {written(margin)} takes at most {count(more, 'random item')}."
    now = f"The widest margin is {written(max(map(margin_of, found.overall.estimates.values())))}"
    if not more:
        return f"{now}, which is within {written(margin)}."
    return f"{now}. For {written(margin)}, label about {count(more, 'more random item')}."


def on_groups(found: Prevalence, name: str) -> str:
    compared = {g: each.differences[name] for g, each in found.groups.items() if each.differences}
    if not compared:
        return "The sample does not reach two groups, so none can be compared."
    clear = [group for group in compared if name in found.groups[group].clear]
    if not clear:
        return (
            f"No group clearly differs from “{found.reference}”. That does not show that they are "
            "alike: see how wide the intervals are."
        )
    named = ", ".join(
        f"“{group}” ({'higher' if (compared[group].value or 0) > 0 else 'lower'})"
        for group in clear[:5]
    )
    more = f" and {len(clear) - 5} more" * (len(clear) > 5)
    return f"Clearly different from “{found.reference}”: {named}{more}."


def as_json(found: Prevalence) -> dict[str, Any]:
    """As the command line and the API give it."""

    def by_name(estimates: dict[str, Estimate]) -> dict[str, Any]:
        shares = {name: each.as_json() for name, each in estimates.items()}
        return {"shares": shares} | ({"mean": shares.pop(MEAN)} if MEAN in shares else {})

    def of(figures: GroupEstimates) -> dict[str, Any]:
        return {"items": figures.items, "sampled": figures.sampled, **by_name(figures.estimates)}

    groups = {
        group: of(each) | {"differences": by_name(each.differences) if each.differences else None}
        for group, each in found.groups.items()
    }
    compared = {"groups": groups, "reference": found.reference} if groups else {}
    return of(found.overall) | {"worth": found.worth} | compared


def rows(found: Prevalence) -> Iterator[dict[str, Any]]:
    """With the `COLUMNS`."""
    for group, figures in {"": found.overall, **found.groups}.items():
        parts = {"": figures.estimates, f" minus that of {found.reference}": figures.differences}
        for ending, estimates in parts.items():
            for name, each in estimates.items():
                statistic = ("mean" if name == MEAN else "share") + ending
                numbers = (each.value, each.low, each.high, figures.sampled, figures.items)
                yield dict(
                    zip(COLUMNS, (group, name, statistic, *numbers, each.reason), strict=True)
                )
