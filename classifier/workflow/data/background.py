"""Runs an encoder so that annotators' requests get the processor first."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

NICENESS = 10
MAX_THREADS = 4


@contextmanager
def thread() -> Iterator[Callable[..., Any]]:
    """Gives `quietly(function, *arguments)`. The function must not use the database.

    The thread is its own, since one that has lowered its priority may not raise it again.
    """
    with ThreadPoolExecutor(1, "embedding", _lower_priority) as pool:

        def quietly(function: Callable[..., Any], *arguments: Any) -> Any:
            _limit_threads(pool)
            return pool.submit(function, *arguments).result()

        yield quietly


def _lower_priority() -> None:
    if sys.platform == "linux":  # elsewhere a priority is the whole process's
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), NICENESS)


def _limit_threads(pool: ThreadPoolExecutor) -> None:
    """To half of the cores at most, once an encoder has loaded torch.

    An encoder in 8 bits goes by torch's count too.
    """
    torch: Any = sys.modules.get("torch")
    if not hasattr(torch, "get_num_threads"):
        return
    usual = torch.get_num_threads()
    few = max(1, min(usual, MAX_THREADS, (os.cpu_count() or 1) // 2))
    if pool.submit(torch.get_num_threads).result() > few:
        pool.submit(torch.set_num_threads, few).result()
        torch.set_num_threads(usual)  # each thread has its own count, and new ones take the last
