import shutil
from contextlib import ExitStack
from tempfile import TemporaryFile
from typing import IO

import click

from goldsmith import boot


@click.command("restore")
@click.argument("file", type=click.File("rb"))
def command(file: IO[bytes]) -> None:
    """Fill an empty site from a backup. With - for FILE it comes from standard input."""
    with boot.database(), ExitStack() as files:
        from annotation.models import Webhook
        from goldsmith.backups import restoring

        if not file.seekable():  # a zip is read from its end
            pipe, file = file, files.enter_context(TemporaryFile())
            shutil.copyfileobj(pipe, file)
        click.echo("Restoring…", err=True)
        manifest = restoring.restore(file)
        has_webhooks = Webhook.objects.filter(deleted_at=None).exists()
    for name in manifest.lost_files:
        click.echo(f"Warning: {name} was lost before the backup was made.", err=True)
    if has_webhooks:
        click.echo("Webhooks are paused. If this is no mere copy, resume them.", err=True)
    click.echo(f"Restored {manifest.summary}, as of {manifest.created_at}.", err=True)
