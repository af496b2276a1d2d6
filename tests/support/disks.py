"""Two ways to leave a server no room, neither of which touches the machine's own disk."""

import os
import resource
import subprocess
from contextlib import contextmanager, suppress

from tests.support.services import lacking


@contextmanager
def small_disk(folder):
    """Mounts 32 MB at the folder. Gives whether this account may do that."""
    folder.mkdir()
    command = ["mount", "-t", "tmpfs", "-o", "size=32m", "goldsmith-test", folder]
    mounted = os.geteuid() == 0 and subprocess.run(command, capture_output=True).returncode == 0
    try:
        yield mounted
    finally:
        if mounted:
            subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(folder, room=0):
    """Only for a `small_disk`."""
    assert folder.is_mount()
    ballast = folder / "ballast"
    with ballast.open("wb", buffering=0) as file:
        with suppress(OSError):
            while True:
                file.write(bytes(2**20))
        file.truncate(file.tell() - room)
    try:
        yield
    finally:
        ballast.unlink()


@contextmanager
def quota(processes, room=0):
    """These processes can write to no file beyond its first `room` bytes. Any account may."""
    if not hasattr(resource, "prlimit"):
        lacking("Only Linux can limit a process that is running.")
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    for each in processes:
        resource.prlimit(each, resource.RLIMIT_FSIZE, (room, usual[1]))
    try:
        yield
    finally:
        for each in processes:
            resource.prlimit(each, resource.RLIMIT_FSIZE, usual)
