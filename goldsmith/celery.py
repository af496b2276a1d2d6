"""The Celery app, and the worker that `goldsmith serve` and `goldsmith worker` run."""

import logging
import os
import socket
import sys
import threading
import time
from contextlib import suppress

from celery import Celery
from kombu.transport import TRANSPORT_ALIASES

log = logging.getLogger(__name__)

TICK_SECONDS = 3
THREADS = 5  # the workbench trains in one of them at most

TRANSPORT_ALIASES["sqla"] = "goldsmith.broker:Transport"
# Celery ranks these above our settings. They are some other project's, and so is their queue.
for _name in ("BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "RESULT_BACKEND"):
    os.environ.pop(f"CELERY_{_name}", None)

# Celery puts the working folder first on the path, where a user's files would shadow modules.
_path = list(sys.path)
app = Celery("goldsmith")
sys.path[:] = _path

app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.set_default()


def work() -> None:
    """Run a worker until the process ends. Django must be set up."""
    os.environ["CELERY_SKIP_CHECKS"] = "1"  # they load every view, which a worker has no use for
    # SciPy looks into torch once it is in `sys.modules`, and fails while another thread is still
    # importing it. So it is imported before there are threads.
    with suppress(ImportError, OSError):
        import torch  # noqa: F401
    # Threads, as NumPy and the database release the GIL, and forking is not safe on macOS.
    # Unlike `app.Worker`, this leaves signals, logging and the terminal to us.
    worker = app.WorkController(pool="threads", concurrency=THREADS)
    threading.Thread(target=_keep_house, daemon=True).start()
    worker.start()


def _keep_house() -> None:
    name = f"{socket.gethostname()}:{os.getpid()}"
    while True:
        for task_name, task in list(app.tasks.items()):
            if getattr(task, "every_tick", False):
                try:
                    task(name)
                except Exception:  # a database that is away now may be back at the next tick
                    log.exception("%s failed", task_name)
        time.sleep(TICK_SECONDS)
