"""Makes .venv, and installs into it when the requirements have changed."""

import fcntl
import hashlib
import subprocess
import sys
import venv
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
REQUIREMENTS = ROOT / "requirements.txt"
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
STAMP = VENV / "installed"
# A first install that is cut off can leave half a package, which pip would take for a whole one.
UNFINISHED = VENV / "unfinished"


def fingerprint() -> str:
    # The folder counts too, as the editable install points at it.
    parts = [bytes(ROOT), REQUIREMENTS.read_bytes(), (ROOT / "pyproject.toml").read_bytes()]
    return hashlib.sha256(b"\0".join(parts)).hexdigest()


def is_usable() -> bool:
    probe = "import sys, pip; assert sys.version_info >= (3, 11) and sys.prefix != sys.base_prefix"
    if UNFINISHED.exists() or not PYTHON.exists():
        return False
    return subprocess.run([PYTHON, "-I", "-c", probe], capture_output=True).returncode == 0


def create() -> None:
    if find_spec("ensurepip") is None:
        package = f"python3.{sys.version_info.minor}-venv"
        sys.exit(f"This Python cannot make virtual environments. On Debian, install {package}.")
    print("Making .venv…", file=sys.stderr)
    venv.create(VENV, clear=True, symlinks=True)
    UNFINISHED.touch()
    ensurepip = [PYTHON, "-I", "-m", "ensurepip", "--default-pip"]
    done = subprocess.run(ensurepip, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"Could not put pip in {VENV}:\n{done.stderr}")


def pip_install(*words: str | Path) -> None:
    pip = [PYTHON, "-I", "-m", "pip", "--disable-pip-version-check", "install", "--quiet"]
    if subprocess.run([*pip, *words], stdout=sys.stderr).returncode:
        sys.exit("Installing failed; see the message above. It is safe to run this again.")


def main() -> None:
    with REQUIREMENTS.open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # `start` and `test` may be run at once
        if not is_usable():
            create()
        wanted = fingerprint()
        if not STAMP.exists() or STAMP.read_text() != wanted:
            print("Installing packages. The first time takes a few minutes…", file=sys.stderr)
            # Python compiles what it imports, which is a small part of torch and its like.
            pip_install("--no-compile", "--requirement", REQUIREMENTS)
            UNFINISHED.unlink(missing_ok=True)
            pip_install("--no-deps", "--no-build-isolation", "--editable", ROOT)
            STAMP.write_text(wanted)


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(f"Cannot set up {VENV}: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
