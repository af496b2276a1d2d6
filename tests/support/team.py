"""A project and its people."""

import json
from functools import cached_property

from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.models import Project
from tests.support.people import SLUG, Person

SENTIMENT = {"name": "sentiment", "kind": "choice", "labels": ["positive", "negative", "neutral"]}


def as_file(content, name):
    if isinstance(content, list):
        content = "".join(json.dumps(row) + "\n" for row in content)
    return SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)


class Team:
    """`lead` makes the project. `ann`, `bob`, `cy` and `reviewer` join when first mentioned."""

    def __init__(self, questions=(SENTIMENT,), **settings):
        self.lead = Person("lead")
        self.lead.post("/projects/", slug=SLUG, name="Reviews", questions=questions, **settings)
        self.added = 0

    def join(self, name, role="annotator"):
        person = Person(name)
        self.lead.post("members/", username=name, role=role)
        return person

    ann = cached_property(lambda self: self.join("ann"))
    bob = cached_property(lambda self: self.join("bob"))
    cy = cached_property(lambda self: self.join("cy"))
    reviewer = cached_property(lambda self: self.join("reviewer", "reviewer"))
    outsider = cached_property(lambda self: Person("outsider"))

    @property
    def project(self):
        return Project.objects.get(slug=SLUG)

    def job(self, reply):
        """The job of a reply, or the job that is the reply, as it stands now."""
        return self.lead.get(f"/jobs/{reply.get('job', reply)['id']}/")

    def upload(self, content, name="items.jsonl", **options):
        """Import text, bytes or a list of rows, and return the job."""
        file = as_file(content, name)
        if "mapping" in options:
            options["mapping"] = json.dumps(options["mapping"])
        return self.job(
            self.lead.call("post", "imports/", {"file": file, **options}, format="multipart")
        )

    def store(self, content, name):
        """Upload text, bytes or a list of rows without importing it, and return the upload."""
        file = {"file": as_file(content, name)}
        return self.lead.call("post", "uploads/", file, format="multipart")

    def add_items(self, count, split="train"):
        """Items `i0`, `i1` and so on. With `split=None` the splits are drawn."""
        numbers = range(self.added, self.added + count)
        self.added += count
        extra = {"split": split} if split else {}
        job = self.upload([{"id": f"i{n}", "text": f"Text number {n}.", **extra} for n in numbers])
        assert job["state"] == "done", job
        return [f"i{n}" for n in numbers]

    def open_pilot(self, size, overlap=2, **more):
        return self.lead.post("rounds/", kind="pilot", size=size, overlap=overlap, **more)["number"]

    def decide(self, number, decision):
        self.lead.post(f"rounds/{number}/decision/", decision=decision)

    def open_main(self, overlap=1, **more):
        body = {"kind": "main", "overlap": overlap, "skip_pilot_reason": "A test.", **more}
        return self.lead.post("rounds/", **body)["number"]

    def progress(self, number=1):
        return self.lead.get(f"rounds/{number}/")["progress"]

    def export(self, what):
        lines = self.lead.download(f"exports/{what}.jsonl").splitlines()
        return [json.loads(line) for line in lines]

    def gold(self, question="sentiment"):
        return {row["id"]: row.get(question) for row in self.export("gold")}

    def disputes(self):
        return sorted(row["item"]["id"] for row in self.lead.rows("disputes/"))

    def label_ids(self, question=0):
        labels = self.lead.rows("questions/")[question]["labels"]
        return {label["name"]: label["id"] for label in labels}
