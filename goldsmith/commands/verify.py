import json
from pathlib import Path

import click

from annotation.formats import release


@click.command("verify")
@click.argument("archive", metavar="RELEASE.zip", type=click.Path(True, dir_okay=False))
@click.option("--json", "as_json", is_flag=True, help="Print the release's manifest.")
def command(archive: str, as_json: bool) -> None:
    """Check a release: its checksums, its counts, and that no text is in two splits."""
    manifest = release.verify(Path(archive))
    if as_json:
        click.echo(json.dumps(manifest))
    else:
        rows = ", ".join(f"{count:,} {split}" for split, count in manifest["rows"].items())
        click.echo(f"{manifest['name']} {manifest['version']} is sound: {rows}.")
