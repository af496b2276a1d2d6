"""A lead, a reviewer and three annotators do things in any order, through the API.

After every step the project must keep the rules in `design_rules.py`. Give every new action of the
workflow a rule here, or for spans and links in `test_markup.py`.
A failure prints the steps that led to it. For a long run:

    FUZZ_DEPTH=100 scripts/test tests/machine
"""

import json
import random
import tempfile
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from django.test import Client
from django.utils import timezone
from hypothesis import Phase
from hypothesis import strategies as st
from hypothesis.stateful import (
    initialize,
    rule,
    run_state_machine_as_test,
)
from rest_framework.test import APIClient

from annotation.formats import release
from annotation.models import Assignment, Item
from annotation.workflow.accounts import identities
from annotation.workflow.accounts.admission import Identity
from tests.machine.checked_project import CheckedProject, pick
from tests.machine.ledger import HIDDEN, Answer
from tests.support import releases
from tests.support.chat_service import first_labels, shared_service
from tests.support.databases import delete_every_row
from tests.support.fuzzing import fuzz
from tests.support.people import Person
from tests.support.receiver import NOWHERE
from tests.support.team import Team, as_file

LABELS = {
    "sentiment": ("positive", "negative", "neutral"),
    "topic": ("food", "service"),
    "irony": ("ironic", "earnest"),
}
ENDINGS = (".", "\r\n🙂", " NA", "  007 ")
ANNOTATORS = ("ann", "bob", "cy")

# A step draws only numbers, and picks with them among the things that there are by then.
number = st.integers(0, 999)
annotator = st.sampled_from(ANNOTATORS)
anyone = st.sampled_from((*ANNOTATORS, "reviewer"))
flag = st.booleans()
overlap = st.integers(1, 3)


class CrowdWorker(Person):
    """Their address is their key, and their routes lie under it."""

    def __init__(self, name, address):
        self.name, self.address, self.client = name, address, APIClient()

    def url(self, path):
        return f"/api/v1{self.address}{path.lstrip('/')}"


class Workflow(CheckedProject):
    @initialize(seed=number, start=st.sampled_from(("main", "main", "pilot")), people=overlap)
    def start(self, seed, start, people):
        delete_every_row()
        self.rng.seed(seed)
        self.broker.messages.clear()
        self.broker.delivering = True
        self.team = Team()
        self.lead, self.admin = self.team.lead, Person("admin", admin=True)
        self.people = {name: getattr(self.team, name) for name in (*ANNOTATORS, "reviewer")}
        self.admin.post("/webhooks/", name="All", address=NOWHERE, all_projects=True)
        self.import_texts(fresh=6, known=0, twin=False)
        if start == "pilot":
            self.open_pilot(size=3, for_everyone=people == 3)
        else:
            self.open_main(people, tiebreaks=False)

    # Items

    @rule(fresh=st.integers(0, 3), known=st.integers(0, 3), twin=flag)
    def import_texts(self, fresh, known, twin):
        """Some new rows, some that an earlier file held, and a text again under a new id."""
        self.run_jobs()
        texts = self.ledger.texts
        ids = self.rng.sample(sorted(texts), min(known, len(texts)))
        for n in range(len(texts), len(texts) + fresh):
            ids.append(f"i{n}")
            texts[f"i{n}"] = f"Meal {n} cooked by Chef{n}x{pick(ENDINGS, n)}"
        if twin:
            ids.append(f"i{len(texts)}")
            texts[ids[-1]] = texts[self.rng.choice(sorted(texts))].upper()
        rows = [{"id": uid, "text": texts[uid], "note": HIDDEN} for uid in ids]
        job = rows and self.ask("post", "imports/", file=as_file(rows, "items.jsonl"))
        if job:
            assert self.team.job(job)["state"] == "done"
            self.ledger.imports[self.lead.rows("imports/")[0]["id"]] = set(ids)

    @rule(n=number)
    def import_a_document(self, n):
        """Two paragraphs, which may be here already."""
        self.run_jobs()
        name = f"d{n % 3}"
        parts = {f"{name}~{k}": f"Course {k} of {name} by Chef{k}y{n % 3}." for k in (1, 2)}
        rows = [{"id": name, "text": "\n\n".join(parts.values()), "note": HIDDEN}]
        if job := self.ask("post", "imports/", file=as_file(rows, "d.jsonl"), cut="paragraphs"):
            assert self.team.job(job)["state"] == "done"
            self.ledger.texts |= parts
            self.ledger.imports[self.lead.rows("imports/")[0]["id"]] = set(parts)

    @rule(shown_as=st.sampled_from(("plain", "markdown", "chat")))
    def change_the_display(self, shown_as):
        self.ask("put", "display/", display=[{"name": None, "format": shown_as}])

    @rule(n=number)
    def import_two_answers(self, n):
        """They make one pair, which may be here already."""
        self.run_jobs()
        text = f"What did Chef{n % 3}z cook?"
        rows = [{"prompt": text, "model": f"{HIDDEN}{k}", "answer": f"Dish {k}."} for k in (1, 2)]
        if job := self.ask("post", "imports/", file=as_file(rows, "a.jsonl"), make="pairs"):
            assert self.team.job(job)["state"] == "done"
            made = Item.objects.of(self.team.project).filter(metadata__has_key="system_1")
            if pair := {item.uid: text for item in made if item.text == text}:
                self.ledger.texts |= pair
                self.ledger.imports[self.lead.rows("imports/")[0]["id"]] = set(pair)

    @rule(discard=flag)
    def drop_a_namesake(self, discard):
        """A drop that is abandoned or discarded never touches the project of the same name."""
        file = {"file": as_file([{"text": "Another text."}], "Reviews.jsonl")}
        slug = self.lead.call("post", "/drops/", file, format="multipart")["slug"]
        if discard:
            self.lead.delete(f"/projects/{slug}/start/")
        assert [project["slug"] for project in self.lead.rows("/projects/")] == ["reviews"]

    @rule(n=number, label=number)
    def import_gold(self, n, label):
        self.run_jobs()
        uid, label = self.item(n), pick(LABELS["sentiment"], label)
        rows = [{"id": uid, "sentiment": self.ledger.name(label)}]
        upload = self.team.store(rows, "gold.jsonl")["id"]
        job = self.ask("post", f"uploads/{upload}/gold/")
        if job and self.team.job(job)["state"] == "done":
            self.ledger.file_gold[self.lead.rows("imports/")[0]["id"]] = {uid: label}

    @rule(n=number)
    def undo_import(self, n):
        source = pick([*self.ledger.imports, *self.ledger.file_gold], n)
        if source and self.ask("delete", f"imports/{source}/") is not None:
            self.ledger.undo(source)

    @rule(n=number, excluded=flag)
    def exclude(self, n, excluded):
        self.ask("patch", f"items/{self.item(n)}/", excluded=excluded)

    @rule(n=number, answers=st.sampled_from(("keep", "ask_again", "ask_again")))
    def correct(self, n, answers):
        uid, ledger = self.item(n), self.ledger
        old = ledger.texts.get(uid, "")
        # A twin has the same first words, by which `release` looks for an excluded text.
        if sum(text.lower() == old.lower() for text in ledger.texts.values()) != 1:
            return
        rows = [{"id": uid, "text": f"{old} again", "metadata": {"seen": n}}]
        if not self.ask("post", "items/updates/", items=rows, answers=answers):
            return
        ledger.texts[uid] = rows[0]["text"]
        if answers == "ask_again":
            ledger.answers = {key: a for key, a in ledger.answers.items() if a.item != uid}
            self.screens = [each for each in self.screens if each[1]["item"]["id"] != uid]
            for labels in ledger.file_gold.values():
                labels.pop(uid, None)

    @rule(n=number, label=number)
    def send_back_and_change(self, n, label):
        self.run_jobs()
        if screen := pick([s for s in self.screens if s[1]["id"] in self.ledger.answers], n):
            back = {
                "item": screen[1]["item"]["id"],
                "annotator": screen[0].name,
                "comment": "So?",
            }
            if self.ask("post", "sent-back/", **back):
                before = self.lead.get("agreement/")["coefficients"]
                self.send(*screen, label)
                assert self.lead.get("agreement/")["coefficients"] == before

    @rule(n=number, action=st.sampled_from(("exclude", "restore", "withdraw", "round")))
    def act_on_many(self, n, action):
        self.run_jobs()
        items = {"ids": [self.item(n), self.item(n + 1)]}
        self.ask("post", "table/actions/", action=action, items=items)
        self.run_jobs()

    # Questions and labels

    @rule(name=st.sampled_from(("topic", "irony")), required=flag)
    def add_question(self, name, required):
        self.ask("post", "questions/", name=name, labels=LABELS[name], required=required)

    @rule(name=st.sampled_from(("topic", "irony")), required=flag)
    def require_question(self, name, required):
        self.ask("patch", f"questions/{name}/", required=required)

    @rule(name=st.sampled_from(("topic", "irony")))
    def remove_question(self, name):
        """It is refused once the question has answers."""
        self.ask("delete", f"questions/{name}/")

    @rule(labels=st.permutations(LABELS["sentiment"]))
    def merge(self, labels):
        label, into = labels[:2]
        path = f"labels/{self.label_id(label)}/merge/"
        if self.ask("post", path, into=self.label_id(into)):
            self.ledger.merges[label] = into

    @rule(n=number)
    def unmerge(self, n):
        label = pick(self.ledger.merges, n)
        if label and self.ask("delete", f"labels/{self.label_id(label)}/merge/"):
            del self.ledger.merges[label]

    @rule(labels=st.permutations(LABELS["sentiment"]), to_top=flag, by_sheet=flag)
    def move_label(self, labels, to_top, by_sheet):
        """A parent can be an answer too, so a move changes no answer and no gold."""
        label, parent = map(self.ledger.name, labels[:2])
        if by_sheet:
            sheet = as_file([{"path": label if to_top else f"{parent} > {label}"}], "codes.jsonl")
            self.ask("post", "codebooks/", question="sentiment", file=sheet)
        else:
            path = f"labels/{self.label_id(labels[0])}/"
            self.ask("patch", path, parent=None if to_top else parent)

    @rule(label=st.sampled_from(LABELS["sentiment"]))
    def rename(self, label):
        name = f"{self.ledger.name(label)}!"
        if self.ask("patch", f"labels/{self.label_id(label)}/", name=name):
            self.ledger.names[label] = name

    @rule(n=number)
    def quote_as_example(self, n):
        right = self.choose(self.lead.rows("questions/"), n)
        answers = {question: self.ledger.name(label) for question, label in right.items()}
        if self.ask("post", "guidelines/examples/", item=self.item(n), answers=answers):
            self.ask("post", "guidelines/", text=self.lead.get("guidelines/draft/")["text"])

    # Language models

    @rule(items=st.sampled_from(("pilot", "labeled", "all")), examples=st.integers(0, 1), keep=flag)
    def ask_language_model(self, items, examples, keep):
        """Whatever it answers, gold and agreement stay as the people made them."""
        service = shared_service()
        service.reply, service.requests = first_labels, []
        if not self.admin.rows("/services/"):
            key = self.admin.post("/services/", name="Stand-in", address=service.address)["id"]
            self.model = self.admin.post(f"/services/{key}/models/", name="small")["id"]
        prompt = self.ask("post", "language-models/", service_model=self.model, examples=examples)
        if prompt:
            path = f"language-models/{prompt['id']}/"
            self.ask("post", f"{path}runs/", items=items, budget=0, address=service.address)
            self.run_jobs()
            assert HIDDEN not in str(service.requests)
            if not keep:
                self.ask("delete", path)

    # Rounds

    @rule(size=st.integers(1, 4), for_everyone=flag)
    def open_pilot(self, size, for_everyone):
        plan = {} if for_everyone else {"overlap": 2}
        self.ask("post", "rounds/", kind="pilot", size=size, **plan)

    @rule(n=number, decision=st.sampled_from(("go", "revise")))
    def decide(self, n, decision):
        self.ask("post", f"rounds/{self.round(n)}/decision/", decision=decision)

    @rule(people=overlap, tiebreaks=flag)
    def open_main(self, people, tiebreaks):
        plan = {"overlap": people, "max_overlap": 3 if tiebreaks and people == 2 else None}
        self.ask("post", "rounds/", kind="main", skip_pilot_reason="A test.", **plan)

    @rule(size=st.integers(1, 4), people=overlap)
    def open_sample(self, size, people):
        self.ask("post", "results/sample/", size=size, overlap=people)

    @rule()
    def read_the_results(self):
        if (found := self.ask("get", "results/")) and found["sampled"]:
            answered = {row["item"] for row in self.now().annotations}
            ruled = {row["item"]["id"] for row in self.lead.rows("adjudications/")}
            assert found["sampled"] <= len(answered | ruled)
            assert sum(each["value"] for each in found["shares"].values()) == pytest.approx(1)

    @rule(n=number, people=overlap)
    def open_further(self, n, people):
        self.ask("post", "rounds/", kind="main", overlap=people, items={"ids": [self.item(n)]})

    @rule(n=number, state=st.sampled_from(("paused", "open", "open", "open", "closed")))
    def pause_resume_or_close(self, n, state):
        self.ask("patch", f"rounds/{self.round(n)}/", state=state)

    @rule(n=number, people=overlap)
    def replan(self, n, people):
        self.ask("patch", f"rounds/{self.round(n)}/", overlap=people)

    @rule(n=number, named=flag)
    def settle_with_the_answers_at_hand(self, n, named):
        items = [self.item(n)] if named else []
        self.ask("post", f"rounds/{self.round(n)}/stuck/settle/", items=items)

    @rule()
    def let_leases_run_out(self):
        Assignment.objects.filter(state="held").update(expires_at=timezone.now() - timedelta(1))

    @rule(n=number, people=st.lists(annotator, unique=True))
    def choose_who_takes_part(self, n, people):
        self.ask("patch", f"rounds/{self.round(n)}/", people=people)

    # Edits that must be refused

    @rule(n=number)
    def edit_from_a_stale_page(self, n):
        path, field = pick((("", "description"), ("questions/sentiment/", "prompt")), n)
        seen = self.ask("patch", path, **{field: "As the page showed it"})
        assert self.ask("patch", path, if_unchanged=seen, **{field: "From the first tab"})
        assert self.ask("patch", path, if_unchanged=seen, **{field: "From the second"}) is None

    @rule(n=number)
    def send_an_unknown_field(self, n):
        path = pick(("", f"rounds/{self.round(n)}/", f"items/{self.item(n)}/"), n)
        assert self.ask("patch", path, text="Another text") is None

    # People

    @rule(name=annotator, aside=flag)
    def set_aside_or_restore(self, name, aside):
        self.ask("patch", f"annotators/{self.people[name].actor.pk}/", set_aside=aside)

    @rule(name=annotator)
    def remove_and_add_again(self, name):
        self.ask("delete", f"members/{name}/")
        self.people[name].post("next/", 404)
        self.the_rules_hold()
        self.lead.post("members/", username=name, role="annotator")

    @rule(name=annotator)
    def block_and_unblock(self, name):
        self.ask("patch", f"/users/{name}/", self.admin, active=False)
        self.the_rules_hold()
        self.ask("patch", f"/users/{name}/", self.admin, active=True)

    @rule(name=annotator, too_early=flag)
    def connect_and_disconnect(self, name, too_early):
        """Their work stays theirs, even if they sign on first and so get a second account."""
        user, identity = self.people[name].user, Identity(name, name, "", None)
        if too_early:
            assert identities.sign_in(identity, invited=True) != user
        identities.connect(user, identity)
        assert identities.sign_in(identity) == user
        self.the_rules_hold()
        self.admin.delete(f"/users/{name}/sign-on/")

    @rule(n=number, withdraws=flag)
    def a_crowd_worker_comes(self, n, withdraws):
        """They label up to their cap, and may then withdraw, which erases their answers."""
        self.run_jobs()
        link = urlsplit(self.lead.put("study/", consent="Agreed?", cap=2)["link"]).path
        page = (
            Client().post(f"{link}?worker=w{len(self.lead.rows('study/workers/'))}").get("Location")
        )
        if not page:  # there is no work for them
            return
        name = self.lead.rows("study/workers/")[-1]["annotator"]
        worker = CrowdWorker(name, page.removesuffix("label/"))
        questions, taken = self.lead.rows("questions/"), worker.take(5)
        assert len(taken) <= 2
        for assignment in taken:
            assert self.send(worker, assignment, questions, n)
        if withdraws:
            self.the_rules_hold()
            worker.post("withdrawal/")
            for assignment in taken:
                del self.ledger.answers[assignment["id"]]

    # Labeling

    def choose(self, questions, n):
        """People mostly agree. Only some answer an optional question."""
        asked = [each["name"] for each in questions if each["required"] or n % 2]
        return {name: pick((LABELS[name][0], *LABELS[name]), n // 2) for name in asked}

    @rule(name=anyone, count=st.integers(1, 4))
    def take(self, name, count):
        """They stay on screen, to be answered at any later time."""
        self.lease(name, count)

    def lease(self, name, count):
        person = self.people[name]
        taken, questions = person.take(count), person.rows("questions/")
        assert HIDDEN not in json.dumps([taken, person.rows("my/history/")])
        for assignment in taken:
            item = self.lead.get(f"items/{assignment['item']['id']}/")
            assert not item["quoted"]
            assert not item["excluded"]
            own = self.ledger.answers.get(assignment["id"])
            assert own or not assignment["answers"], "someone else's answer is on the screen"
        self.screens += (shown := [(person, each, questions) for each in taken])
        return shown

    def send(self, person, assignment, questions, n):
        labels = self.choose(questions, n)
        body = {"answers": {name: self.ledger.name(label) for name, label in labels.items()}}
        reply = self.ask("put", f"/assignments/{assignment['id']}/annotation/", person, **body)
        if reply is None:
            return False
        # What was saved stands where the screen sends back what it showed, or leaves it out.
        before = self.ledger.answers.get(assignment["id"])
        for name, label in before.labels.items() if before else ():
            if self.ledger.shown(label) == body["answers"].get(name, self.ledger.shown(label)):
                labels[name] = label
        kept = {name: labels[name] for name in reply["answers"]}
        assert reply["answers"] == {name: self.ledger.shown(kept[name]) for name in kept}
        uid, round = assignment["item"]["id"], assignment["round"]
        self.ledger.answers[assignment["id"]] = Answer(person.name, uid, round, kept)
        self.ledger.drafts.pop(assignment["id"], None)
        return True

    @rule(name=anyone, count=st.integers(1, 4), n=number)
    def label(self, name, count, n):
        for k, screen in enumerate(self.lease(name, count)):
            assert self.send(*screen, n + k * k), "an answer to a fresh item was refused"

    @rule(n=number)
    def everyone_labels_all_that_is_left(self, n):
        for k, name in enumerate(ANNOTATORS):
            self.label(name, 50, n // (k + 1))

    @rule(n=number, label=number)
    def answer_late_or_again(self, n, label):
        if screen := pick(self.screens, -n):
            self.send(*screen, label)

    @rule(n=number, label=number)
    def change_an_answer_after_a_ruling(self, n, label):
        self.run_jobs()
        if screen := pick([s for s in self.screens if s[1]["id"] in self.ledger.answers], n):
            self.adjudicate_item(screen[1]["item"]["id"], label)
            before = self.lead.get("agreement/")["coefficients"]
            self.send(*screen, label)
            assert self.lead.get("agreement/")["coefficients"] == before

    @rule(n=number)
    def begin_an_answer(self, n):
        if screen := pick(self.screens[-4:], n):
            person, assignment, _ = screen
            path, comment = f"/assignments/{assignment['id']}/draft/", f"Draft {n}"
            if self.ask("put", path, person, answers={"sentiment": "neutral"}, comment=comment):
                self.ledger.drafts[assignment["id"]] = (person, assignment["item"]["id"], comment)

    @rule(n=number)
    def skip(self, n):
        if screen := pick(self.screens[-4:], n):
            self.ask("post", f"/assignments/{screen[1]['id']}/skip/", screen[0])

    # Review

    @rule(n=number, label=number)
    def adjudicate(self, n, label):
        self.adjudicate_item(self.item(n), label)

    def adjudicate_item(self, uid, label):
        reviewer = self.people["reviewer"]
        right = self.choose(self.lead.rows("questions/"), label)
        answers = {question: self.ledger.name(each) for question, each in right.items()}
        if item := self.ask("post", "adjudications/", reviewer, item=uid, answers=answers):
            assert item["gold"]["sentiment"] == self.ledger.shown(right["sentiment"])

    @rule(n=number)
    def pick_where_nothing_is_contested(self, n):
        """A choice is decided whole, so picks must never settle it."""
        reviewer, uid = self.people["reviewer"], self.item(n)
        if found := self.ask("get", f"contests/{uid}/", reviewer):
            assert found["questions"] == {}
        assert not self.ask("post", "adjudications/", reviewer, item=uid, picks={"sentiment": {}})

    @rule(n=number)
    def withdraw_ruling(self, n):
        self.ask("delete", f"adjudications/{self.item(n)}/", self.people["reviewer"])

    @rule(n=number)
    def look_at_the_answers(self, n):
        """What the reviewer then answers on this item is no independent judgment."""
        self.ask("get", f"items/{self.item(n)}/", self.people["reviewer"])

    @rule(label=number)
    def audit(self, label):
        if audit := self.ask("post", "audits/", question="sentiment", size=1):
            path, reviewer = f"audits/{audit['id']}/cases/", self.people["reviewer"]
            answer = self.ledger.name(pick(LABELS["sentiment"], label))
            self.ask(
                "post", path, reviewer, item=reviewer.rows(path)[0]["item"]["id"], answer=answer
            )

    # Models

    @rule(label=number, precision=st.sampled_from((0.5, 0.9)))
    def label_the_rest_by_imported_predictions(self, label, precision):
        """It is refused while validation gold is scarce. Either way no gold may come of it."""
        self.run_jobs()
        said = {"sentiment": self.ledger.name(pick(LABELS["sentiment"], label)), "confidence": 0.9}
        if not (rows := [{"id": uid, **said} for uid in self.ledger.items]):
            return
        upload = self.team.store(rows, f"model-{label}.jsonl")["id"]
        job = self.ask("post", f"uploads/{upload}/predictions/")
        if job and (job := self.team.job(job))["state"] == "done":
            model = f"predictions-{job['result']['set']}"
            self.ask("post", "model/sentiment/labels/", model=model, precision=precision)

    @rule(label=number, n=number, action=st.sampled_from(("edit", "seek", "stop", "delete")))
    def use_a_word_list(self, label, n, action):
        """It changes the order of the queue, and never gold or the overlap."""
        name = self.ledger.name(pick(LABELS["sentiment"], label))
        words = {name: [f"/Meal \\d*[{n % 10}-9] /"]}
        lists = self.lead.rows("word-lists/")
        if not (found := lists[0] if lists else self.ask("post", "word-lists/", words=words)):
            return
        own = f"word-lists/{found['id']}/"
        if action == "edit":
            self.ask("patch", own, words=words)
        elif action == "seek":
            sought = next(name for name, some in found["words"].items() if some)
            self.ask("put", f"{own}active-learning/", label=sought, hand_over=False)
        else:
            self.ask("delete", own if action == "delete" else f"{own}active-learning/")

    # Releases

    @rule(n=number)
    def redact(self, n):
        uid = self.item(n)
        words = uid in self.ledger.texts and self.ledger.texts[uid].split()[4].rstrip(".")
        if words and self.ask("post", "redactions/", item=uid, words=words):
            self.ledger.redacted[uid] = words

    @rule()
    def release(self):
        self.run_jobs()
        version, now = str(len(self.ledger.releases) + 1), self.now()
        if not (started := self.ask("post", "releases/", version=version)):
            assert not any(item["gold"] for item in now.items.values())
            return
        job = self.team.job(started)
        assert job["state"] == "done", job
        content = self.ledger.releases[version] = self.lead.download(
            f"releases/{version}/download/"
        )
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, "release.zip")).write_bytes(content)
            release.verify(file)
        everything = b"".join(releases.files(content).values()).decode(errors="replace")
        for words in self.ledger.redacted.values():
            assert words not in everything
        kept = {item["text"].lower() for item in now.items.values() if not item["excluded"]}
        for item in now.items.values():
            if item["text"].lower() not in kept:
                assert " ".join(item["text"].split()[:4]) not in everything


def test_the_rules_of_the_design_hold_after_every_step(site, broker, monkeypatch):
    rng, seed = random.Random(0), random.Random.seed

    def seed_from_the_example(generator, value=None, *more):
        """The product's own lots, such as splits and samples, repeat when the steps do."""
        seed(generator, rng.getrandbits(64) if value is None else value, *more)

    monkeypatch.setattr(random.Random, "seed", seed_from_the_example)
    monkeypatch.setattr("secrets.randbits", rng.getrandbits)
    settings = fuzz(6, stateful_step_count=40, phases=[Phase.generate])
    run_state_machine_as_test(lambda: Workflow(broker, rng), settings=settings)
