"""The Celery app, and the worker that `goldsmith serve` and `goldsmith worker` run."""

import logging
import os
import socket
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

from celery import Celery
from django.db import close_old_connections
from kombu.transport import TRANSPORT_ALIASES

from annotation import outages

log = logging.getLogger(__name__)

TICK_SECONDS = 3
THREADS = 5  # the workbench trains in one of them at most
SEND_SECONDS = 1

TRANSPORT_ALIASES["embedded"] = "goldsmith.broker:Transport"
# Celery would obey these over our settings. They belong to another project, as does their queue.
for _name in ("BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "RESULT_BACKEND"):
    os.environ.pop(f"CELERY_{_name}", None)


class App(Celery):
    """A message is only a hint, so a broker that is away holds up neither requests nor jobs."""

    stand_in: ThreadPoolExecutor | None = None  # in a worker

    def connection_for_write(self, url: str | None = None, **options: Any) -> Any:
        """Kombu would try again for 6 s, and wait without end for a Redis that hangs."""
        limits = {"max_retries": 0}
        if self.conf.broker_url.startswith("redis"):
            limits |= {"socket_timeout": SEND_SECONDS, "socket_connect_timeout": SEND_SECONDS}
        return super().connection_for_write(url, **{"transport_options": limits} | options)

    def send_task(self, name: str, args: Any = None, *others: Any, **options: Any) -> Any:
        try:
            return super().send_task(name, args, *others, **options)
        except Exception as error:
            if self.stand_in is None:
                raise
            log.warning("The broker is away, so this worker runs %s itself: %s", name, error)
            return self.stand_in.submit(_guarded, name, partial(self.tasks[name], *args))


# Celery puts the working folder first on the path, where a user's files would shadow modules.
_path = list(sys.path)
app = App("goldsmith")
sys.path[:] = _path

app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.set_default()


def work() -> None:
    """Run a worker until the process ends. Django must be set up."""
    from annotation import jobs
    from annotation.workflow.core import search_index
    from annotation.workflow.webhooks import sending

    os.environ["CELERY_SKIP_CHECKS"] = "1"  # they load every view, which a worker has no use for
    # SciPy looks into torch once it is in `sys.modules`, and fails while another thread is still
    # importing it. So it is imported before there are threads.
    with suppress(ImportError, OSError):
        import torch  # noqa: F401
    # Threads, as NumPy and the database release the GIL, and forking is not safe on macOS.
    # Unlike `app.Worker`, this leaves signals, logging and the terminal to us.
    worker = app.WorkController(pool="threads", concurrency=THREADS)
    app.stand_in = ThreadPoolExecutor(THREADS, "stand-in")
    name = f"{socket.gethostname()}:{os.getpid()}"
    chores = {n: partial(t, name) for n, t in app.tasks.items() if getattr(t, "every_tick", False)}
    # These have threads of their own. A chore that waits for a lock would stop the first two, and
    # the last may take minutes.
    apart = ({"heartbeat": jobs.beat}, {"webhooks": sending.poll}, {"indexing": search_index.poll})
    for each in (chores, *apart):
        threading.Thread(target=_every_tick, args=[each], daemon=True).start()
    worker.start()


def _every_tick(chores: dict[str, Callable[[], object]]) -> None:
    while True:
        for name, chore in chores.items():
            _guarded(name, chore)
        time.sleep(TICK_SECONDS)


def _guarded(name: str, work: Callable[[], object]) -> None:
    try:
        close_old_connections()
        work()
    except Exception as error:
        if outages.behind(error):  # it may be over by the next tick
            log.warning("%s has to wait: %s", name, error)
        else:
            log.exception("%s failed", name)
