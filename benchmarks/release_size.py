"""Time and peak memory of a release of a large project, beside another checkout.

Usage: python benchmarks/release_size.py TEXTS.csv ITEMS [--beside CHECKOUT] [--keep FOLDER]

The texts (a column `text`) are repeated with a running number. Every item has gold, and one in
ten has three annotations. Each step runs in a process of its own, on SQLite in a scratch folder.
Each checkout fills its own database, with the same data.
"""

import argparse
import csv
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path
from random import Random
from typing import Any

HERE = Path(__file__).resolve().parents[1]
STEPS = ("nothing", "scan", "checklist", "release", "verify", "compare")
FILL_BATCH = 20_000
Row = dict[str, Any]


def insert(example: Any, rows: list[Row]) -> None:
    """Insert copies of `example` that differ in the columns of `rows`, in any version's schema."""
    from django.db import connection

    if not rows:
        return
    same = [each for each in example._meta.fields if each.column not in ("id", *rows[0])]
    same = [each for each in same if not each.has_db_default()]
    values = [each.get_db_prep_save(getattr(example, each.attname), connection) for each in same]
    columns = [f'"{name}"' for name in (*rows[0], *(each.column for each in same))]
    marks = ", ".join("?" * len(columns))
    connection.connection.executemany(
        f"INSERT INTO {example._meta.db_table} ({', '.join(columns)}) VALUES ({marks})",
        ([*row.values(), *values] for row in rows),
    )


def fill(texts: list[str], size: int, one_in: int) -> None:
    from django.db import transaction
    from django.utils import timezone

    from annotation import models as m

    try:
        from annotation.workflow.core.texts import digest
    except ImportError:  # version 0.1.0
        from annotation.workflow.texts import digest  # type: ignore[no-redef]

    project = m.Project.objects.create(slug="large", name="Large")
    people = [project.annotators.create(name=f"person{n}", role="lead") for n in range(3)]
    question = project.questions.create(name="label", kind="choice", position=0)
    labels = [question.labels.create(name=name, position=0).pk for name in "abc"]
    job = project.jobs.create(actor=people[0], state="done")
    source = project.imports.create(job=job, finished=True)
    main = project.rounds.create(number=1, kind="main", overlap=3, guideline_version=0)
    rng, now, splits = Random(0), timezone.now(), m.Split.values
    annotation = m.Annotation(
        **{"round": main, "standing": "counted", "picked": "random", "guideline_version": 0},
        **{"created_at": now, "updated_at": now},
    )
    for first in range(1, size + 1, FILL_BATCH):
        items, gold, entries, leases, answers = [], [], [], [], []
        for n in range(first, min(first + FILL_BATCH, size + 1)):
            text = f"{texts[n % len(texts)]} {n - (n % 100 == 0) * len(texts)}"
            text += f" p{n}@example.org" * (n % 1000 == 1)
            label, hashed = rng.choice(labels), digest(text)
            split = splits[max(hashed % 10 - 7, 0)]
            items.append({"id": n, "uid": str(n), "text": text, "digest": hashed, "split": split})
            gold.append({"item_id": n, "value": json.dumps(label), "label_ids": label})
            if n % one_in:
                continue
            entries.append({"id": n, "item_id": n})
            for key, person in enumerate(people, 3 * n):
                given = {question.pk: label if rng.random() < 0.8 else rng.choice(labels)}
                leases.append({"id": key, "entry_id": n, "annotator_id": person.pk})
                answers.append(
                    {"assignment_id": key, "item_id": n, "annotator_id": person.pk}
                    | {"answers": json.dumps(given)}
                )
        with transaction.atomic():
            insert(m.Item(project=project, source=source), items)
            insert(m.Gold(question=question, method="single", votes=1), gold)
            insert(m.Entry(round=main, planned=3, free=0, draw=0, blind=True, rank=0), entries)
            insert(m.Assignment(leased_at=now), leases)
            insert(annotation, answers)


def step(asked: argparse.Namespace) -> Row:
    """Runs in a process that imports the checkout to be measured."""
    from goldsmith import boot

    boot.setup()
    from annotation import jobs
    from annotation.models import Annotator, Item, Release
    from annotation.workflow.release import checklist, comparison, releases, scans
    from goldsmith.commands import verify

    def run(task: str, work: Any, **arguments: Any) -> None:
        lead = Annotator.objects.all()[0]
        lead.project.jobs.filter(state="running").update(state="cancelled")  # a run cut short
        job = lead.project.jobs.create(actor=lead, task=task, lane="data", arguments=arguments)
        jobs.run(job.pk, work)
        job.refresh_from_db()
        assert job.state == "done", job.error

    wall, cpu, found = time.perf_counter(), time.process_time(), {}
    if asked.step == "fill":
        boot.migrate()
        if not Annotator.objects.exists():
            with asked.texts.open(encoding="utf-8", newline="") as file:
                fill([row["text"] for row in csv.DictReader(file)], asked.items, asked.one_in)
        assert Item.objects.count() == asked.items, "Filling was cut short: delete the folder."
    elif asked.step == "scan":
        run(scans.TASK, scans.run)
    elif asked.step == "checklist":
        checklist.of(Annotator.objects.all()[0].project)
    elif asked.step == "release":
        for earlier in Release.objects.all():  # of a folder that was kept
            earlier.file.delete(save=False)
            earlier.delete()
        run("build_release", releases.build, version="1", notes="", details={})
        found["zip"] = Release.objects.get().size / 2**20
    elif asked.step == "verify":
        verify.command([Release.objects.get().file.path], standalone_mode=False)
    elif asked.step == "compare":
        comparison.compare(Release.objects.get(), Release.objects.get())
    own, children = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return found | {
        "wall": time.perf_counter() - wall,
        "cpu": time.process_time() - cpu + children.ru_utime + children.ru_stime,
        "mb": (own.ru_maxrss + children.ru_maxrss) >> 10,
    }


def study(checkout: Path, folder: Path, asked: argparse.Namespace) -> dict[str, Row]:
    env = {k: v for k, v in os.environ.items() if not k.startswith("GOLDSMITH_")}
    env |= {"GOLDSMITH_DATA_DIR": str(folder), "PYTHONPATH": str(checkout)}
    command = [sys.executable, str(Path(__file__).resolve()), str(asked.texts.resolve())]
    command += [str(asked.items), "--one-in", str(asked.one_in), "--step"]
    print(f"\n{asked.items:,} items, in {checkout}\n{'':12}  wall s   CPU s     MB", flush=True)
    results = {}
    for name in ("fill", *asked.steps):
        said = subprocess.check_output([*command, name], cwd=checkout, env=env)
        found = results[name] = json.loads(said.splitlines()[-1])
        size = f"  a zip of {found['zip']:.1f} MB" if "zip" in found else ""
        print(
            f"  {name:10}{found['wall']:8.1f}{found['cpu']:8.1f}{found['mb']:7}{size}", flush=True
        )
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path)
    parser.add_argument("items", type=int)
    parser.add_argument("--beside", type=Path, help="another checkout, to measure as well")
    parser.add_argument("--one-in", type=int, default=10, help="1 to annotate every item")
    parser.add_argument("--steps", nargs="*", choices=STEPS, default=STEPS, help="none: only fill")
    parser.add_argument("--keep", help="a folder in which to build the projects once")
    parser.add_argument("--step", help=argparse.SUPPRESS)
    asked = parser.parse_args()
    if asked.step:
        print(json.dumps(step(asked)))
        return
    with nullcontext(asked.keep) if asked.keep else tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve() / f"{asked.items}-{asked.one_in}"
        folder.mkdir(parents=True, exist_ok=True)
        ours = study(HERE, folder / "here", asked)
        if not asked.beside:
            return
        theirs = study(asked.beside.resolve(), folder / "other", asked)
        print("\nThe other checkout, as multiples of this one:")
        for name in asked.steps:
            ratios = (theirs[name][key] / ours[name][key] for key in ("wall", "cpu", "mb"))
            print("  {:10}{:8.2f}{:8.2f}{:7.2f}".format(name, *ratios))


if __name__ == "__main__":
    main()
