"""The `goldsmith` command."""

from importlib import import_module
from typing import Any

import click

from annotation.errors import Refusal
from annotation.formats.table import FormatError

# Each is a module in `commands` with a `command`. They load on demand, as some need Django set up
# and others must work with no data folder.
COMMANDS = (
    "serve",
    "worker",
    "user",
    "backup",
    "restore",
    "agreement",
    "aggregate",
    "verify",
    "train",
    "predict",
    "simulate",
)


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return import_module(f"goldsmith.commands.{cmd_name}").command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on this one
        except (Refusal, FormatError, OSError) as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=Commands)
@click.version_option(package_name="goldsmith")
def main() -> None:
    """Label text as a team, from guidelines to a released data set."""
