"""Import, labeling and export through the API of a real server, at overlap 3. Linux only.

    python -m benchmarks.speed [--items 100000 ...] [--beside CHECKOUT]

Each size gets a new server. Labeling starts as soon as the round is open, while the search index is
still being filled. With several sizes, each one's cycle is compared with the first one's.
Processor time is that of all the server's processes, and memory is the worker's with its parser's.
"""

import argparse
import os
import re
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from threading import Event

from benchmarks.live_site import PROJECT, seconds, site, summary

PEOPLE, EACH = 8, 200


class Meter:
    def __init__(self, server):
        self.folders = [Path(f"/proc/{process}") for process in server.processes()]
        (self.worker,) = (f for f in self.folders if b"worker" in (f / "cmdline").read_bytes())

    def processor_seconds(self):
        rows = ((f / "stat").read_text().rpartition(")")[2].split() for f in self.folders)
        return sum(int(n) for row in rows for n in row[11:15]) / os.sysconf("SC_CLK_TCK")

    def peak_mib(self, stop):
        """Watches until `stop` is set, since a parser's figures go when it ends."""
        parser = 0
        while not stop.wait(0.2):
            with suppress(OSError, TypeError):  # a thread or the parser has just ended
                for listing in self.worker.glob("task/*/children"):
                    for child in listing.read_text().split():
                        parser = max(parser, peak_of(Path("/proc", child)))
        return peak_of(self.worker) + parser

    def step(self, name, work):
        before, stop = self.processor_seconds(), Event()
        with ThreadPoolExecutor(1) as pool:
            peak = pool.submit(self.peak_mib, stop)
            try:
                took = seconds(work)
            finally:
                stop.set()
        used = self.processor_seconds() - before
        print(f"{name}: {took:.2f} s, {used:.2f} s of CPU, {peak.result():.0f} MiB", flush=True)
        return took

    def wait_until_idle(self):
        """The worker takes some seconds to load."""
        before = -1
        while (now := self.processor_seconds()) - before > 0.05:
            before = now
            time.sleep(1)


def peak_of(process):
    return int(re.search(r"VmHWM:\s*(\d+)", (process / "status").read_text())[1]) / 1024


def measure(items, checkout):
    """Returns the seconds until the round was open, and the median cycle's."""
    print(f"\n{items:,} items, {checkout or 'this checkout'}")
    with site(PEOPLE, checkout) as live, ThreadPoolExecutor(PEOPLE) as pool:
        content, meter = live.next_file(items), Meter(live.server)
        meter.wait_until_idle()
        ready = meter.step("import", lambda: live.wait(live.upload(content)))
        ready += meter.step("opening the round", live.open_round)
        cycles = live.team[0].cycles(EACH)
        print(f"answer and next item: {summary(cycles)}")

        took = seconds(lambda: list(pool.map(lambda person: person.cycles(EACH), live.team)))
        print(f"answers a second, {PEOPLE} people: {PEOPLE * EACH / took:.0f}")

        exported = []
        took = seconds(lambda: exported.append(live.lead.get(PROJECT + "exports/items.jsonl")))
        assert exported[0].count(b"\n") == items
        print(f"export: {took:.2f} s", flush=True)
    return ready, statistics.median(cycles)


def main(items, beside):
    cycles = []
    for size in items:
        ready, cycle = measure(size, None)
        if cycles:
            print(f"The cycle takes {cycle / cycles[0]:.2f} times that at {items[0]:,} items.")
        cycles.append(cycle)
        if beside:
            theirs, _ = measure(size, beside)
            print(f"Import and opening take {ready:.2f} s here, and {theirs:.2f} s there.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, nargs="+", default=[100_000])
    parser.add_argument("--beside", type=Path, help="another checkout, to measure as well")
    main(**vars(parser.parse_args()))
