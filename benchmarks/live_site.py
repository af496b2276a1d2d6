"""A running server with one project, and people who label in it over kept-alive connections."""

import json
import os
import statistics
import tempfile
import time
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from random import Random

from tests.support.server import Server

LABELS = ["positive", "negative", "neutral"]
PROJECT = "projects/reviews/"
WORDS = ["soup", "waiter", "cold", "kind", "bill", "late", "fresh", "loud", "was", "very", "no"]
PASSED_ON = ("GOLDSMITH_DATABASE_URL", "GOLDSMITH_BROKER_URL")


def reviews(numbers):
    """A CSV file of distinct texts, each of about 120 characters."""
    rng = Random(numbers.start)
    lines = (f"r{n},Visit {n}: {' '.join(rng.choices(WORDS, k=20))}\n" for n in numbers)
    return f"id,text\n{''.join(lines)}".encode()


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def summary(cycles):
    cuts = statistics.quantiles([1000 * each for each in cycles], n=100, method="inclusive")
    return (
        f"median {cuts[49]:.1f} ms, 95th percentile {cuts[94]:.1f} ms, "
        f"longest {1000 * max(cycles):.0f} ms, of {len(cycles):,}"
    )


class Person:
    def __init__(self, port, token):
        self.link = HTTPConnection("127.0.0.1", port, timeout=120)
        self.headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self.rng, self.held, self.answered = Random(token), {}, []

    def call(self, method, path, body):
        self.link.request(method, f"/api/v1/{path}", json.dumps(body).encode(), self.headers)
        reply = self.link.getresponse()
        content = reply.read()
        if reply.status != 200:
            raise OSError(f"{method} {path} gave {reply.status}: {content[:200]!r}")
        return json.loads(content)

    def begin(self):
        self.link.close()  # the server may have dropped an idle one
        self.take()

    def take(self):
        (self.held,) = self.call("POST", PROJECT + "next/", {"count": 1})["assignments"]

    def cycle(self):
        """Answer, and get the next item."""
        answers = {"answers": {"label": self.rng.choice(LABELS)}}
        self.call("PUT", f"assignments/{self.held['id']}/annotation/", answers)
        self.answered.append(self.held["item"]["id"])
        self.take()

    def cycles(self, count):
        self.begin()
        return [seconds(self.cycle) for _ in range(count)]


class Site:
    def __init__(self, server, annotators):
        self.server, self.items = server, 0
        names = [f"annotator{n}" for n in range(annotators)]
        accounts = server.add_users("lead", *names)
        self.lead = accounts["lead"]
        question = {"name": "label", "kind": "choice", "labels": LABELS}
        self.lead.post("projects/", {"slug": "reviews", "name": "Reviews", "questions": [question]})
        for name in names:
            self.lead.post(PROJECT + "members/", {"username": name, "role": "annotator"})
        self.team = [Person(server.port, accounts[name].token) for name in names]

    def next_file(self, count):
        self.items += count
        return reviews(range(self.items - count, self.items))

    def upload(self, content):
        return self.lead.upload(PROJECT + "imports/", "reviews.csv", content)

    def open_round(self, overlap=3):
        plan = {"kind": "main", "overlap": overlap, "skip_pilot_reason": "A benchmark."}
        self.wait(self.lead.post(PROJECT + "rounds/", plan)["job"])

    def fill(self, items):
        self.wait(self.upload(self.next_file(items)))
        self.open_round()

    def state(self, job):
        job = self.lead.get(f"jobs/{job['id']}/")
        assert job["state"] in ("queued", "running", "done"), job
        return job["state"]

    def wait(self, job):
        while self.state(job) != "done":
            time.sleep(0.1)


@contextmanager
def site(annotators, checkout=None):
    """On SQLite, unless GOLDSMITH_DATABASE_URL names an empty database.

    The server runs the code of another `checkout` if one is given.
    """
    settings = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
    if checkout:
        settings |= {"PYTHONPATH": str(checkout.resolve()), "migrated": False}
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder), "--processes", "2", **settings) as server,
    ):
        yield Site(server, annotators)
