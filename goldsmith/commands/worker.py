import click

from goldsmith import boot


@click.command("worker")
@click.option("--embedded", is_flag=True, hidden=True, help="`serve` has just migrated.")
def command(embedded: bool) -> None:
    """Run a worker alone."""
    if embedded:
        boot.setup()
    else:
        boot.migrate()
        click.echo("The worker is waiting for jobs. Press Ctrl-C to stop.", err=True)
    from goldsmith.celery import work

    work()
