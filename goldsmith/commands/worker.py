import os
import signal

import click

from goldsmith import boot, processes


@click.command("worker")
@click.option("--embedded", is_flag=True, hidden=True, help="`serve` has just migrated.")
def command(embedded: bool) -> None:
    """Run a worker alone."""
    if embedded:
        processes.follow_parent()
        boot.setup()
    else:
        boot.migrate()
    from goldsmith.celery import work

    # A job that is cut off starts again the next time, so there is nothing to wait for.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, frame: os._exit(0))
    if not embedded:
        click.echo("The worker is waiting for jobs. Press Ctrl-C to stop.", err=True)
    work()
    raise click.ClickException("The worker stopped; see the log above.")
