import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from types import FrameType

import click

from goldsmith import addresses, boot

LOOPBACK = ("127.0.0.1", "localhost", "::1")
EVERYWHERE = ("0.0.0.0", "::")
GRACE_SECONDS = 3
# -P keeps the working folder off the path, so that none of the user's files can shadow a module.
PYTHON = (sys.executable, "-P", "-m")


@click.command("serve")
@click.option("--demo", is_flag=True, help="Add a project in mid-flight, and print a link to it.")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(1, 65535))
@click.option("--no-worker", is_flag=True, help="Leave jobs to a separate `goldsmith worker`.")
def command(demo: bool, host: str, port: int, no_worker: bool) -> None:
    """Migrate, then run the web server and a worker until Ctrl-C."""
    _check_port(host, port)
    if host not in LOOPBACK and "GOLDSMITH_URL" not in os.environ:
        os.environ.setdefault("GOLDSMITH_ALLOWED_HOSTS", "*")
    boot.migrate()
    shown = "localhost" if host in EVERYWHERE else f"[{host}]" if ":" in host else host
    addresses.remember(f"http://{shown}:{port}")
    greeting = _greeting(demo)

    web = [*PYTHON, "granian", "goldsmith.wsgi:application", "--interface", "wsgi", "--no-ws"]
    web += ["--host", _resolve(host)[1], "--port", str(port), "--log-level", "error"]
    web += ["--blocking-threads", "8", "--workers-kill-timeout", "2"]
    commands = [web] if no_worker else [web, [*PYTHON, "goldsmith", "worker", "--embedded"]]
    signal.signal(signal.SIGTERM, _interrupt)
    signal.signal(signal.SIGINT, _interrupt)
    children = [subprocess.Popen(words, stdin=subprocess.DEVNULL) for words in commands]
    try:
        while all(child.poll() is None for child in children):
            if greeting and _listens(shown.strip("[]"), port):
                click.echo(greeting)
                greeting = ""
            time.sleep(0.2)
        raise click.ClickException("The web server or the worker stopped; see the log above.")
    except KeyboardInterrupt:
        click.echo("Stopping.", err=True)
    finally:
        _stop(children)


def _greeting(demo: bool) -> str:
    from django.conf import settings
    from django.db import connection

    from annotation.workflow import accounts

    lines = [f"Goldsmith runs at {addresses.site()}/ with its data in {settings.DATA_DIR}"]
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
    except OSError as error:
        reason = os.strerror(error.errno) if (error.errno or 0) > 0 else error.strerror
        message = f"Cannot listen on {host} port {port}: {reason}. Try another --port or --host."
        raise click.ClickException(message) from None


def _listens(host: str, port: int) -> bool:
    try:
        socket.create_connection((host, port), timeout=1).close()
    except OSError:
        return False
    return True


def _interrupt(number: int, frame: FrameType | None) -> None:
    raise KeyboardInterrupt


def _stop(children: Sequence[subprocess.Popen[bytes]]) -> None:
    """A job that is cut off starts again the next time, so nothing needs a long wait."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for child in children:
        child.terminate()
    for child in children:
        try:
            child.wait(GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            child.kill()
