import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import click

from annotation.formats.items import ItemRow
from annotation.formats.table import BadRow
from annotation.stats.wording import count
from classifier.learning.auto import AutoModel
from classifier.learning.encoder import EncoderUnavailable
from classifier.learning.features import SHARD
from classifier.learning.model import Model, load
from goldsmith.commands import text_files
from goldsmith.commands.judgment_files import FILE
from goldsmith.commands.learning import NO_ENCODER
from goldsmith.commands.text_files import document, note


@click.command("predict")
@click.argument("saved", metavar="DIR", type=click.Path(exists=True, path_type=Path))
@click.argument("file", type=FILE)
@click.option(
    "--encoder",
    metavar="NAME",
    help=f"Where the model's encoder is now, or {NO_ENCODER} to use its n-grams alone.",
)
@click.option("--json", "as_json", is_flag=True, help="The output is JSON Lines in any case.")
@text_files.reading_options
def command(saved: Path, file: Path, encoder: str | None, as_json: bool, **reading: Any) -> None:
    """Label texts with a saved model, a folder or a zip. Prints one JSON line per row.

    A row that cannot be read gets an "error" and no label, so that lines and rows stay in step.
    """
    model = load(saved)
    if encoder and isinstance(model, AutoModel):
        model = model.with_encoder(None if encoder.lower() == NO_ENCODER else encoder)
    rows, done, failed = text_files.read_rows(file, **reading), 0, 0
    while part := list(islice(rows, SHARD)):
        try:
            click.echo("\n".join(map(json.dumps, _predictions(model, part))))
        except EncoderUnavailable as error:
            raise click.ClickException(
                f"{error} With --encoder {NO_ENCODER}, the model uses its n-grams alone."
            ) from None
        failed += sum(isinstance(row, BadRow) for row in part)
        done += len(part)
        note(f"Labeled {count(done - failed, 'item')}")
    if done == failed:
        raise click.ClickException(f"{file.name} has no row with a text that can be read.")
    if failed:
        note(f'{count(failed, "row")} could not be read. See "error" in the output.')


def _predictions(model: Model, rows: list[ItemRow | BadRow]) -> Iterator[dict[str, Any]]:
    found = iter(model.probabilities([document(row) for row in rows if isinstance(row, ItemRow)]))
    for row in rows:
        if isinstance(row, BadRow):
            yield {"id": None, "line": row.line, "label": None, "error": row.reason}
            continue
        probabilities = next(found)
        yield {
            "id": row.id,
            "line": row.line,
            "label": model.labels[probabilities.argmax()],
            "confidence": probabilities.max(),
            "probabilities": dict(zip(model.labels, probabilities.tolist(), strict=True)),
        }
