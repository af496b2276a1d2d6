"""A real PostgreSQL and a real Redis on free loopback ports, and their fixtures."""

import os
import pwd
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import psycopg
import pytest
from redis import Redis as RedisClient
from redis import RedisError

from tests.support import schemas
from tests.support.server import PATIENCE, free_port, wait_for


def lacking(what):
    """A developer may go without a program. CI may not, or it would pass on fewer tests."""
    stop = pytest.fail if os.environ.get("CI") else pytest.skip
    stop(what)


class Service:
    """Runs inside `with`. Its port and its folder outlast `stop` and `start`."""

    stop_signal = signal.SIGTERM
    crash_signal = signal.SIGKILL

    def __init__(self):
        self.port = free_port()
        self.process = None
        self.account = {}

    def __enter__(self):
        with ExitStack() as undo:
            # Not under pytest's folder, which no other account may enter.
            self.folder = Path(tempfile.mkdtemp(prefix="goldsmith-service-"))
            undo.callback(shutil.rmtree, self.folder, ignore_errors=True)
            undo.callback(self.stop, crash=True)
            self._prepare()
            self.start()
            self._undo = undo.pop_all()
        return self

    def __exit__(self, *error):
        self._undo.close()

    @property
    def running(self):
        return self.process is not None and self.process.poll() is None

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def start(self):
        """Returns once it takes connections. Does nothing if it is running."""
        if self.running:
            return
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                self._command(),
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **self.account,
            )

        def ready():
            assert self.running, f"{type(self).__name__} stopped:\n{self.log}"
            return self._answers()

        wait_for(ready, type(self).__name__)

    def stop(self, *, crash=False):
        """Cuts off its clients. With `crash` it has no time to tidy up."""
        if self.running:
            self.process.send_signal(self.crash_signal if crash else self.stop_signal)
            self.process.wait(PATIENCE)

    def restart(self, *, crash=False):
        self.stop(crash=crash)
        self.start()

    def _prepare(self):
        pass


class Postgres(Service):
    stop_signal = signal.SIGINT
    crash_signal = signal.SIGQUIT  # SIGKILL would leave its children behind

    def __init__(self):
        super().__init__()
        self.programs = self.find() or lacking("No PostgreSQL: put its `initdb` on PATH.")
        self.numbers = count(1)
        self.template = None
        if os.geteuid() == 0:  # which PostgreSQL refuses
            nobody = pwd.getpwnam("nobody")
            self.account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

    @staticmethod
    def find():
        """The folder of its programs, if it is installed. Debian keeps them off PATH."""
        if initdb := shutil.which("initdb"):
            return Path(initdb).resolve().parent
        debian = [initdb.parent for initdb in Path("/usr/lib/postgresql").glob("*/bin/initdb")]
        return max(debian, key=lambda folder: float(folder.parent.name), default=None)

    def url(self, database="postgres"):
        return f"postgres://goldsmith@127.0.0.1:{self.port}/{database}"

    def new_database(self, like=None):
        """The URL of an empty database, or of a copy of the idle one whose URL is `like`."""
        name = f"goldsmith_{next(self.numbers)}"
        template = like.rpartition("/")[2] if like else "template1"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    def migrated_database(self):
        """The URL of a database with our tables and no rows."""
        if not self.template:
            schemas.fill_postgres(self, url := self.new_database())
            self.template = url
        return self.new_database(like=self.template)

    def _prepare(self):
        if self.account:
            os.chown(self.folder, self.account["user"], self.account["group"])
        locale = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
        options = ["--username=goldsmith", "--auth=trust", "--no-sync", f"--locale={locale}"]
        done = subprocess.run(
            [self.programs / "initdb", *options, "data"],
            cwd=self.folder,
            capture_output=True,
            text=True,
            **self.account,
        )
        assert done.returncode == 0, done.stderr

    def _command(self):
        # Without fsync (-F) a commit still outlasts the server's crash, if not the machine's.
        address = ["-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        return [self.programs / "postgres", "-D", "data", "-F", *address]

    def _answers(self):
        try:
            psycopg.connect(self.url()).close()
        except psycopg.OperationalError:
            return False
        return True


class Redis(Service):
    """Saves nothing, so a restart loses every message."""

    def __init__(self):
        super().__init__()
        self.program = shutil.which("redis-server") or lacking("No `redis-server` on PATH.")
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def _command(self):
        return [self.program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]

    def _answers(self):
        try:
            with RedisClient.from_url(self.url) as client:
                return client.ping()
        except RedisError:
            return False


@pytest.fixture(scope="session")
def shared_postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres(shared_postgres):
    """A test may stop it: it is started again for the next."""
    yield shared_postgres
    shared_postgres.start()


@pytest.fixture
def postgres_url(postgres):
    """An empty database."""
    return postgres.new_database()


@pytest.fixture
def redis():
    with Redis() as server:
        yield server
