"""Makes .venv, and installs into it when the requirements have changed."""

import fcntl
import hashlib
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import venv
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
REQUIREMENTS = ROOT / "requirements.txt"
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
STAMP = VENV / "installed"
# A first install that is cut off can leave half a package, which pip would take for a whole one.
UNFINISHED = VENV / "unfinished"
UV = "uv==0.13.15"  # as in the Dockerfile
WITHOUT_TORCH = (
    "Goldsmith runs without torch, as {why}. Labeling is the same, and models learn from "
    "n-grams; encoders and neural networks are off."
)
ONNX = ("flatbuffers", "ml-dtypes", "onnx", "onnxruntime", "protobuf")
WITHOUT_ONNX = "ONNX Runtime could not be installed, so encoders run at about half their speed."


@dataclass(frozen=True)
class Machine:
    system: str  # as `sys.platform`
    processor: str
    release: tuple[int, ...]  # of macOS or of glibc; empty on other systems
    has_nvidia: bool = False

    @classmethod
    def here(cls) -> "Machine":
        library, version = platform.libc_ver()
        release = platform.mac_ver()[0] or (version if library == "glibc" else "")
        has_nvidia = Path("/dev/nvidiactl").exists() or _lists_a_gpu()
        numbers = tuple(map(int, re.findall(r"\d+", release)))
        return cls(sys.platform, platform.machine(), numbers, has_nvidia)

    @property
    def has_torch_wheel(self) -> bool:
        """For the version in requirements.txt."""
        if self.system == "darwin":
            return self.processor == "arm64" and self.release >= (14,)
        return self.processor in ("x86_64", "aarch64") and self.release >= (2, 28)


def _lists_a_gpu() -> bool:
    """Under WSL there is no /dev/nvidiactl."""
    program = shutil.which("nvidia-smi")
    return bool(program and b"GPU 0" in subprocess.run([program, "-L"], capture_output=True).stdout)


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


def succeeds(*words: str | Path, quiet: bool = False) -> bool:
    """Runs a module with the Python of .venv."""
    out = subprocess.DEVNULL if quiet else sys.stderr
    return subprocess.run([PYTHON, "-I", "-m", *words], stdout=out, stderr=out).returncode == 0


def try_pip_install(*words: str | Path, quiet: bool = False) -> bool:
    # Python compiles what it imports, which is a small part of torch and its like.
    pip = ["pip", "--disable-pip-version-check", "install", "--quiet", "--no-compile"]
    return succeeds(*pip, *words, quiet=quiet)


def pip_install(*words: str | Path) -> None:
    if not try_pip_install(*words):
        sys.exit("Installing failed; see the message above. It is safe to run this again.")


def install_requirements(machine: Machine) -> None:
    """torch and ONNX come last and apart, as Goldsmith can do without them."""
    lines = REQUIREMENTS.read_text().splitlines()
    (torch,) = (line for line in lines if line.startswith("torch=="))
    onnx = [line for line in lines if line.partition("==")[0] in ONNX]
    with tempfile.NamedTemporaryFile("w", suffix=".txt") as others:
        others.write("".join(f"{line}\n" for line in lines if line not in (torch, *onnx)))
        others.flush()
        pip_install("--requirement", others.name)
    if not machine.has_torch_wheel:
        why = "there is no build of it for this system"
    elif not install_torch(torch, machine):
        why = f"it could not be installed (to try again, delete {STAMP})"
    else:
        if not try_pip_install("--only-binary", ":all:", *onnx):
            print(WITHOUT_ONNX, file=sys.stderr)
        return
    print(WITHOUT_TORCH.format(why=why), file=sys.stderr)


def install_torch(pin: str, machine: Machine) -> bool:
    """On Linux the usual build brings gigabytes of CUDA, which only an NVIDIA GPU can use."""
    if machine.system != "linux" or machine.has_nvidia:
        return try_pip_install("--constraint", REQUIREMENTS, pin)
    # A build that is on this machine already will do. Then comes the CPU build, if pip has been
    # told where one is. Else uv knows where to find it. What it needs is in requirements.txt.
    return (
        try_pip_install("--no-index", pin, quiet=True)
        or try_pip_install("--no-deps", f"{pin}+cpu", quiet=True)
        or (
            try_pip_install(UV)
            and succeeds(
                *("uv", "pip", "install", "--quiet", "--system-certs", "--python", PYTHON),
                *("--no-deps", "--torch-backend", "cpu", pin),
            )
        )
    )


def main() -> None:
    with REQUIREMENTS.open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # `start` and `test` may be run at once
        if not is_usable():
            create()
        wanted = fingerprint()
        if not STAMP.exists() or STAMP.read_text() != wanted:
            print("Installing packages. The first time takes a few minutes…", file=sys.stderr)
            install_requirements(Machine.here())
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
