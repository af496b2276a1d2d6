"""The children of `goldsmith serve`: they stay in its process group, and never outlive it."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

GRACE_SECONDS = 3
# -P keeps the working folder off the path, so that none of the user's files can shadow a module.
PYTHON = (sys.executable, "-P", "-m")
FROM_TERMINAL = () if sys.platform == "win32" else (signal.SIGINT, signal.SIGHUP)

Child = subprocess.Popen[bytes]


def stop_requests() -> list[int]:
    """A list that grows at Ctrl-C, SIGTERM or a closed terminal, which then do nothing else."""
    received: list[int] = []
    numbers = {signal.SIGINT, signal.SIGTERM}
    numbers |= {n for n in FROM_TERMINAL if signal.getsignal(n) != signal.SIG_IGN}  # mind nohup
    for number in numbers:
        signal.signal(number, lambda number, frame: received.append(number))
    return received


@contextmanager
def running(modules: Sequence[Sequence[str]]) -> Iterator[list[Child]]:
    children: list[Child] = []
    try:
        with _deaf_to_terminal():
            for words in modules:
                children.append(subprocess.Popen([*PYTHON, *words], stdin=subprocess.PIPE))
        yield children
    finally:
        _stop(children)


def follow_parent() -> None:
    """In a child: stop when the pipe from the parent closes, as it does even after SIGKILL."""

    def watch() -> None:
        os.read(0, 1)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _deaf_to_terminal() -> Iterator[None]:
    """Children inherit the mask. Ctrl-C would give a traceback in one that is still loading."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, FROM_TERMINAL)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _stop(children: Sequence[Child]) -> None:
    for child in children:
        child.terminate()
    for child in children:
        try:
            child.wait(GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()
