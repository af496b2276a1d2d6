"""The card's account of each question: what was asked, and how often each label is gold."""

from collections.abc import Iterator

from annotation.formats.release.layout import SPLITS, Manifest, Row
from annotation.formats.release.prose import (
    blocks,
    inline,
    listing,
    section,
    sentences,
    share,
    table,
)
from annotation.stats.wording import count

MOST_ROWS = 100
RARE = 10  # a label that is gold less often can be neither learned nor measured
NAMED = 5


def write(manifest: Manifest) -> str:
    return section("## Labels", *map(_question, manifest["questions"]))


def limits(manifest: Manifest) -> Iterator[str]:
    for question in manifest["questions"]:
        if not sum(question.get("gold", {}).values()):
            continue
        items = sum(manifest["rows"].values())
        if (lacking := items - sum(question["gold"].values())) and not question["asked_after"]:
            yield (
                f"**{inline(question['name'])}** is null on {lacking:,} of the "
                f"{count(items, 'item')}, where it was disputed or not answered."
            )
        labels = [label for label in question["labels"] if not label["retired"]]
        if rare := [inline(label["name"]) for label in labels if _total(label) < RARE]:
            more = [f"{len(rare) - NAMED:,} more"] * (len(rare) > NAMED)
            yield (
                f"In **{inline(question['name'])}**, {count(len(rare), 'label')} "
                f"{'is' if len(rare) == 1 else 'are'} gold fewer than {RARE} times: "
                f"{listing([*rare[:NAMED], *more])}."
            )


def _question(question: Row) -> str:
    after = question["asked_after"]
    ends = (
        f"{question['settings'][end]}" + (f" ({inline(name)})" if name else "")
        for end in ("min", "max")
        if (name := question["settings"].get(f"{end}_label")) is not None
    )
    scale = " to ".join(ends)
    about = sentences(
        question["prompt"] and f"Annotators were asked: “{inline(question['prompt'])}”",
        f"The answer is {question['holds']}{scale and f' from {scale}'}.",
        after
        and f"It was asked only where **{inline(after['question'])}** is "
        f"{' or '.join(map(inline, after['labels']))}.",
        "" if "gold" in question else "It has no gold, and is found in the annotations.",
    )
    return blocks(f"### {inline(question['name'])}", about, _counts(question))


def _counts(question: Row) -> str:
    rows = question["labels"] or question.get("values", [])
    whole = sum(map(_total, rows))
    if question.get("counted") == "items":
        whole = sum(question["gold"].values())
    if not whole and not any(label.get("definition") for label in rows):
        return f"Its labels are {listing(inline(row['name']) for row in rows)}." * bool(rows)
    shown = rows if len(rows) <= MOST_ROWS else sorted(rows, key=_total, reverse=True)[:MOST_ROWS]
    defined = any(label.get("definition") for label in shown)
    head = ["Label" if question["labels"] else "Gold", *["Definition"] * defined]
    return blocks(
        table(
            [*head, *SPLITS, "all", f"of {question.get('counted')}"],
            (
                [
                    inline(label["name"]) + " (retired)" * label.get("retired", False),
                    *[inline(label.get("definition", ""))] * defined,
                    *(f"{label['counts'][split]:,}" for split in SPLITS),
                    f"{_total(label):,}",
                    share(_total(label), whole),
                ]
                for label in shown
            ),
            numbers=5,
        ),
        f"These are the {MOST_ROWS} most common of {len(rows):,}; the manifest has all."
        * (len(rows) > MOST_ROWS),
    )


def _total(label: Row) -> int:
    return sum(label["counts"].values())
