"""Runs an encoder so that annotators' requests always get the processor first."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

NICENESS = 10
MOST_THREADS = 4


@contextmanager
def thread() -> Iterator[Callable[..., Any]]:
    """Gives `quietly(function, *arguments)`. The function must not use the database.

    The thread is its own, since one that has lowered its priority may not raise it again.
    """
    with ThreadPoolExecutor(1, "embedding", _step_back) as pool:
        yield lambda function, *arguments: pool.submit(_narrowly, function, *arguments).result()


def _step_back() -> None:
    if sys.platform == "linux":  # elsewhere a priority is the whole process's
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), NICENESS)


def _narrowly(function: Callable[..., Any], *arguments: Any) -> Any:
    """On half of the cores at most. torch is left alone if no encoder has loaded it."""
    torch: Any = sys.modules.get("torch")
    if not hasattr(torch, "set_num_threads"):
        return function(*arguments)
    usual = torch.get_num_threads()
    torch.set_num_threads(max(1, min(usual, MOST_THREADS, (os.cpu_count() or 1) // 2)))
    try:
        return function(*arguments)
    finally:
        torch.set_num_threads(usual)
