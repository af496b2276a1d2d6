"""Empty databases with our tables. Migrating takes seconds, so it is done once and copied."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[2]
KEPT = ROOT / ".pytest_cache" / "schemas"


def copy_sqlite(path):
    def make(draft):
        _migrate(f"sqlite:///{draft}")

    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(_kept("sqlite3", make), path)


def fill_postgres(server, url):
    def make(draft):
        source = server.new_database()
        _migrate(source)
        _run(server.programs / "pg_dump", "--file", draft, source)

    dump = _kept("sql", make)
    _run(server.programs / "psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", "--file", dump, url)


def _kept(suffix, make):
    """The file that `make` writes, made by whichever process needs it first."""
    KEPT.mkdir(parents=True, exist_ok=True)
    path = KEPT / f"{_fingerprint()}.{suffix}"
    with (KEPT / f"{suffix}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            with tempfile.TemporaryDirectory(dir=KEPT) as folder:
                make(draft := Path(folder) / "draft")
                draft.rename(path)
    return path


@cache
def _fingerprint():
    sources = [ROOT / "requirements.txt", *sorted(ROOT.glob("*/migrations/*.py"))]
    return hashlib.sha256(b"\0".join(map(Path.read_bytes, sources))).hexdigest()[:16]


def _migrate(url):
    env = {name: value for name, value in os.environ.items() if not name.startswith("GOLDSMITH_")}
    with tempfile.TemporaryDirectory() as data_dir:
        env |= {"GOLDSMITH_DATA_DIR": data_dir, "GOLDSMITH_DATABASE_URL": url}
        env["DJANGO_SETTINGS_MODULE"] = "goldsmith.settings"
        _run(sys.executable, "-m", "django", "migrate", "--skip-checks", env=env, cwd=ROOT)


def _run(*words, **options):
    done = subprocess.run(words, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
