import os
import socket
import time
from contextlib import closing
from http.client import HTTPConnection, HTTPException

import click

from goldsmith import addresses, boot, processes

LOOPBACK = ("127.0.0.1", "localhost", "::1")
EVERYWHERE = {"0.0.0.0": "127.0.0.1", "::": "::1"}  # each with an address that reaches it


@click.command("serve")
@click.option("--demo", is_flag=True, help="Add a project in mid-flight, and print a link to it.")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(1, 65535))
@click.option("--no-worker", is_flag=True, help="Leave jobs to a separate `goldsmith worker`.")
@click.option(
    "--processes",
    "size",
    default=2,
    show_default=True,
    type=click.IntRange(1, 64),
    help="How many web processes share the requests.",
)
def command(demo: bool, host: str, port: int, no_worker: bool, size: int) -> None:
    """Migrate, then run the web server and a worker until Ctrl-C."""
    _check_port(host, port)
    if host not in LOOPBACK and not os.environ.get("GOLDSMITH_URL"):
        os.environ.setdefault("GOLDSMITH_ALLOWED_HOSTS", "*")
    boot.migrate()
    boot.warn_of_storage()
    shown = "localhost" if host in EVERYWHERE else f"[{host}]" if ":" in host else host
    addresses.remember(f"http://{shown}:{port}")
    greeting = _greeting(demo, no_worker)

    address = _resolve(host)[1]
    modules = [["goldsmith.webserver", address, str(port), str(size)]]
    if not no_worker:
        modules.append(["goldsmith", "worker", "--embedded"])
    stop = processes.stop_requests()
    with processes.running(modules) as children:
        while not stop and all(child.poll() is None for child in children):
            if greeting and _is_healthy(EVERYWHERE.get(address, address), port):
                click.echo(greeting)
                greeting = ""
            time.sleep(0.2)
    if not stop:
        raise click.ClickException("The web server or the worker stopped; see the log above.")


def _greeting(demo: bool, no_worker: bool) -> str:
    from django.conf import settings
    from django.db import connection

    from annotation.workflow import accounts

    data = str(settings.DATA_DIR)
    if connection.vendor == "postgresql":
        data = f"the PostgreSQL database “{connection.settings_dict['NAME']}”"
    lines = [f"Goldsmith runs at {addresses.site()}/ with its data in {data}"]
    if no_worker:
        lines.append("Jobs wait for a separate `goldsmith worker`.")
    if demo:
        from goldsmith.demo import build

        click.echo("Preparing the demo…", err=True)
        lines.append(f"Open the demo: {addresses.link(accounts.demo_link(build.visitor()))}")
    if secret := accounts.first_admin_link():
        lead_in = "For your own work, create the" if demo else "Create the"
        lines.append(f"{lead_in} first admin: {addresses.link(secret)}")
    connection.close()
    return "\n".join(["", *lines, "Press Ctrl-C to stop."])


def _resolve(host: str) -> tuple[socket.AddressFamily, str]:
    family, *_, address = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)[0]
    return family, str(address[0])


def _check_port(host: str, port: int) -> None:
    """Granian would share a busy port with another Granian, so look first."""
    try:
        family, address = _resolve(host)
        socket.create_server((address, port), family=family).close()
    except UnicodeError:
        raise click.ClickException(f"“{host}” is not a host name. Try another --host.") from None
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        message = f"Cannot listen on {host} port {port}: {reason}. Try another --port or --host."
        raise click.ClickException(message) from None


def _is_healthy(address: str, port: int) -> bool:
    try:
        with closing(HTTPConnection(address, port, timeout=1)) as server:
            server.request("GET", "/healthz", headers={"Host": "localhost"})
            return server.getresponse().status == 200
    except (OSError, HTTPException):
        return False
