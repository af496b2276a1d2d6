"""Real `goldsmith worker` processes, which a test can hold still at an exact point of a job.

They are forked from a process that has loaded the large libraries, so each starts in a second.
"""

import multiprocessing
import os
import signal
import tempfile
import threading
from contextlib import contextmanager
from importlib import import_module
from pkgutil import resolve_name

from tests.support.server import PATIENCE

LIBRARIES = ["torch", "scipy.optimize", "sklearn.linear_model", "pyarrow.parquet", "psycopg"]
LIBRARIES += ["celery.worker.consumer", "redis", "django.db.models"]
LIBRARIES += ["classifier.learning.learners.registry"]
LIBRARIES += ["annotation.formats.tables.reading", __name__]

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(LIBRARIES)


class Worker:
    """A point is a function, by its full dotted name. It holds only once."""

    def __init__(self, server, hold_after=None):
        self._pipe, theirs = _forks.Pipe()
        log = server.folder / "stderr"
        self.process = _forks.Process(target=_work, args=(server.env, log, theirs, hold_after))
        self.process.start()
        theirs.close()
        self._expect("ready")

    def hold_after(self, *points):
        for point in points:
            self._pipe.send(point)
            self._expect("ready")

    def wait_until_held(self):
        self._expect("held")

    def is_held(self, within):
        return self._pipe.poll(within) and self._pipe.recv() == "held"

    def go_on(self):
        self._pipe.send(None)

    def kill(self):
        self.process.kill()
        self.process.join()
        self._pipe.close()

    def _expect(self, word):
        assert self._pipe.poll(PATIENCE), f"The worker was never {word}."
        assert self._pipe.recv() == word


@contextmanager
def frozen(process):
    """It keeps its connections and answers none, like a host that is swapping or cut off."""
    os.kill(process, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(process, signal.SIGCONT)


def _work(environment, log, pipe, point):
    os.environ.clear()
    os.environ.update(environment)
    os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), 2)
    tempfile.tempdir = None  # TMPDIR may have changed
    import_module("goldsmith.boot").setup()
    released = threading.Semaphore(0)

    def hold_after(point):
        path, _, name = point.rpartition(".")
        owner = resolve_name(path)
        original = getattr(owner, name)

        def holding(*arguments, **options):
            setattr(owner, name, original)
            result = original(*arguments, **options)
            pipe.send("held")
            released.acquire()
            return result

        setattr(owner, name, holding)

    def obey():
        try:
            while True:
                if point := pipe.recv():
                    hold_after(point)
                    pipe.send("ready")
                else:
                    released.release()
        finally:
            os._exit(1)  # the test is gone

    if point:
        hold_after(point)
    pipe.send("ready")
    threading.Thread(target=obey, daemon=True).start()
    import_module("goldsmith.cli").main(["worker"])
