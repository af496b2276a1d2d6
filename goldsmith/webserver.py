"""The web server that `goldsmith serve` runs as a child, with an address, a port and a size."""

import sys
from pkgutil import resolve_name

from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

from goldsmith.processes import follow_parent

if __name__ == "__main__":
    follow_parent()
    # A thread that holds a lock in the database must not wait 5 ms for the GIL after each query.
    sys.setswitchinterval(0.0005)
    Granian(
        "goldsmith.wsgi:application",
        address=sys.argv[1],
        port=int(sys.argv[2]),
        interface=Interfaces.WSGI,
        workers=int(sys.argv[3]),
        websockets=False,
        blocking_threads=8,
        log_level=LogLevels.error,
        workers_kill_timeout=1,  # a browser's idle connection would hold it up for longer
    ).serve(target_loader=resolve_name)  # its own loader puts the working folder on the path
