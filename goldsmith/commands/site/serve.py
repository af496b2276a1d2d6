import os
import socket
import time
from contextlib import ExitStack, closing
from http.client import HTTPConnection, HTTPException

import click

from goldsmith import addresses, boot, processes

LOOPBACK = ("127.0.0.1", "localhost", "::1")
EVERYWHERE = {"0.0.0.0": "127.0.0.1", "::": "::1"}  # each with an address that reaches it


@click.command("serve")
@click.option("--demo", is_flag=True, help="Add three projects in mid-flight, and print a link.")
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
@click.option(
    "--published-at",
    metavar="HOST:PORT",
    help="Where a container's port is published. Links and accepted host names follow this.",
)
def command(
    demo: bool, host: str, port: int, no_worker: bool, size: int, published_at: str | None
) -> None:
    """Migrate, then run the web server and a worker until Ctrl-C."""
    outer_host, outer_port = _split(published_at) if published_at else (host, port)
    with _claim_port(host, port):
        if outer_host not in LOOPBACK and not os.environ.get("GOLDSMITH_URL"):
            os.environ.setdefault("GOLDSMITH_ALLOWED_HOSTS", "*")
        boot.migrate()
        boot.warn_of_storage()
        shown = "localhost" if outer_host in EVERYWHERE else outer_host
        addresses.remember(f"http://{f'[{shown}]' if ':' in shown else shown}:{outer_port}")
        _run(_resolve(host)[1], port, size, no_worker, _greeting(demo, no_worker))


def _run(address: str, port: int, size: int, no_worker: bool, greeting: str) -> None:
    web = processes.Child("web server", "goldsmith.webserver", address, str(port), str(size))
    worker = processes.Child("worker", "goldsmith", "worker", "--embedded")
    children = [web] if no_worker else [web, worker]
    stop, has_answered = processes.stop_requests(), False
    with processes.running(children):
        while not stop:
            if not has_answered:
                if web.process is None or web.process.poll() is not None:
                    raise click.ClickException("The web server cannot start; see the log above.")
                if has_answered := _is_healthy(EVERYWHERE.get(address, address), port):
                    click.echo(greeting)
            for child in children:
                child.keep_running(time.monotonic())
            time.sleep(0.2)


def _split(published_at: str) -> tuple[str, int]:
    host, _, port = published_at.rpartition(":")
    if not host or not port.isdecimal():
        raise click.BadParameter("Write it like 192.168.1.5:8000.", param_hint="--published-at")
    return host.strip("[]"), int(port)


def _greeting(demo: bool, no_worker: bool) -> str:
    from django.conf import settings
    from django.db import connection

    from annotation.workflow.accounts import user_accounts

    data = str(settings.DATA_DIR)
    if connection.vendor == "postgresql":
        data = f"the PostgreSQL database “{connection.settings_dict['NAME']}”"
    lines = [f"Goldsmith runs at {addresses.site()}/ with its data in {data}"]
    if no_worker:
        lines.append("Jobs wait for a separate `goldsmith worker`.")
    if demo:
        from goldsmith.demo import build

        click.echo("Preparing the demo…", err=True)
        lines.append(f"Open the demo: {addresses.link(user_accounts.demo_link(build.visitor()))}")
    if secret := user_accounts.first_admin_link():
        lead_in = "For your own work, create the" if demo else "Create the"
        lines.append(f"{lead_in} first admin: {addresses.link(secret)}")
    connection.close()
    return "\n".join(["", *lines, "Press Ctrl-C to stop."])


def _resolve(host: str) -> tuple[socket.AddressFamily, str]:
    family, *_, address = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)[0]
    return family, str(address[0])


def _claim_port(host: str, port: int) -> socket.socket:
    """Granian would share a busy port with another Granian, so look first.

    Another `serve` may be about to listen. To keep it off, the UDP port of the same number is held
    as a lock, which works across users and data folders and ends with this process.
    """
    try:
        family, address = _resolve(host)
        with ExitStack() as on_failure:
            claim = on_failure.enter_context(socket.socket(family, socket.SOCK_DGRAM))
            claim.bind((address, port))
            socket.create_server((address, port), family=family).close()
            on_failure.pop_all()
        return claim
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
