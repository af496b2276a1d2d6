"""The Celery app, and the worker that `goldsmith serve` and `goldsmith worker` run."""

import logging
import os
import socket
import threading
import time

from celery import Celery
from kombu.transport.sqlalchemy import Transport

log = logging.getLogger(__name__)

TICK_SECONDS = 3
THREADS = 4

# This transport hands its options on to SQLAlchemy, which rejects `polling_interval`.
Transport.polling_interval = 0.1

app = Celery("goldsmith")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.set_default()


def work() -> None:
    """Run a worker until it is stopped. Django must be set up."""
    threading.Thread(target=_keep_house, daemon=True).start()
    # Threads, as NumPy and the database release the GIL, and forking is not safe on macOS.
    app.Worker(pool="threads", concurrency=THREADS, loglevel="WARNING", quiet=True).start()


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
