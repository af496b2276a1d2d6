"""Times an import of judgments through the API of a real server.

    python -m benchmarks.judgments [JUDGMENTS]

The file is made up: five of 200 annotators give each text one of four labels.
"""

import random
import sys
import tempfile
import time
from pathlib import Path

from tests.support.server import Server

LABELS, OVERLAP = ("positive", "negative", "neutral", "mixed"), 5


def made_up(judgments: int) -> bytes:
    rng, lines = random.Random(0), ["item,text,annotator,label"]
    for item in range(judgments // OVERLAP):
        right = rng.choice(LABELS)
        for person in rng.sample(range(200), OVERLAP):
            label = right if rng.random() < 0.7 else rng.choice(LABELS)
            lines.append(f"i{item},This is text number {item}.,w{person},{label}")
    return "\n".join(lines).encode()


def main(judgments: int) -> None:
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        lead = server.add_users("lead")["lead"]
        lead.post("projects/", {"slug": "bench", "name": "Bench"})
        upload = lead.upload("projects/bench/uploads/", "judgments.csv", made_up(judgments))
        path = f"projects/bench/uploads/{upload['id']}/judgments/"
        steps = {
            "preview": lambda: lead.get(path),
            "import, with gold": lambda: lead.finish(lead.post(path)),
            "agreement report": lambda: lead.get("projects/bench/agreement/"),
        }
        for name, step in steps.items():
            start = time.perf_counter()
            reply = step()
            print(f"{name}: {time.perf_counter() - start:.1f} s", flush=True)
        print(f"{reply['judgments']:,} judgments in the report")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 150_000)
