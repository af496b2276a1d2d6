"""Times imported gold, a rule and predictions on a real server, from request to finished job.

python -m benchmarks.outside_labels CORPORA [--copies N]
"""

import argparse
import csv
import json
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tests.support.server import Server


@contextmanager
def timed(what: str) -> Iterator[None]:
    began = time.monotonic()
    yield
    print(f"{what}: {time.monotonic() - began:.1f} s", flush=True)


def finish(api: Any, job: dict[str, Any]) -> dict[str, Any]:
    while job["state"] in ("queued", "running"):
        time.sleep(0.1)
        job = api.get(f"jobs/{job['id']}/")
    if job["state"] != "done":
        raise SystemExit(job["error"])
    return dict(job["result"])


def bring(api: Any, slug: str, kind: str, rows: list[dict[str, str]]) -> dict[str, Any]:
    lines = "".join(json.dumps(row) + "\n" for row in rows)
    upload = api.upload(f"projects/{slug}/uploads/", "rows.jsonl", lines)["id"]
    with timed(f"{len(rows):,} rows of {kind}"):
        return finish(api, api.post(f"projects/{slug}/uploads/{upload}/{kind}/"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--copies", type=int, default=1, help="of BANKING77's training set")
    given = parser.parse_args()
    with (given.corpora / "text/banking77/train.csv").open(encoding="utf-8", newline="") as file:
        original = list(csv.DictReader(file))
    rows = [
        {"id": f"{n}-{row['id']}", "text": f"{row['text']} ({n})", "label": row["label"]}
        for n in range(given.copies)
        for row in original
    ]
    labels = sorted({row["label"] for row in rows})
    # Every seventh prediction is the label of a row far away.
    said = [
        {"id": row["id"], "prediction": (row if n % 7 else rows[n // 3])["label"]}
        for n, row in enumerate(rows)
    ]
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        api = server.add_users("lead")["lead"]
        api.post("projects/", {"slug": "gold", "name": "Gold"})
        bring(api, "gold", "gold", rows)
        made = bring(api, "gold", "predictions", said)["set"]
        with timed("their scores"):
            api.get(f"projects/gold/predictions/{made}/scores/")

        question = {"name": "intent", "labels": labels}
        api.post("projects/", {"slug": "rule", "name": "Rule", "questions": [question]})
        bring(api, "rule", "items", rows)
        rule = {"field": "label", "cases": [{"answer": name, "values": [name]} for name in labels]}
        with timed("a rule's preview"):
            api.post("projects/rule/questions/intent/rule/preview/", rule)
        with timed("the rule"):
            finish(api, api.put("projects/rule/questions/intent/rule/", rule))


if __name__ == "__main__":
    main()
