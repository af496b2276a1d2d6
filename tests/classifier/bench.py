"""A project with gold in every split, and quick runs of the workbench."""

from tests.classifier.trained import rows
from tests.support.outside import import_gold

BENCH = "model/sentiment/workbench/"
QUICK = {"epochs": 2, "stemming": "none"}


class Bench:
    """It has 12 train, 6 validation and 6 test items, each with a word that tells its label."""

    def __init__(self, team):
        self.team, self.lead = team, team.lead
        self.add([*rows("train", 4), *rows("validation", 2), *rows("test", 2)])

    def add(self, gold):
        assert import_gold(self.team, gold)["state"] == "done"

    def ask(self, family="linear", options=None, expect=None, **more):
        options = QUICK | (options or {}) if family != "transformer" else options
        return self.lead.post(f"{BENCH}runs/", expect, family=family, options=options, **more)

    def train(self, family="linear", options=None, **more):
        run = self.run(self.ask(family, options, **more)["number"])
        assert run["state"] == "done", run["job"]
        return run

    def run(self, number):
        return self.lead.get(f"{BENCH}runs/{number}/")

    def table(self):
        return self.lead.get(BENCH)

    def compare(self, *models, expect=None, **query):
        return self.lead.get(f"{BENCH}comparison/", expect, models=",".join(models), **query)

    def score(self, model):
        return self.team.job(self.lead.post(f"{BENCH}test-scores/", model=model))

    def relabel(self, uid, label):
        self.lead.post("adjudications/", item=uid, answers={"sentiment": label})
