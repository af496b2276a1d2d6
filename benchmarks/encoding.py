"""The encoder's speed and memory beside sentence-transformers, and what 8 bits cost in accuracy.

    python benchmarks/encoding.py DATA [--peer FOLDER] [--beside CHECKOUT] [--threads N]
    python benchmarks/encoding.py DATA --accuracy trec cr banking77:3000 wnut17 [--cache FOLDER]

FOLDER is made by `pip install --no-deps --target FOLDER sentence-transformers`, so that both use
the same torch. Each program runs in a process of its own, on the CPU, with the same model, prefix,
threads and limit of 256 tokens. Short texts are sentences of DATA/text/mr, and long ones twelve of
them together. The peer gets all texts in one call, and Goldsmith 250 at a time, as from its worker.

--accuracy trains the auto model on vectors in float32, in 8 bits, and on both: as a model saved
earlier meets new vectors, and as a project holds some of each. NAME:N takes N train and test items.
"""

import argparse
import csv
import hashlib
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

HERE = Path(__file__).resolve().parents[1]
PEER, STEP, FEW, SEEDS = "sentence-transformers", 250, 100, 20


def rows_of(path: Path, most: int | None = None) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    Random(0).shuffle(rows)
    return rows[:most]


def opened(program: str, name: str) -> Callable[[list[str]], Any]:
    from classifier.learning.documents import Document

    try:
        from classifier.learning.encoders import encoder
    except ImportError:  # version 0.1.0
        from classifier.learning import encoder

    if program == PEER:
        from sentence_transformers import SentenceTransformer

        model = SentenceTransformer(str(encoder.locate(name)), device="cpu")
        model.max_seq_length = encoder.MAX_TOKENS
        return lambda texts: model.encode(texts, prompt=encoder.prefix_for(name))
    encode = encoder.open_encoder(name).encode
    return lambda texts: [
        encode([Document(text) for text in texts[at : at + STEP]])
        for at in range(0, len(texts), STEP)
    ]


def timed(asked: argparse.Namespace) -> dict[str, tuple[float, float]]:
    """Wall and CPU seconds."""
    sentences = [row["text"] for row in rows_of(asked.data / "text/mr/train.csv")]
    long = [" ".join(sentences[12 * n : 12 * n + 12]) for n in range(asked.texts // 10)]
    found, last = {}, (time.perf_counter(), time.process_time())
    encode = opened(asked.program, asked.encoder)
    for part, texts in {"start": ["a"], "short": sentences[: asked.texts], "long": long}.items():
        encode(texts)
        now = time.perf_counter(), time.process_time()
        found[part], last = (now[0] - last[0], now[1] - last[1]), now
    return found


def speed(asked: argparse.Namespace) -> None:
    programs = {"Goldsmith": [HERE]}
    programs |= {PEER: [HERE, asked.peer.resolve()]} if asked.peer else {}
    programs |= {"the other checkout": [asked.beside.resolve()]} if asked.beside else {}
    counts, results = {"short": asked.texts, "long": asked.texts // 10}, {}
    print(f"{asked.encoder} on {asked.threads} threads; in brackets, by CPU time")
    print(f"program | seconds to start | {' | '.join(f'{n} texts a second' for n in counts)} | MB")
    for program, paths in programs.items():
        own = dict.fromkeys(("OMP_NUM_THREADS", "RAYON_NUM_THREADS"), str(asked.threads))
        own |= {"PYTHONPATH": os.pathsep.join(map(str, paths)), "CUDA_VISIBLE_DEVICES": ""}
        own |= {"HF_HUB_DISABLE_PROGRESS_BARS": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
        command = [sys.executable, __file__, *sys.argv[1:], "--program", program]
        with subprocess.Popen(command, env=os.environ | own, stdout=subprocess.PIPE) as child:
            said = child.stdout.read()
            _, status, usage = os.wait4(child.pid, 0)
        if status:
            sys.exit(f"{program} failed.")
        found = results[program] = json.loads(said.splitlines()[-1])
        cells = [found["start"], *([n / s for s in found[part]] for part, n in counts.items())]
        shown = (f"{wall:.1f} ({cpu:.1f})" for wall, cpu in cells)
        print(program, *shown, usage.ru_maxrss >> 10, sep=" | ", flush=True)
    ours = results.pop("Goldsmith")
    for program, theirs in results.items():
        for part in counts:
            wall, cpu = (a / b for a, b in zip(theirs[part], ours[part], strict=True))
            print(f"{part} texts: {wall:.2f} ({cpu:.2f}) times the speed of {program}")


def both_encoders(name: str) -> tuple[Any, Any]:
    """In float32, and in 8 bits."""
    from classifier.learning.encoders.encoder import open_encoder
    from classifier.learning.encoders.float_network import FloatNetwork

    quick = open_encoder(name)
    if isinstance(quick.network, FloatNetwork):
        sys.exit(f"{name} does not run in 8 bits here.")
    exact = copy(quick)
    exact.network = FloatNetwork(quick.model, quick.tokenizer)
    return exact, quick


def choices(corpus: str, most: int | None, asked: argparse.Namespace) -> None:
    import numpy as np

    from classifier.learning.documents import Document, describe_label
    from classifier.learning.encoders import languages
    from classifier.learning.encoders.feature_space import fit_space
    from classifier.learning.encoders.features import Features, concatenate, featurize
    from classifier.learning.learners import auto

    splits = [rows_of(asked.data / f"text/{corpus}/{n}.csv", most) for n in ("train", "test")]
    labels = sorted({row["label"] for rows in splits for row in rows})
    answers, truth = (np.array([labels.index(row["label"]) for row in rows]) for rows in splits)
    parts = [[Document(row["text"]) for row in rows] for rows in splits]
    parts.append([describe_label(label) for label in labels])
    name = languages.fitting_encoder(languages.foreign_share(d.text for d in parts[0][:300]))
    exact, quick = both_encoders(name)

    def in_float32(documents: list[Document]) -> Features:
        if not asked.cache:
            return featurize(documents, exact)
        path = asked.cache / hashlib.sha256(repr((name, documents)).encode()).hexdigest()[:16]
        if not path.exists():
            asked.cache.mkdir(parents=True, exist_ok=True)
            path.write_bytes(featurize(documents, exact).to_bytes())
        return Features.from_bytes(path.read_bytes())

    old, new = [in_float32(each) for each in parts], [featurize(each, quick) for each in parts]
    mixed = [
        concatenate([a[: len(a) // 2], b[len(b) // 2 :]]) for a, b in zip(old, new, strict=True)
    ]
    spaces = [fit_space(each[0], np.random.default_rng(0)) for each in (old, new, mixed)]
    for size, seeds in ((max(FEW, 3 * len(labels)), SEEDS), (len(answers), 1)):
        said = []
        for seed in range(seeds):
            rows = np.random.default_rng(seed).permutation(len(answers))[:size]
            first, second, third = (
                auto.train(
                    labels, named, space, pool[rows], answers[rows], np.random.default_rng(seed)
                ).model
                for (pool, _, named), space in zip((old, new, mixed), spaces, strict=True)
            )
            uses = ((first, old), (second, new), (first, new), (third, mixed))
            said.append([model.score(each[1]).argmax(axis=1) for model, each in uses])
        right = 100 * (np.array(said) == truth).mean(axis=0)  # ways × test items
        gains = right[1:] - right[0]
        margins = 1.96 * gains.std(axis=1) / len(truth) ** 0.5
        cells = (f"{g:+.2f} ± {m:.2f}" for g, m in zip(gains.mean(axis=1), margins, strict=True))
        changed = np.mean([each[0] != each[2] for each in said])
        title = f"{corpus} | {size} | {len(truth)} | {right[0].mean():.2f}"
        print(title, *cells, f"{changed:.1%}", sep=" | ", flush=True)


def tokens(corpus: str, most: int | None, asked: argparse.Namespace) -> None:
    import numpy as np
    from other_kinds import TASKS

    from annotation.kinds import scorer_of
    from classifier.learning.encoders.feature_space import fit_space
    from classifier.learning.encoders.features import featurize
    from classifier.learning.learners.base import Batch, Example, TrainingData
    from classifier.learning.learners.registry import LEARNERS

    task, (exact, quick) = TASKS[corpus](asked.data, False), both_encoders(asked.encoder)
    exact.revision += " in float32"  # or the tagger would recall the other's vectors
    train, test = (np.random.default_rng(0).permutation(r)[:most] for r in (task.train, task.test))
    examples, learner = [Example(each) for each in task.passages], LEARNERS[task.question.kind]
    documents = [each.document for each in examples]
    batch, models = Batch(featurize(documents), examples), []
    for encoder in (exact, quick):
        rng = np.random.default_rng(0)
        space = fit_space(featurize(documents[:10], encoder), rng)
        gold, values = replace(batch[train], opener=lambda _, e=encoder: e), task.values
        named = featurize(learner.describe(task.question), encoder)
        data = TrainingData(task.question, space, gold, [values[row] for row in train], named)
        models.append(learner.train(data, rng).model)
    scores = []
    for model, encoder in ((models[0], exact), (models[1], quick), (models[0], quick)):
        found = model.predict(replace(batch[test], opener=lambda _, e=encoder: e))
        pairs = [(task.values[row], each.value) for row, each in zip(test, found, strict=True)]
        scores.append(100 * scorer_of(task.question).score(pairs).measures[0].estimate.value)
    cells = (f"{each - scores[0]:+.2f}" for each in scores[1:])
    print(corpus, len(train), len(test), f"{scores[0]:.2f}", *cells, sep=" | ", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--peer", type=Path, help="a folder that holds sentence-transformers")
    parser.add_argument("--beside", type=Path, help="another checkout, to measure as well")
    parser.add_argument("--encoder", default="intfloat/e5-small-v2")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--texts", type=int, default=2000, help="short ones; a tenth as many long")
    parser.add_argument("--accuracy", nargs="+", metavar="CORPUS")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the float32 features")
    parser.add_argument("--program", help=argparse.SUPPRESS)
    asked = parser.parse_args()
    if asked.program:
        print(json.dumps(timed(asked)))
    elif asked.accuracy:
        print("corpus | labels | test items | float32 | 8 bits | old model | mixed | its changes")
        for corpus, _, most in (each.partition(":") for each in asked.accuracy):
            measure = tokens if (asked.data / "tokens" / corpus).is_dir() else choices
            measure(corpus, int(most) if most else None, asked)
    else:
        speed(asked)


if __name__ == "__main__":
    main()
