import json
from collections import Counter
from pathlib import Path
from typing import Any

import click
import numpy as np

from annotation.stats.estimate import Estimate
from annotation.stats.proportions import wilson
from annotation.stats.scores import LabelScores, Scores
from annotation.stats.wording import count
from classifier.learning import auto
from classifier.learning.model import FAMILIES, save
from classifier.learning.space import fit_space
from goldsmith.commands import learning, text_files
from goldsmith.commands.judgment_files import FILE, printable, refuse_to_overwrite
from goldsmith.commands.learning import cell
from goldsmith.commands.text_files import note


@click.command("train")
@click.argument("train", type=FILE)
@learning.TEST
@click.option(
    "--model", "family", type=click.Choice(list(FAMILIES)), default="auto", show_default=True
)
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Save the model in this folder, or in a zip if the name ends in .zip.",
)
@learning.ENCODER
@learning.SEED
@learning.JSON
@text_files.LABEL
@text_files.reading_options
def command(
    train: Path,
    test: Path,
    family: str,
    out: Path | None,
    encoder: str | None,
    seed: int,
    as_json: bool,
    **reading: Any,
) -> None:
    """Train a model on one file of labeled texts, and score it on another."""
    known, held_out = text_files.read_both(train, test, **reading)
    if out:
        _make_room(out, train, test)
    material, rng = learning.prepare(known, held_out, encoder), np.random.default_rng(seed)
    note(f"Fitting {count(len(material.labels), 'label')}")
    space = fit_space(material.train, rng)
    model = auto.train(
        material.labels, material.descriptions, space, material.train, material.answers, rng
    ).model
    if out:
        save(model, out)
        note(f"Saved the model as {click.format_filename(out)}")

    scores = learning.scored(held_out.labels, model.labels, model.score(material.test), seed)
    commonest = Counter(known.labels).most_common(1)[0][0]
    baseline = wilson(held_out.labels.count(commonest), len(held_out.labels))
    if not as_json:
        click.echo(_report(scores, baseline, commonest))
        return
    result = {
        **learning.headline(scores),
        "majority_baseline": baseline.as_json(),
        "labels": {each.label: _label_json(each) for each in scores.labels},
        "model": family,
        "encoder": model.encoder,
        "seed": seed,
        "train_items": len(known.labels),
        "test_items": len(held_out.labels),
    }
    click.echo(json.dumps(result))


def _make_room(out: Path, *sources: Path) -> None:
    """Fail now, and not after minutes of training."""
    for source in sources:
        refuse_to_overwrite(source, out)
    folder = out.parent if out.suffix.lower() == ".zip" else out
    if folder.is_file():
        raise click.ClickException(f"{folder} is a file. Give --out a folder, or a name in .zip.")
    folder.mkdir(parents=True, exist_ok=True)


def _label_json(each: LabelScores) -> dict[str, Any]:
    parts = {"precision": each.precision, "recall": each.recall, "f1": each.f1}
    return {"items": each.in_gold, **{name: part.as_json() for name, part in parts.items()}}


def _report(scores: Scores, baseline: Estimate, commonest: str) -> str:
    rows = [("Label", "Items", "Precision", "Recall", "F1")]
    for each in scores.labels:
        cells = cell(each.precision), cell(each.recall), cell(each.f1)
        rows.append((printable(each.label), f"{each.in_gold:,}", *cells))
    width = max(len(row[0]) for row in rows)
    table = (f"{name:<{width}}  {n:>6}  {p:<22}  {r:<22}  {f1}" for name, n, p, r, f1 in rows)
    return "\n".join(
        [
            f"On {count(scores.accuracy.n, 'test item')}, with 95% intervals:",
            f"Accuracy  {cell(scores.accuracy)}",
            f"Macro F1  {cell(scores.macro.f1)}",
            f"Baseline  {cell(baseline)}, the accuracy of always saying “{printable(commonest)}”",
            "",
            *table,
        ]
    )
