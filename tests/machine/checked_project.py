"""The state machine's base: a project whose rules are checked after every step."""

import json

from django.apps import apps
from django.db import connection
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from annotation.models import Delivery, Event, Gold, Job, Round, Sighting, Webhook
from annotation.workflow.overlap import endings
from annotation.workflow.rounds import progress
from tests.machine import design_rules
from tests.machine.ledger import Ledger


def pick(things, n):
    things = list(things)
    return things[n % len(things)] if things else None


def stored_rows():
    """The workflow's tables, less those that record who has looked at what."""
    with connection.cursor() as cursor:
        found = {}
        for model in apps.get_app_config("annotation").get_models():
            if model not in (Event, Sighting):
                cursor.execute(f'SELECT * FROM "{model._meta.db_table}" ORDER BY 1')
                found[model.__name__] = cursor.fetchall()
    return found


class CheckedProject(RuleBasedStateMachine):
    """What all steps share: a way to ask, things to pick from, and the check after each."""

    def __init__(self, broker, rng):
        super().__init__()
        self.broker, self.rng, self.ledger = broker, rng, Ledger()
        self.checked = None  # the tables, when the rules were last seen to hold
        self.gold, self.heard = {}, 0  # the gold and the latest delivery at the last check
        self.screens = []  # every assignment handed out, with the questions that were asked then

    def ask(self, verb, path, who=None, /, **body):
        """The reply, or None for a refusal, which must have a reason and must change nothing."""
        before = stored_rows()
        form = "multipart" if "file" in body else "json"
        response = (who or self.lead).send(verb, path, body or None, form)
        if response.status_code < 300:
            return response.json() if response.content else {}
        assert response.status_code in (400, 404, 409), (verb, path, response.content)
        assert response.json()
        assert stored_rows() == before, (verb, path)
        return None

    def now(self):
        return design_rules.Snapshot(self.team, self.lead, self.ledger)

    def item(self, n):
        return pick(self.ledger.items, n) or "none"

    def round(self, n):
        """Mostly the latest."""
        numbers = sorted(self.now().rounds)
        return pick([*numbers, *numbers[-1:] * 3], n) or 1

    def label_id(self, label):
        question = self.lead.rows("questions/")[0]
        both = question["labels"] + question["merged_labels"]
        return next(each["id"] for each in both if each["name"] == self.ledger.name(label))

    @rule()
    def export_the_table(self):
        if self.broker.messages:  # gold may be waiting to be settled again
            return
        lines = self.lead.download("export.jsonl?names=standard").splitlines()
        rows = {row["id"]: row for row in map(json.loads, lines)}
        gold = {uid: row["sentiment"] for uid, row in rows.items() if row["sentiment"]}
        assert gold == {uid: label for uid, label in self.team.gold().items() if label}
        assert gold.keys() == {uid for uid in rows if rows[uid]["sentiment (status)"] == "gold"}

    # The worker

    @rule()
    def let_jobs_wait(self):
        """Until the next step that needs a worker, so that other steps come in between."""
        self.broker.delivering = False

    @rule()
    def run_jobs(self):
        self.broker.delivering = True
        self.broker.deliver()

    @invariant()
    def the_rules_hold(self):
        if self.checked == (rows := stored_rows()):
            return
        self.checked, checks = rows, design_rules.ALWAYS
        if not self.broker.messages:
            assert not Job.objects.filter(state="failed", error__icontains="unexpected")
            checks += design_rules.WHEN_JOBS_ARE_DONE
        now = self.now()
        for check in checks:
            check(now)
        if Webhook.objects.exists():
            self.check_announcements()

    def check_announcements(self):
        """A receiver that fetches what it is told of would have all gold, and no more."""
        gold = {
            (uid, question): value
            for uid, question, value in Gold.objects.values_list("item__uid", "question", "value")
        }
        told = {"item.settled": set(), "item.unsettled": set()}
        for delivery in Delivery.objects.filter(pk__gt=self.heard).order_by("pk"):
            self.heard = delivery.pk
            if delivery.event in told:
                told[delivery.event].update(json.loads(delivery.body)["data"]["items"])
        new = {key[0] for key, value in gold.items() if value != self.gold.get(key)}
        assert new <= told["item.settled"]
        assert {uid for uid, _ in self.gold.keys() - gold.keys()} <= told["item.unsettled"]
        self.gold = gold
        for round in Round.objects.filter(ready=True, closed_at=None):
            assert endings.has_work(round) == bool(progress.of_round(round).left)
