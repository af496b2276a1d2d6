"""Times the first page of the data table under each filter, in a project of a million items.

    python benchmarks/data_table.py --keep FOLDER
    GOLDSMITH_DATABASE_URL=postgres://… python benchmarks/data_table.py --keep FOLDER

Each time is the best of three requests for the whole page. On PostgreSQL, `cpu` leaves out the
server's share. With --import-cost it times an import with and without the index's triggers instead.
"""

import argparse
import os
import re
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import nullcontext
from datetime import date, timedelta
from functools import partial
from typing import Any

TARGET_MS = 300
YESTERDAY = date.today() - timedelta(days=1)
FILTERS = [
    "",
    *("words=parcel", "words=billing", "words=w777", "words=absent", "words=billing+w777"),
    *("words=w77*", "words=parc*", 'words="came on monday"', "words=损坏", "words=item999999"),
    *("metadata=shop=shop 3", "metadata=customer=c4242", "metadata=shop=absent"),
    *("metadata=shop!=shop 3", "metadata=stars>=4", "metadata=date>=2025-09-20"),
    *("metadata=date>=2030-01-01", "metadata=date>=2025-08-12&metadata=date<=2025-08-13"),
    *(f"status={each}" for each in ("unlabeled", "labeled", "gold", "disputed", "flagged")),
    *(f"status={each}" for each in ("overruled", "excluded", "quoted", "reference", "ambiguous")),
    *("split=test", "label=returns", "annotator=person07", "annotator=person07&answer=returns"),
    *("annotator=lead", f"answered_from={YESTERDAY}", "answered_to=2020-01-01"),
    *("imported_to=2020-01-01", "model={model}&differs=true", "model={model}&predicted=other"),
    *("model={model}&max_confidence=0.01", "model={model}&min_confidence=1"),
    *("words=billing&label=returns&metadata=shop=shop 3&model={model}&differs=true",),
    *("disputed=true&flagged=true", r"pattern=w\d{5}", "search=arce", "sort=-id", "sort=-imported"),
    "status=disputed&sort=confidence:{model}&columns=votes&columns=confidence:{model}",
    *("sort=confidence:{model}", "sort=-confidence:{model}"),
    "model={model}&differs=true&sort=-confidence:{model}",
    # No index serves these: they read every item.
    *("pattern=absent", "search=absent", "metadata=stars>=6", 'words="monday on came"'),
    *("status=unlabeled&label=returns", "sort=metadata:date"),
]


def timed(work: Callable[[], Any]) -> tuple[float, float]:
    """Milliseconds on the clock, and of this process's CPU."""
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return 1000 * (time.perf_counter() - wall), 1000 * (time.process_time() - cpu)


def measure(only: str) -> bool:
    from django.contrib.auth.models import User
    from django.test import Client

    from annotation.models import Model

    browser, missed = Client(), []
    browser.force_login(
        User.objects.get(username="lead"), "django.contrib.auth.backends.ModelBackend"
    )

    def visit(query: str) -> None:
        reply = browser.get(f"/projects/large/items/?{query}")
        assert reply.status_code == 200, query
        if b'role="alert"' in reply.content:
            print("   refused:", query)

    visit("search=a")
    print(f"{'':76} wall    cpu")
    for query in filter(re.compile(only).search, FILTERS):
        request = partial(visit, query.replace("{model}", Model.objects.get().key))
        times = [timed(request)]
        times += [timed(request) for _ in range(2 if times[0][0] < 5 * TARGET_MS else 0)]
        wall, cpu = map(min, zip(*times, strict=True))
        print(f"{query[:74]:74} {wall:6.0f} {cpu:6.0f}", flush=True)
        if wall > TARGET_MS:
            missed.append(query)
    print(f"\nOver {TARGET_MS} ms: {', '.join(missed) or 'none'}")
    return not missed


def import_cost(items: int) -> None:
    import large_project
    from django.db import connection

    lead = large_project.Person("lead")
    rows = [{"id": n, "text": f"{large_project.FILLER} {n}", "shop": n % 7} for n in range(items)]
    lead.do("post", "/projects/", slug=large_project.SLUG, name="Warming up")
    lead.do("post", "imports/", file=large_project.as_file(rows[:1000]))
    for slug in ("with", "without"):
        lead.do("post", "/projects/", slug=slug, name=slug)
        upload = partial(
            lead.do, "post", f"/projects/{slug}/imports/", file=large_project.as_file(rows)
        )
        wall, cpu = timed(upload)
        print(f"{items:,} items {slug} the index: {wall / 1000:.1f} s, {cpu / 1000:.1f} s of CPU")
        with connection.cursor() as cursor:
            on = " ON annotation_item" * (connection.vendor == "postgresql")
            cursor.execute(f"DROP TRIGGER IF EXISTS search_added{on}")


def build(items: int) -> None:
    import large_project
    from django.db import connection

    from annotation.models import Project
    from annotation.workflow.core import search_index

    def index() -> None:
        project = Project.objects.get()
        while search_index.index_some(project):
            pass

    large_project.build_varied(items)
    wall, cpu = timed(index)
    print(f"Indexed in {wall / 1000:.0f} s ({cpu / 1000:.0f} s of CPU).")
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE search_terms, search_queue")  # as autovacuum would


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=1_000_000)
    parser.add_argument("--keep", help="a data folder to build once and use again")
    parser.add_argument("--only", default="", help="a regular expression for the filters")
    parser.add_argument("--import-cost", action="store_true", help="needs an empty database")
    asked = parser.parse_args()
    with nullcontext(asked.keep) if asked.keep else tempfile.TemporaryDirectory() as folder:
        os.environ["GOLDSMITH_DATA_DIR"] = folder
        from goldsmith import boot

        boot.migrate()
        import large_project
        from django.conf import settings

        from annotation.models import Item

        settings.ALLOWED_HOSTS = ["testserver"]
        large_project.be_the_worker()
        if asked.import_cost:
            return import_cost(asked.items)
        if not Item.objects.exists():
            build(asked.items)
        sys.exit(not measure(asked.only))


if __name__ == "__main__":
    main()
