from typing import TYPE_CHECKING

import click

from goldsmith import addresses, boot

if TYPE_CHECKING:
    from django.contrib.auth.models import User


@click.group("user")
def command() -> None:
    """Manage accounts."""


@command.command()
@click.argument("names", nargs=-1, required=True)
@click.option("--admin", is_flag=True, help="Let them manage accounts.")
@click.option("--token", is_flag=True, help="Print an API token instead of a link.")
def add(names: tuple[str, ...], admin: bool, token: bool) -> None:
    """Add accounts, and print for each a link at which to choose a password."""
    boot.migrate()
    from django.db import transaction

    from annotation.workflow.accounts import user_accounts

    with transaction.atomic():
        users = [user_accounts.add_user(name, admin=admin) for name in names]
        keys = [
            user_accounts.create_token(user, "From the command line")[1]
            if token
            else addresses.link(user_accounts.password_link(user))
            for user in users
        ]
    for user, key in zip(users, keys, strict=True):
        click.echo(f"{user.username}\t{key}")


@command.command()
@click.argument("name")
def reset(name: str) -> None:
    """Print a link at which NAME can choose a new password, or connect to single sign-on."""
    boot.migrate()
    from annotation.workflow.accounts import user_accounts

    click.echo(addresses.link(user_accounts.reset_link(_account(name))))


@command.command("sign-in")
@click.argument("name")
def sign_in(name: str) -> None:
    """Print a link that signs in as NAME, with no password and no sign-on service.

    It works once, within an hour.
    """
    boot.migrate()
    from annotation.workflow.accounts import user_accounts

    click.echo(addresses.link(user_accounts.sign_in_link(_account(name))))


def _account(name: str) -> "User":
    from annotation.workflow.accounts import user_accounts

    if user := user_accounts.find_user(name):
        return user
    raise click.ClickException(f"There is no account named “{name}”.")
