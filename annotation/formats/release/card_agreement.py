"""The card's account of how far annotators agreed, and how often the gold is wrong."""

from collections.abc import Iterator

from annotation.formats.release.layout import Manifest, Row
from annotation.formats.release.prose import inline, listing, row, section, sentences, table
from annotation.stats.estimate import Estimate
from annotation.stats.wording import count, decimal, digits_to_tell_apart, with_range

HEAD = ("Question", "Level", "Alpha", "95% interval", "Measured on")


def summary(manifest: Manifest) -> str:
    measured = [(q, alpha) for q in _asked(manifest) if (alpha := _alpha(q)).value is not None]
    if len(measured) != 1:
        return "" if measured else "Agreement between annotators could not be measured."
    question, alpha = measured[0]
    on = f" on {inline(question['name'])}" * (len(_asked(manifest)) > 1)
    return (
        f"Krippendorff's alpha{on} is {with_range(alpha)}, from {count(alpha.n, question['unit'])}."
    )


def alpha_row(question: Row) -> str:
    return row(_cells(question))


def write(manifest: Manifest) -> str:
    asked = _asked(manifest)
    notes = [_notes(question, named=len(asked) > 1) for question in asked]
    return section(
        "## Agreement",
        "Krippendorff's alpha is 1 when annotators always agree, and 0 when they agree no more "
        "than by chance. It is measured on their own answers, before any dispute was settled. "
        f"The project aimed for {decimal(manifest['target'])}.",
        table(HEAD, map(_cells, asked), numbers=3),
        *notes,
    )


def limits(manifest: Manifest) -> Iterator[str]:
    target = manifest["target"]
    for question in _asked(manifest):
        alpha, name = _alpha(question), f"**{inline(question['name'])}**"
        if alpha.value is None:
            yield f"Agreement on {name} is unknown: {alpha.reason}."
        elif alpha.value < target:
            figure = decimal(alpha.value, digits_to_tell_apart(alpha, target))
            yield f"Alpha on {name} is {figure}, below the project's target of {decimal(target)}."


def _error_rate(rate: Row) -> str:
    return f"{rate['value']:.1%} (95% interval {rate['low']:.1%} to {rate['high']:.1%})"


def _asked(manifest: Manifest) -> list[Row]:
    return [question for question in manifest["questions"] if "krippendorff_alpha" in question]


def _alpha(question: Row) -> Estimate:
    return Estimate(**question["krippendorff_alpha"])


def _cells(question: Row) -> list[str]:
    alpha, low, high = (question["krippendorff_alpha"].get(k) for k in ("value", "low", "high"))
    return [
        inline(question["name"]),
        question["level"].replace("masi", "MASI"),
        "undefined" if alpha is None else decimal(alpha, 3),
        "none" if low is None else f"{decimal(low, 3)} to {decimal(high, 3)}",
        count(_alpha(question).n, question["unit"]),
    ]


def _notes(question: Row, named: bool) -> str:
    alpha, audit = _alpha(question), question["audit"]
    lack = "Alpha is undefined" if alpha.value is None else "There is no interval"
    omitted = [f"{each['answers']:,} {each['words']}" for each in question["left_out_of_alpha"]]
    notes = sentences(
        f"{lack}: {alpha.reason}." if alpha.reason else "",
        question["compared"] * (alpha.value is not None),
        f"Answers left out: {listing(omitted)}." if omitted else "",
        audit
        and f"In the latest finished audit, a blind check of {count(audit['n'], 'random item')} "
        f"found the gold wrong on {_error_rate(audit)}.",
    )
    return f"**{inline(question['name'])}.** {notes}" if named and notes else notes
