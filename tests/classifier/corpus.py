"""Texts that a model can learn, in a project."""

from datetime import timedelta
from itertools import count

from django.db.models import F

from annotation.models import Job, Suggestion
from goldsmith.celery import app

WORDS = {"positive": "wonderful", "negative": "dreadful", "neutral": "ordinary"}


class Corpus:
    """An item's id starts with its true label."""

    def __init__(self, team):
        self.team, self.numbers = team, count()

    def add(self, each, labels=("positive", "negative"), split="train", text="{word} meal {n}"):
        rows = [
            {"id": f"{label}-{n}", "text": text.format(word=WORDS[label], n=n), "split": split}
            for label in labels
            for _, n in zip(range(each), self.numbers, strict=False)
        ]
        assert self.team.upload(rows)["state"] == "done"
        return [row["id"] for row in rows]

    def add_gold(self, each, **options):
        for uid in self.add(each, **options):
            self.team.lead.post("adjudications/", item=uid, answers={"sentiment": truth(uid)})

    def switch(self, on, **settings):
        self.team.lead.put("model/sentiment/", on=on, **settings)
        return self.status()

    def status(self):
        return self.team.lead.get("model/sentiment/")

    def suggestions(self):
        names = {key: name for name, key in self.team.label_ids().items()}
        return {
            uid: names[value] for uid, value in Suggestion.objects.values_list("item__uid", "value")
        }

    def tick(self, after=0):
        """A worker's tick, `after` more seconds. Returns how many training jobs there have been."""
        jobs, ago = Job.objects.filter(task="train_models"), timedelta(seconds=after)
        jobs.update(created_at=F("created_at") - ago, finished_at=F("finished_at") - ago)
        app.tasks["watch_gold"]("a worker")
        return jobs.count()


def truth(uid):
    return uid.partition("-")[0]
