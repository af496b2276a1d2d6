"""Accuracy and calibration of the auto model's solver for much gold, on real texts.

    python benchmarks/large_gold.py DATA [--beside CHECKOUT] [--corpora banking77+mr subj ...]

Corpora that are joined by "+" make one task with all of their labels. A fifth of the training
files is held out, and no test file is read. The solver takes over past 12,000 gold items. A smaller
task stands in for 50,000: it is given to that solver with a like share of its rows as anchors and
in the Gram matrix. The other checkout gets the same features, rows and seeds.

Of the gold, 2% is given a random other label. "errors" is the share of these among as many of the
most doubtful items.
"""

import os
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np

HELD_OUT, WRONG, BINS = 0.2, 0.02, 10
MAX_EXACT = 12_000
HERE = Path(__file__).resolve().parent.parent
# For the features, the space, the model, and the limits of the exact and the large solver.
MODULES = ["encoders.features", "encoders.feature_space", "learners.auto"]
MODULES += ["learners.ridge.regression", "learners.ridge.large_vectors"]
MODULES_OF_FIRST_VERSION = ["features", "space", "auto", "fitting", "large"]


def measure(folder: Path, seed: int) -> None:
    """In either checkout, on the features that `main` has written."""
    names = MODULES if find_spec("classifier.learning.encoders") else MODULES_OF_FIRST_VERSION
    stored, spaces, auto, exact, large = (import_module(f"classifier.learning.{n}") for n in names)
    items, descriptions = (
        stored.Features.from_bytes((folder / name).read_bytes()) for name in ("items", "labels")
    )
    truth, labels = np.load(folder / "truth.npy"), len(descriptions)
    rng = np.random.default_rng(seed)
    new, known = np.split(rng.permutation(len(items)), [int(HELD_OUT * len(items))])
    given, wrong = truth[known], int(WRONG * len(known))
    given[:wrong] = (given[:wrong] + rng.integers(1, labels, wrong)) % labels
    if len(known) <= MAX_EXACT:
        vars(exact).update(MAX_EXACT=0, MOST_EXACT=0)  # the latter is its name in version 0.1.0
        vars(large).update(ANCHORS=len(known) // 12, MIN_SUMMED=len(known) // 4)
    gold, began = items[known], time.process_time()
    space = spaces.fit_space(gold, rng)
    training = auto.train(list(map(str, range(labels))), descriptions, space, gold, given, rng)
    seconds, chances = time.process_time() - began, training.model.score(items[new])

    right, sure = chances.argmax(axis=1) == truth[new], chances.max(axis=1)
    gaps = np.bincount(np.minimum(sure * BINS, BINS - 1).astype(int), right - sure)
    loss = -np.log(chances[np.arange(len(new)), truth[new]]).mean()
    doubted = training.out_of_fold[np.arange(len(known)), given].argsort()[:wrong]
    print(
        f"{len(known):6} {len(new):8} {right.mean():8.2%} {loss:8.4f} "
        f"{np.abs(gaps).sum() / len(new):7.2%} {(doubted < wrong).mean():7.1%} {seconds:6.1f}"
    )


def main() -> None:
    from text_corpora import Corpus, parser

    from classifier.learning.encoders.features import concatenate

    options = parser(__doc__)
    options.add_argument("--corpora", nargs="+", default=["banking77", "mr", "banking77+mr"])
    options.add_argument("--beside", type=Path, help="another checkout, to measure as well")
    options.add_argument("--seed", default="0")
    given = options.parse_args()
    print(f"{'':32}  gold held out accuracy log loss     ECE  errors  CPU s", flush=True)
    for task in given.corpora:
        corpora = [Corpus(name, given) for name in task.split("+")]
        features, answers = zip(*(corpus.split("train") for corpus in corpora), strict=True)
        firsts = np.cumsum([0, *(len(corpus.labels) for corpus in corpora[:-1])])
        with tempfile.TemporaryDirectory() as folder:
            descriptions = concatenate([corpus.descriptions for corpus in corpora])
            Path(folder, "items").write_bytes(concatenate(features).to_bytes())
            Path(folder, "labels").write_bytes(descriptions.to_bytes())
            np.save(Path(folder, "truth"), np.concatenate(list(map(np.add, answers, firsts))))
            for name, checkout in {"here": HERE, "other": given.beside}.items():
                if checkout:
                    command = [sys.executable, __file__, "--measure", folder, given.seed]
                    env = {**os.environ, "PYTHONPATH": str(checkout.resolve())}
                    said = subprocess.check_output(command, env=env, text=True)
                    print(f"{task[:25]:25} {name:6}{said}", end="", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        measure(Path(sys.argv[2]), int(sys.argv[3]))
    else:
        main()
