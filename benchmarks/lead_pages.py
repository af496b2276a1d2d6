"""How long each page takes a lead, in a project with 1,000,000 annotations.

Usage: python benchmarks/lead_pages.py [--keep FOLDER] [--beside CHECKOUT] [--only TEXT]

Pages come from the URL table. Each is timed three times: with no stored result, then after the jobs
that it starts, and then just after three people's answers, which settle an item. The jobs run
between visits, and have a column of their own. With GOLDSMITH_DATABASE_URL, give it an empty
PostgreSQL database. Another checkout builds its own project, with the features that it has.
"""

import argparse
import gc
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

TARGET_MS = 300
# Beside each page as it is: filters and deep pages, which cost differently.
QUERIES = {
    "items": (
        *("page=5000", "search=parcel", "search=nowhere", "status=unlabeled", "status=disputed"),
        *("status=gold&split=test", "status=flagged", "status=overruled", "label={label}"),
    ),
    "disputes": ("page=300", "label={label}", "annotator=person03", "search=billing", "flagged=1"),
    "adjudicate": ("label={label}&after={item}", "round=2"),
    "rulings": ("annotator=person03",),
    "agreement": ("round=1", "annotator=person03", "field=shop&value=shop+3"),
    "agreement-items": ("first=billing&second=other", "first=billing&second=billing&page=9"),
    "predictions": ("split=test",),
    "alt-test": ("round=1",),
    "results": ("model=predictions-1&by=shop",),
    "language-model": ("items=all", "items=labeled&retry=1"),
    "language-model-abstentions": ("page=150",),
    "language-model-labels": ("page=2000",),
    "model-mistakes": ("gold=billing&predicted=other",),
    "workbench-comparison": (
        *("model=run-2&model=auto", "model=auto&model=predictions-1"),
        "model=auto&model=run-2&model=predictions-1&model=language-{prompt}&model=words-{word_list}",
        "model=run-2&model=language-{prompt}&split=test",
    ),
}
# Their jobs take minutes, and run only with --thorough. Else every visit shows the waiting page.
LONG_JOBS = ("/alt-test/",)
NEEDS_QUERY = ("agreement-items", "workbench-comparison")
POLLED = ("jobs/{job}/", "projects/{slug}/jobs/", "projects/{slug}/model/topic/")


@dataclass
class Cost:
    outcome: Any = None
    wall: float = 0
    cpu: float = 0  # of this process, so without PostgreSQL's
    queries: int = 0

    def __str__(self) -> str:
        return f"{self.wall:6.0f} {self.cpu:6.0f} {self.queries:4}"


def cost_of(work: Callable[[], Any], slow_ms: float = 0) -> Cost:
    from django.db import connection

    cost = Cost()

    def count(execute: Any, sql: str, *rest: Any) -> Any:
        cost.queries += 1
        began = time.perf_counter()
        result = execute(sql, *rest)
        if slow_ms and (spent := 1000 * (time.perf_counter() - began)) > slow_ms:
            print(f"  {spent:.0f} ms:", re.sub('annotation_|"', "", sql)[-420:])
        return result

    wall, cpu = time.perf_counter(), time.process_time()
    with connection.execute_wrapper(count):
        cost.outcome = work()
    cost.wall, cost.cpu = 1000 * (time.perf_counter() - wall), 1000 * (time.process_time() - cpu)
    return cost


def routes(patterns: Any, prefix: str = "") -> Iterator[tuple[str, str]]:
    for each in patterns:
        path = prefix + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", str(each.pattern))
        if hasattr(each, "url_patterns"):
            yield from routes(each.url_patterns, path)
        elif each.name and (not path or path.startswith("projects/")):
            yield each.name, path


def addresses() -> Iterator[str]:
    from django.apps import apps
    from django.urls import get_resolver

    def last(model: str, field: str = "pk", **lookup: Any) -> Any:
        with suppress(LookupError):  # another checkout may lack the model
            rows = apps.get_model(model).objects.filter(**lookup).order_by("pk")
            return rows.values_list(field, flat=True).last()

    values = {
        **{"slug": "large", "number": 2, "version": 2, "since": 1, "prediction_set": 1},
        **{name: last(f"annotation.{name}") for name in ("question", "label", "audit", "upload")},
        "item": last("annotation.Dispute", "item"),
        "person": last("annotation.Annotator", role="annotator"),
        "check": last("annotation.SpotCheck"),
        "job": last("annotation.Job", lane="data"),
        "run": last("classifier.Experiment", "number"),
        "prompt": last("classifier.Prompt"),
        "word_list": last("classifier.WordList"),
    }
    for name, path in routes(get_resolver().url_patterns):
        queries = [""] * (name not in NEEDS_QUERY)
        if name != "adjudicate" or "{item}" not in path:
            queries += [f"?{query}" for query in QUERIES.get(name, ())]
        for query in queries:
            if values["prompt"] or "{prompt}" not in query:
                own = values | ({"number": 1} if name == "pilots" else {})
                yield f"/{path}{query}".format(**own)
    yield from (f"/api/v1/{path}".format(**values) for path in POLLED)


def measure(only: str, slow_ms: float, *, thorough: bool) -> bool:
    import large_project
    from django.test import Client

    from annotation.models import Job, StoredResult
    from goldsmith.celery import app

    browser, team = Client(), [large_project.Person(f"person{n:02}") for n in (7, 19, 31)]
    browser.force_login(
        large_project.Person("lead").user, "django.contrib.auth.backends.ModelBackend"
    )
    browser.get("/projects/large/settings/")  # loads the code and the templates
    gc.freeze()  # as the web server does
    pages = list(filter(re.compile(only).search, addresses()))
    waiting = Job.objects.filter(state=Job.State.QUEUED)

    def visit(address: str) -> Cost:
        return cost_of(partial(browser.get, address), slow_ms)

    def first_visit(address: str) -> Cost:
        StoredResult.objects.all().delete()
        cost = visit(address)
        waiting.delete()
        return cost

    def later_visit(address: str) -> tuple[Cost, float]:
        """With the CPU seconds of the jobs before it. One result may lead to the next."""
        cost, seconds = visit(address), 0.0
        if address.endswith(LONG_JOBS) and not thorough:
            waiting.delete()
        while waiting.exists():
            seconds += cost_of(large_project.run_jobs).cpu / 1000
            cost = visit(address)
        return cost, seconds

    def visit_after_answers(address: str) -> Cost:
        for person in team:
            person.answer()
        cost = visit(address)
        waiting.delete()
        return cost

    firsts = list(map(first_visit, pages))
    laters = list(map(later_visit, pages))
    print(f"{'':52} {'first visit':>18} {'its jobs':>8} {'later':>18} {'after an answer':>18}")
    print(f"{'page':48} code {'  wall    cpu  SQL':>18} {'cpu s':>8}" + "   wall    cpu  SQL" * 2)
    slowest = {}
    for address, first, (later, jobs) in zip(pages, firsts, laters, strict=True):
        changed = visit_after_answers(address)
        name, code = address.removeprefix("/projects/large/") or "home", later.outcome.status_code
        print(f"{name[:48]:48} {code:4} {first} {jobs:8.1f} {later} {changed}", flush=True)
        slowest[name] = max(first, later, changed, key=lambda cost: cost.wall)
    print(f"\nEvery tick of a worker:\n{'':53}   wall    cpu  SQL")
    for name, task in app.tasks.items():
        if getattr(task, "every_tick", False):
            print(f"{name:53} {cost_of(partial(task, 'benchmark'), slow_ms)}")
    ranked = sorted(slowest, key=lambda name: -slowest[name].wall)
    missed = [name for name in ranked if slowest[name].wall > TARGET_MS]
    print(f"\nThe slowest of {len(ranked)} addresses:")
    print(*(f"{name[:53]:53} {slowest[name]}" for name in ranked[:5]), sep="\n")
    print(f"Over {TARGET_MS} ms: {', '.join(missed) or 'none'}")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(f"Peak memory, with the jobs: {peak} MiB", flush=True)
    return not missed


def run(folder: Path, asked: argparse.Namespace) -> bool:
    """In the checkout that this process imports. The project is built by a process of its own."""
    os.environ["GOLDSMITH_DATA_DIR"] = str(folder)
    from goldsmith import boot

    boot.migrate()
    sys.path.insert(0, str(Path(boot.__file__).parents[1] / "benchmarks"))
    import large_project
    from django.conf import settings

    from annotation.models import Annotation, Dispute, Item, Job

    settings.ALLOWED_HOSTS = ["testserver"]
    large_project.be_the_worker()
    if asked.step == "build":
        if not Item.objects.exists():
            build = partial(large_project.build, asked.annotations, thorough=asked.thorough)
            built = cost_of(build)
            print(f"Built in {built.wall / 1000:.0f} s ({built.cpu / 1000:.0f} s of CPU).")
        return True
    Job.objects.filter(state__in=Job.ACTIVE).update(state=Job.State.CANCELLED)  # a last run's
    print(*(f"{m.objects.count():,} {m.__name__.lower()}s" for m in (Annotation, Item, Dispute)))
    return measure(asked.only, asked.slow, thorough=asked.thorough)


def study(checkout: Path, folder: Path) -> bool:
    print(f"\nIn {checkout}", flush=True)
    command = [sys.executable, str(Path(__file__).resolve()), *sys.argv[1:], "--keep", str(folder)]
    env = os.environ | {"PYTHONPATH": str(checkout)}
    step = partial(subprocess.run, cwd=checkout, env=env)
    step([*command, "--step", "build"], check=True)
    return not step([*command, "--step", "measure"]).returncode


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--annotations", type=int, default=1_000_000)
    parser.add_argument("--keep", help="a folder in which to build the projects once")
    parser.add_argument("--beside", type=Path, help="another checkout, to measure as well")
    parser.add_argument("--only", default="", help="a regular expression for the addresses")
    parser.add_argument("--thorough", action="store_true", help="train and release on all gold")
    parser.add_argument("--slow", type=float, default=0, help="print queries slower than this ms")
    parser.add_argument("--step", help=argparse.SUPPRESS)
    asked = parser.parse_args()
    if asked.step:
        sys.exit(not run(Path(asked.keep), asked))
    if asked.beside and "GOLDSMITH_DATABASE_URL" in os.environ:
        parser.error("--beside needs a database for each checkout, so it works on SQLite only")
    with nullcontext(asked.keep) if asked.keep else tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        met = study(Path(__file__).resolve().parents[1], folder / "here")
        if asked.beside:
            study(asked.beside.resolve(), folder / "other")
    sys.exit(not met)


if __name__ == "__main__":
    main()
