"""Releases for tests, and one with every kind of question that many of them share."""

import io
import json
import zipfile
from random import Random

from tests.support.team import Team

ODD = ["007", "NA", "null", "2020-01-01", "a\r\nb\u2028 🙂", "=1+1", "--- | *x*"]
LABELS = ["red", "0", "a|b *c*"]
SENSES = [{"name": f"{word}.{n}", "lemma": word} for word in ("line", "bank") for n in (1, 2, 3)]
QUESTIONS = [
    {"name": "topic", "labels": [{"name": "red", "definition": "Red\n| <b>"}, *LABELS[1:]]},
    {"name": "many tags", "kind": "multi", "labels": LABELS},
    {"name": "größe", "kind": "scale", "min": 1, "max": 7},
    {"name": "sense", "kind": "sense", "labels": SENSES},
    {"name": "pos", "kind": "tokens", "labels": LABELS},
    {"name": "names", "kind": "spans", "labels": LABELS},
    {"name": "annotator", "kind": "text", "required": False},
    {"name": "unanswered", "labels": ["yes", "no"], "required": False},
]


def make(team, version="1.0.0", **details):
    job = team.job(team.lead.post("releases/", version=version, **details))
    assert job["state"] == "done", job
    return team.lead.download(f"releases/{version}/download/")


def files(archive):
    with zipfile.ZipFile(io.BytesIO(archive)) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def rows(archive, name):
    return [json.loads(line) for line in files(archive)[name].splitlines()]


def of_every_kind():
    """Its validation split is empty. Gives the zip, and each alpha as the project reports it."""
    team, rng = Team(QUESTIONS), Random(3)
    texts = [*ODD, "Mail jo@example.org now", *(f"Plain text {n} here" for n in range(4))]
    items = [
        {
            **{"id": f"{n:03}", "text": text, "split": "test" if n > 9 else "train"},
            **{"lemma": ("line", "bank")[n % 2], "start": 0, "end": 1, "stars": n},
            **{"group": f"author {n // 2}", "context": {"it's title": "T"} if n % 2 else {}},
        }
        for n, text in enumerate(texts)
    ]
    assert team.upload(items)["state"] == "done"
    team.open_main(3)

    def answers(item):
        def pick(options, usual):
            return rng.choice(options) if rng.random() < 0.25 else options[usual % len(options)]

        n, last = int(item["id"]), item["tokens"][-1]
        return {
            "topic": pick(LABELS, n),
            "many tags": pick([[], LABELS[:1], LABELS[:2], LABELS[1:]], n),
            "größe": pick([1, 2, 4, 7], n),
            "sense": f"{item['lemma']}.{pick([1, 2, 3], n)}",
            "pos": [pick(LABELS, place) for place in range(len(item["tokens"]))],
            "names": pick([[], [{"start": last[0], "end": last[1], "label": "red"}]], n),
            **({"annotator": "007"} if n == 1 else {}),
        }

    for person in (team.ann, team.bob, team.cy):
        for assignment in sorted(person.take(20), key=lambda each: each["item"]["id"]):
            person.answer(assignment, answers(assignment["item"]))
    team.lead.post("redactions/", item="007")
    alphas = {
        each["name"]: team.lead.get("agreement/", question=each["name"])["coefficients"][
            "krippendorff_alpha"
        ]
        for each in QUESTIONS
        if each.get("kind") != "text"
    }
    details = {"authors": ["Doe, Jo", "Lab & Co"], "languages": ["en", "pt_BR"], "source": "---"}
    return make(team, license="CC-BY-4.0", metadata=["stars"], **details), alphas
