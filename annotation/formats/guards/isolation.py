"""Runs a parser in a child process, with a cap on its memory and its processor time.

A few bytes can make a parser ask for gigabytes, and native code that is refused them aborts its
whole process. In a child, that ends one reading and nothing else.
"""

import io
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import IO, Any, BinaryIO, TypeVar

from annotation.formats import limits
from annotation.formats.tables.table import FormatError, TooLarge

T = TypeVar("T")

# Windows cannot cap a process in these ways, so there a parser runs in its caller's process.
AVAILABLE = sys.platform != "win32"
# macOS accepts a limit on memory and ignores it, so there the parent has to watch.
KERNEL_CAPS_MEMORY = sys.platform == "linux"
_WATCH_SECONDS = 0.1
_PIPE_BYTES = 1024**2
# Thread pools and Arrow's own allocator reserve memory that they never use, which would count.
_ENVIRONMENT = {
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "MALLOC_ARENA_MAX": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "RUST_BACKTRACE": "0",
}
# The child imports from the same places as its parent, however that was started.
_START = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import child_main; child_main()"


@dataclass(frozen=True)
class Caps:
    memory: int  # bytes
    seconds: int  # of processor time, from one result to the next
    advice: str  # what to do about a file that needs more

    def out_of_memory(self) -> TooLarge:
        return TooLarge(
            f"The file expands to more than the {limits.in_words(self.memory)} of memory that a "
            f"file of its size may take. {self.advice}"
        )

    def out_of_time(self) -> TooLarge:
        return TooLarge(
            f"Reading the file made no progress in {self.seconds} seconds. {self.advice}"
        )


def stream(
    parse: Callable[[BinaryIO], Iterator[T]], file: BinaryIO, caps: Caps
) -> Generator[T, None, None]:
    """What `parse(file)` yields or raises. `parse` and its results must be fit for pickling.

    The child runs only a little ahead of the caller. It ends when the file or the stream is closed.
    """
    if not AVAILABLE:
        yield from parse(file)
        return
    with _start(file) as child:
        assert child.stdin
        assert child.stdout
        _widen(child.stdout)
        threading.Thread(target=_watch, args=(child, file, caps), daemon=True).start()
        try:
            with child.stdin:
                pickle.dump(caps, child.stdin)
                pickle.dump(parse, child.stdin)
            while True:
                try:
                    kind, value = pickle.load(child.stdout)
                except (EOFError, pickle.UnpicklingError):
                    raise _cause_of_death(child.wait(), caps) from None
                if kind == "end":
                    return
                if kind == "error":
                    raise value
                yield value
        finally:
            child.kill()


def _start(file: BinaryIO) -> "subprocess.Popen[bytes]":
    with ExitStack() as files:
        file.seek(0)
        try:
            descriptor = file.fileno()
        except (AttributeError, io.UnsupportedOperation):  # the file is in memory
            copy = files.enter_context(TemporaryFile())
            shutil.copyfileobj(file, copy)
            copy.flush()
            descriptor = copy.fileno()
        return subprocess.Popen(
            [sys.executable, "-P", "-c", _START, str(descriptor), *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            pass_fds=[descriptor],
            env=os.environ | _ENVIRONMENT,
        )


def _widen(pipe: IO[bytes]) -> None:
    """Let the child read on while its parent stores a batch. Only Linux can, and it may refuse."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


def _watch(child: "subprocess.Popen[bytes]", file: BinaryIO, caps: Caps) -> None:
    """Kill a child once its file is closed, or once it passes a memory cap that the OS ignores."""
    while child.poll() is None:
        if file.closed or (not KERNEL_CAPS_MEMORY and _resident_bytes(child.pid) > caps.memory):
            child.kill()
        time.sleep(_WATCH_SECONDS)


def _resident_bytes(process: int) -> int:
    with suppress(OSError, ValueError):
        listing = subprocess.run(["ps", "-o", "rss=", "-p", str(process)], capture_output=True)
        return int(listing.stdout) * 1024
    return 0


def _cause_of_death(status: int, caps: Caps) -> Exception:
    if status in (-signal.SIGPROF, -signal.SIGALRM):
        return caps.out_of_time()
    if status in (-signal.SIGABRT, -signal.SIGKILL):
        return caps.out_of_memory()
    if status < 0:
        return FormatError("The file is damaged in a way that crashes its reader. Save it again.")
    return RuntimeError(f"the process that reads files ended with status {status}")


def child_main() -> None:
    caps: Caps = pickle.load(sys.stdin.buffer)
    _apply(caps)
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that nothing that a library prints gets among the results

    def send(kind: str, value: Any) -> None:
        _allow(0)  # time spent waiting for the parent does not count
        pickle.dump((kind, value), results, pickle.HIGHEST_PROTOCOL)
        results.flush()
        _allow(caps.seconds)

    try:
        parse = pickle.load(sys.stdin.buffer)
        for value in parse(io.BufferedReader(_SharedFile(int(sys.argv[1])))):
            send("value", value)
    except MemoryError:
        os.abort()  # as native code does; there may be no memory left to report it
    except (FormatError, OSError) as error:
        send("error", error)
    except Exception as error:
        fault = RuntimeError(str(error))
        fault.add_note(traceback.format_exc())
        send("error", fault)
    else:
        send("end", None)


def _apply(caps: Caps) -> None:
    import resource

    # Ignore shutdown signals, or a sound file would be reported as damaged. The child ends anyway
    # once nobody reads its results.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    _allow(caps.seconds)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError, OSError):  # a lower limit is in force, or the system has none
        resource.setrlimit(resource.RLIMIT_DATA, (caps.memory, caps.memory))


def _allow(seconds: int) -> None:
    """Set the timers that kill the process. The OS enforces them, so they stop native code too."""
    signal.setitimer(signal.ITIMER_PROF, seconds)
    signal.setitimer(signal.ITIMER_REAL, 30 * seconds)  # a deadlock uses no processor time


class _SharedFile(io.RawIOBase):
    """Reads the parent's open file without moving the position, which the two processes share."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, os.fstat(self._descriptor).st_size)[whence]
        if position < 0:
            raise OSError("There is no position before the start of a file.")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        data = os.pread(self._descriptor, len(buffer), self._position)
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
