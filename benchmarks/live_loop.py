"""Time and memory from new gold to fresh suggestions, through the real training job.

    python benchmarks/live_loop.py [--gold 1000] [--items 100000] [--jobs 3]
        [--beside CHECKOUT] [--keep FOLDER]

It builds a project on SQLite in a temporary folder. The items are synthetic: 20 words drawn by
Zipf's law. The real embedding job stores them, but its encoder is a stand-in that gives three noisy
vectors of 384 numbers, which depend on the label. Gold is scattered over all shards, as it is after
active learning. Each training job then runs in a process of its own, after 10 more gold labels.
With --beside, the other checkout builds the project, this one upgrades a copy, and they take turns.
Targets: about 2 s as it stands; with --gold 50000 --items 1000000, a third of the time of version
0.1.0 in no more memory.
"""

import argparse
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, nullcontext
from pathlib import Path
from unittest.mock import patch

import numpy as np

from goldsmith import boot

LABELS, SHAPE, VOCABULARY, WORDS = "abcdef", (3, 384), 50_000, 20
HERE = Path(__file__).resolve().parent.parent
FIGURES = re.compile(r"([\d.]+) s of CPU \(([\d.]+) s\).* ([\d.]+) s of CPU, peak ([\d.]+) GB")


class Synthetic:
    """Reads the label off a text's last character, which its n-grams hardly show."""

    name, revision = "synthetic", ""
    centres = np.random.default_rng(0).standard_normal((len(LABELS), *SHAPE), np.float32)
    rng = np.random.default_rng(1)

    def encode(self, documents):
        answers = [LABELS.index(document.text[-1]) for document in documents]
        noise = self.rng.standard_normal((len(answers), *SHAPE), np.float32)
        return self.centres[answers] + 12 * noise


def work_off(project):
    """Run the queued jobs here, as a worker would."""
    from goldsmith.celery import app

    app.loader.import_default_modules()
    while job := project.jobs.filter(state="queued").order_by("pk").first():
        app.tasks[job.task](job.pk)
        job.refresh_from_db()
        assert job.state == "done", job.error


def build(items, gold):
    from annotation.models import Import, Item, Job
    from annotation.workflow.accounts import user_accounts
    from annotation.workflow.core.transactions import batched, insert, locked
    from annotation.workflow.define import projects
    from annotation.workflow.rounds import steering
    from classifier.workflow.auto import control
    from classifier.workflow.trained import schedule

    question = {"name": "label", "labels": [{"name": name} for name in LABELS]}
    lead = projects.create(user_accounts.add_user("lead"), "Loop", "loop", questions=[question])
    project, rng = lead.project, np.random.default_rng(0)
    job = Job.objects.create(project=project, actor=lead, lane="data", state="done")
    source = Import.objects.create(project=project, job=job, finished=True)
    same = {"project": project.pk, "source": source.pk, "lemma": "", "group": ""}
    same |= dict.fromkeys(("bridge", "quoted", "excluded"), False)
    for numbers in batched(range(items), 20_000):
        spellings = rng.zipf(1.2, (len(numbers), WORDS)) % VOCABULARY * 7919 + 4096
        rows = [
            {
                **same,
                "uid": str(n),
                "digest": n,
                "text": " ".join(map("{:x}".format, words)) + LABELS[n // 10 % len(LABELS)],
                "split": {0: "test", 1: "validation"}.get(n % 10, "train"),
            }
            for n, words in zip(numbers, spellings.tolist(), strict=True)
        ]
        with locked(project):
            insert(Item, rows)
    steering.open_main(lead, overlap=1, skip_pilot_reason="A benchmark.")
    work_off(project)
    control.turn_on(lead, "label", Synthetic.name)
    work_off(project)
    while control.status(project, control.access_question(project, "label")).embeddings.under_way:
        schedule.poll()
        work_off(project)
    for split, count in {"train": gold, "validation": gold // 8, "test": gold // 8}.items():
        settle(project, split, count)


def settle(project, split, count):
    """Gold for the next items in the queue's random order."""
    from annotation.models import Entry, Gold
    from annotation.workflow.core import specs
    from annotation.workflow.core.transactions import batched, insert, locked

    (question,) = specs.questions(project)
    waiting = Entry.objects.filter(free__gt=0, ticket=None, item__split=split).order_by("rank")
    same = {"question": question.id, "method": "single", "votes": 1}
    for some in batched(list(waiting.values_list("item", "item__text")[:count])):
        labels = {key: question.find(text[-1]).id for key, text in some}
        with locked(project):
            insert(
                Gold, [{**same, "item": k, "value": v, "label_ids": v} for k, v in labels.items()]
            )
            Entry.objects.filter(item__in=labels).update(free=0, answered=1, ticket=1)


def measure():
    from annotation.models import Annotator, Suggestion
    from annotation.workflow.core import transactions
    from classifier.workflow.auto import control, training
    from classifier.workflow.evaluation import assessment
    from classifier.workflow.trained import runs

    lead, marks, holds = Annotator.objects.get(), [], []
    lead.project.jobs.filter(state="queued").delete()  # a learning curve, which is a job apart

    def mark():
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
        marks.append((time.perf_counter(), time.process_time(), peak))

    def assess(*arguments, real=assessment.assess):
        mark()
        real(*arguments)
        mark()

    @contextmanager
    def locked(project):
        began = time.process_time()
        with transactions.locked(project):
            yield project
        holds.append(time.process_time() - began)

    settle(lead.project, "train", 10)
    mark()
    job = control.retrain(lead, "label")
    with patch.object(assessment, "assess", assess), patch.object(training, "locked", locked):
        training.jobs.run(job.pk, training.run)
    run = runs.latest(control.access_question(lead.project, "label"))
    assert run
    fresh = Suggestion.objects.filter(source=f"run {run.number}").count()
    (wall, cpu, _), (_, scoring, _) = np.diff(marks, axis=0)
    print(
        f"{run.train_items:,} gold to {fresh} suggestions: {cpu:.2f} s of CPU ({wall:.2f} s), "
        f"longest lock {max(holds) * 1000:.0f} ms of CPU, peak {marks[1][2]:.2f} GB; "
        f"then scoring the run: {scoring:.2f} s of CPU, peak {marks[2][2]:.2f} GB",
        flush=True,
    )


def run(checkout, folder, step, given):
    """One step of the checkout's own copy of this script. Returns what it printed."""
    env = {name: value for name, value in os.environ.items() if "GOLDSMITH_" not in name}
    env |= {"GOLDSMITH_DATA_DIR": str(folder), "GOLDSMITH_BROKER_URL": "memory://localhost"}
    env |= {"PYTHONPATH": str(checkout)}
    command = [sys.executable, "benchmarks/live_loop.py", "--step", step]
    command += ["--gold", str(given.gold), "--items", str(given.items)]
    return subprocess.check_output(command, cwd=checkout, env=env, text=True).strip()


def prepare(checkout, folder, given, source=None):
    """Build the project, or upgrade a copy of `source`, unless it is there already."""
    if folder.exists():
        return
    partial = folder.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    if source:
        shutil.copytree(source, partial)
    run(checkout, partial, "upgrade" if source else "build", given)
    partial.rename(folder)


def compare(scratch, given):
    size = f"{given.gold}-of-{given.items}"
    folders, other = {HERE: scratch / f"here-{size}"}, None
    if given.beside:
        other = folders[given.beside.resolve()] = scratch / f"other-{size}"
        prepare(given.beside, other, given)
    prepare(HERE, folders[HERE], given, other)
    figures = {checkout: [] for checkout in folders}
    for _ in range(given.jobs):
        for checkout, folder in folders.items():
            said = run(checkout, folder, "measure", given)
            print(f"{checkout}: {said}", flush=True)
            figures[checkout].append([float(each) for each in FIGURES.search(said).groups()])
    if given.beside and given.jobs:
        ours, theirs = (np.median(each, axis=0) for each in figures.values())
        cpu, wall, _, peak = theirs / ours
        whole = (theirs[0] + theirs[2]) / (ours[0] + ours[2])
        print(
            f"The other checkout takes {cpu:.2f} times the CPU time ({whole:.2f} with scoring), "
            f"{wall:.2f} times the wall time and {peak:.2f} times the memory."
        )


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--gold", type=int, default=1000, help="in the train split")
    options.add_argument("--items", type=int, default=100_000)
    options.add_argument("--jobs", type=int, default=3)
    options.add_argument("--beside", type=Path, help="another checkout, to measure as well")
    options.add_argument("--keep", help="a folder in which to build the project once")
    options.add_argument("--step", choices=["build", "upgrade", "measure"], help=argparse.SUPPRESS)
    given = options.parse_args()
    if given.step:
        boot.migrate()
        with patch("classifier.workflow.data.encoders.open_encoder", lambda name: Synthetic()):
            if given.step == "build":
                build(given.items, given.gold)
            elif given.step == "measure":
                measure()
        return
    with nullcontext(given.keep) if given.keep else tempfile.TemporaryDirectory() as scratch:
        Path(scratch).mkdir(parents=True, exist_ok=True)
        compare(Path(scratch).resolve(), given)


if __name__ == "__main__":
    main()
