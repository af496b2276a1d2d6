"""Uses every route that changes or downloads something, with markup in every free text.

The audit log's test fails if a lead's route is missing here, so add yours.
"""

import csv
import io
import re
from dataclasses import dataclass
from unittest.mock import patch

from django.test import Client
from django.urls import resolve

from annotation.models import Event, Item, Job
from annotation.workflow.accounts import identities
from annotation.workflow.accounts.admission import Identity
from annotation.workflow.results import estimates
from tests.support.chat_service import KEY, answering, completion, shared_service
from tests.support.people import Person
from tests.support.receiver import NOWHERE
from tests.support.team import Team, as_file

# A formula, a way out of any attribute or element, a template and a Markdown link. Whatever part
# of it is taken for markup makes an element, attribute or address with "pwn" in it.
HOSTILE = "=1 \"pwn='pwn=></script></textarea></title><pwn>{{7|add:7}}[a](javascript:pwn)"
SHORT = "=\"pwn='pwn=><pwn>"  # for names, and for files, whose names hold no slash
CALM, CROSS, ODD = f"{SHORT} calm", f"{SHORT} cross", f"{SHORT} odd"
FIELD = f"{SHORT} field"
LABELS = [{"name": name, "definition": HOSTILE, "example": HOSTILE} for name in (CALM, CROSS, ODD)]
MODEL, BENCH = "model/tone/", "model/tone/workbench/"


@dataclass
class Step:
    verb: str
    route: str  # as in `routes.served`
    url: str
    body: dict
    who: str
    events: list  # those that the request and its jobs left
    response: object


class Tour:
    """`steps` are the requests that succeeded, and `values` fill the paths of all routes."""

    def __init__(self, broker):
        self.broker, self.steps, self.values = broker, [], {"slug": "reviews", "question": "tone"}
        tone = {"name": "tone", "prompt": HOSTILE, "labels": LABELS}
        self.team = Team([tone], description=HOSTILE)
        self.lead, self.ann, self.bob = self.team.lead, self.team.ann, self.team.bob
        for part in (
            *(self.define, self.bring_items, self.write_guidelines, self.label, self.review),
            *(self.steer, self.bring_labels, self.train, self.use_workbench),
            *(self.ask_language_model, self.write_word_list, self.release, self.start_from_files),
            *(self.rank_systems, self.add_webhook, self.manage_accounts),
        ):
            part()

    def __call__(self, verb, path, who=None, /, **body):
        who, before = who or self.lead, Event.objects.latest("pk").pk
        with self.broker.held():
            response = who.send(verb, path, body or None, "multipart" if "file" in body else "json")
        response.body = response.getvalue()
        assert response.status_code < 300, (verb, path, response.body)
        route = resolve(who.url(path)).route.replace("<path:item>", "<uid>")
        self.broker.deliver()
        events = list(Event.objects.filter(pk__gt=before))
        route = re.sub(r"<\w+:", "<", route)
        self.steps.append(
            Step(verb.upper(), route, who.url(path), body, who.name, events, response)
        )
        return response.json() if response.get("Content-Type") == "application/json" else None

    def store(self, rows, name="jsonl"):
        return self("post", "uploads/", file=as_file(rows, f"{SHORT}.{name}"))["id"]

    def define(self):
        self("patch", "", name=HOSTILE)
        self("post", "archive/")
        self("delete", "archive/")
        Person("cy")
        self("post", "members/", username="cy")
        self("patch", "members/cy/", role="reviewer")
        self("delete", "members/cy/")
        self("delete", f"invites/{self('post', 'invites/')['id']}/")
        invite = self("post", "invites/")
        study = self("put", "study/", consent=HOSTILE, cap=2)
        self("patch", "study/", completion_code=HOSTILE)
        self("post", "/tokens/", name=HOSTILE)
        self("post", "questions/", name="spare", labels=["a", "b"])
        self("delete", "questions/spare/")
        self("post", "questions/", name="note", kind="text", required=False)
        self("patch", "questions/note/", prompt=HOSTILE)
        self("post", "questions/", name="word", kind="sense", required=False)
        senses = [{"lemma": SHORT, "sense": SHORT, "gloss": HOSTILE, "example": HOSTILE}]
        self("post", "questions/word/senses/", file=as_file(senses, f"{SHORT}.jsonl"))
        named = [{"name": SHORT, "definition": HOSTILE}, "plain"]
        links = {
            "labels": [SHORT],
            "relations": named,
            "attributes": [{"name": SHORT, "values": [SHORT]}],
        }
        made = self("post", "questions/", name="links", kind="relations", required=False, **links)
        relation = made["relations"][0]["id"]
        self("patch", f"labels/{relation}/", name=f"{SHORT}!", definition="", retired=True)
        self("patch", f"labels/{relation}/", retired=False)
        self("post", f"labels/{relation}/merge/", into="plain")
        self("delete", f"labels/{relation}/merge/")
        rubric = {"labels": named, "fields": [SHORT], "min_label": SHORT, "required": False}
        self("post", "questions/", name="grades", kind="rubric", **rubric)
        self("post", "questions/", name="codes", labels=["a", "b"], required=False)
        codes = [{"name": SHORT, "parent": "a", "definition": HOSTILE, "example": HOSTILE}]
        for path in ("codebooks/preview/", "codebooks/"):
            self("post", path, question="codes", file=as_file(codes, f"{SHORT}.jsonl"))
        for extension in ("csv", "xlsx"):
            self("get", f"questions/codes/codebook.{extension}")
        odd = self.team.label_ids()[ODD]
        self("patch", f"labels/{odd}/", definition=f"{HOSTILE}!")
        self("post", f"labels/{odd}/merge/", into=CALM)
        self("delete", f"labels/{odd}/merge/")
        self.values |= {"secret": invite["link"].split("/")[-2], "invite": invite["id"]}
        self.values["page"] = "glossary/"
        self.values |= {"token": study["link"].split("/")[-2], "label": odd}
        self.values |= {"name": "bob", "username": "bob"}

    def start_from_files(self):
        for slug in ("kept", "discarded"):
            rows = [{"text": f"{HOSTILE} {label}", "label": label} for label in (CALM, CROSS)]
            self("post", "/drops/", file=as_file(rows, f"{slug}.jsonl"))
        self("post", "/projects/kept/start/", name=HOSTILE, labels=[CALM, CROSS])
        self("delete", "/projects/discarded/start/")
        rows = [{"prompt": HOSTILE, "model": name, "answer": name} for name in (CALM, CROSS)]
        self("post", "/drops/", file=as_file(rows, "paired.jsonl"))
        self("post", "/projects/paired/start/", template="compare-answers")
        self("get", "/projects/paired/preferences/train.jsonl", form="conversational")
        self.values["split"] = "train"

    def rank_systems(self):
        """In a project of its own, whose page the tests of hostile text also visit."""
        question = {"name": "better", "kind": "comparison", "fields": ["left", "right"]}
        self.lead.post("/projects/", slug="arena", name=SHORT, questions=[question])
        rows = [
            {"text": f"{HOSTILE} {n}", "context": {"left": HOSTILE, "right": SHORT}}
            | {"left_model": left, "right_model": SHORT, "split": "train"}
            for n, left in enumerate([HOSTILE, HOSTILE, ODD])
        ]
        self("post", "/projects/arena/imports/", file=as_file(rows, "pairs.jsonl"))
        self("post", "/projects/arena/rounds/", kind="main", overlap=1, skip_pilot_reason=HOSTILE)
        for lease in self.lead.post("/projects/arena/next/", count=3)["assignments"]:
            self.lead.answer(
                lease, {"better": "left" if lease["item"]["text"][-1] == "2" else "tie"}
            )
        self("get", "/projects/arena/leaderboard/table.csv")

    def bring_items(self):
        more = {"split": "train", FIELD: HOSTILE, "context": {SHORT: HOSTILE}}
        rows = [{"id": uid(n), "text": f"{HOSTILE} {n} jo{n}@example.org"} | more for n in range(8)]
        upload = self.store(rows)
        job = self("post", f"uploads/{upload}/items/")
        story = as_file([{"id": SHORT, "text": f"{HOSTILE}\n\n{HOSTILE}?"}], "story.jsonl")
        self("post", "imports/", file=story, cut="sentences", language="en")
        self("delete", f"imports/{self.last_import()}/")
        self("post", "imports/", lines="To be undone.")
        self("delete", f"imports/{self.last_import()}/")
        with self.broker.held():
            waiting = self.lead.post("imports/", lines="Never imported.")
        self("post", f"/jobs/{waiting['id']}/cancel/")
        like = Job.objects.get(pk=waiting["id"])
        about = {"task": "settle_project", "title": "Recomputing gold", "lane": "data"}
        failed = Job.objects.create(project=like.project, actor=like.actor, state="failed", **about)
        self("post", f"/jobs/{failed.pk}/retry/")
        faulty = table(["id", "text", FIELD], [SHORT, "", HOSTILE], ["fine", HOSTILE, ""])
        self("post", "imports/", file=as_file(faulty, f"{SHORT}.csv"))
        self("post", f"imports/{self.last_import()}/retry/", skip_bad_rows=True)
        self("get", f"imports/{self.last_import()}/rejected/")
        fixed = {"text": f"{HOSTILE}!", "context": {SHORT: HOSTILE}, "metadata": {SHORT: HOSTILE}}
        self("post", "items/updates/", items=[{"id": "fine", **fixed}], reason=HOSTILE)
        updates = self.store([{"id": "fine", FIELD: HOSTILE}])
        self("post", f"uploads/{updates}/updates/preview/")
        self("post", f"uploads/{updates}/updates/", reason=HOSTILE)
        display = [{"name": None, "title": HOSTILE}, {"name": SHORT, "format": "markdown"}]
        display[1] |= {"beside": True, "differences": True}
        self("post", "display/preview/", display=display)
        self("put", "display/", display=display)
        self("patch", "items/fine/", excluded=True, reason=HOSTILE)
        self("post", "table/actions/", action="restore", items={"ids": ["fine"]}, note=HOSTILE)
        self("post", "table/actions/", action="exclude", items={"ids": ["fine"]}, note=HOSTILE)
        self("delete", f"views/{self('post', 'views/', name='Spare', query='')['id']}/")
        self.values["saved"] = self("post", "views/", name=SHORT, query="status=gold")["id"]
        self.values |= {"upload": upload, "job": job["id"], "source": self.last_import()}

    def last_import(self):
        return self.lead.rows("imports/")[0]["id"]

    def write_guidelines(self):
        self("put", "guidelines/draft/", text=HOSTILE)
        self("post", "guidelines/", text=f"# {HOSTILE}", note=HOSTILE)
        self("post", "guidelines/examples/", item=uid(7), answers={"tone": CALM}, why=HOSTILE)
        self("post", "guidelines/", text=self.lead.get("guidelines/draft/")["text"], note=HOSTILE)
        for person in (self.ann, self.bob):
            person.post("guidelines/2/read/")
        self.values |= {"version": 2, "since": 1}

    def label(self):
        for name, kind in (("pair", "comparison"), ("order", "ranking")):
            self("post", "questions/", name=name, kind=kind, fields=[SHORT, CALM], required=False)
        self("post", "rounds/", kind="pilot", size=7, overlap=2)
        held = self.ann.label(
            {
                "tone": CALM,
                "pair": SHORT,
                "order": [[CALM], [SHORT]],
                "note": HOSTILE,
                "grades": {SHORT: 4},
            }
        )
        self.bob.label(lambda item: {"tone": CROSS if item in (uid(0), uid(1)) else CALM})
        for item in (uid(0), uid(1)):
            self.ann.post(f"/assignments/{held[item]['id']}/flags/", comment=HOSTILE)
        draft = f"/assignments/{held[uid(0)]['id']}/draft/"
        self.ann.delete(draft)
        self.ann.put(draft, answers={"note": HOSTILE}, comment=HOSTILE)
        self("post", "rounds/1/decision/", decision="go", reason=HOSTILE)
        self("post", "rounds/", kind="main", overlap=2, skip_pilot_reason=HOSTILE)
        self("patch", "rounds/2/", overlap=3)
        self.values |= {"number": 1, "assignment": held[uid(0)]["id"], "uid": uid(0)}
        self.values |= {"item": Item.objects.get(uid=uid(0)).pk}

    def review(self):
        reviewer, flag = self.team.reviewer, self.lead.rows("flags/")[0]["id"]
        ruling = {"item": uid(1), "answers": {"tone": CROSS}, "note": HOSTILE}
        self("post", f"flags/{flag}/reply/", reviewer, reply=HOSTILE)
        back = {"item": uid(0), "annotator": "ann", "comment": HOSTILE}
        self("delete", f"sent-back/{self('post', 'sent-back/', reviewer, **back)['id']}/", reviewer)
        self("post", "sent-back/", reviewer, **back)
        self.ann.post(f"/assignments/{self.values['assignment']}/second-look/", reply=HOSTILE)
        self.values["look"] = self("post", "sent-back/", reviewer, **back)["id"]
        self("post", "adjudications/", reviewer, **ruling)
        self("post", "disputes/undo/", reviewer, item=uid(1))
        self("post", "ambiguous/", reviewer, item=uid(1), note=HOSTILE)
        self("delete", f"ambiguous/{uid(1)}/", reviewer)
        self("post", "adjudications/", reviewer, **ruling)
        self("delete", f"adjudications/{uid(1)}/", reviewer)
        self("post", "adjudications/", reviewer, **ruling)
        self("patch", "rounds/2/", overlap=5)
        self.lead.label({"tone": CALM})
        reviewer.label({"tone": CALM})
        self("post", "rounds/2/stuck/settle/")
        audit = self("post", "audits/", question="tone", size=3)["id"]
        first, second, *_ = (row["item"]["id"] for row in self.lead.rows(f"audits/{audit}/cases/"))
        for item in (first, second):
            self("post", f"audits/{audit}/cases/", reviewer, item=item, answer=CALM, note=HOSTILE)
        self("delete", f"audits/{audit}/cases/{second}/", reviewer)
        for extension in ("html", "csv", "txt", "tex"):
            self("get", f"agreement/report.{extension}", reviewer, question="tone")
        self.values |= {"flag": flag, "audit": audit}

    def steer(self):
        person, right = self.bob.actor.pk, {"answers": {"tone": CALM}}
        self("put", f"references/{uid(2)}/", purpose="quiz", explanation=HOSTILE, **right)
        self("post", "references/", purpose="check", count=1)
        self("put", f"references/{uid(3)}/", purpose="check", **right)
        self("delete", f"references/{uid(3)}/")
        self("patch", "quality/", quiz_on=True, quiz_size=1, quiz_attempts=1)
        newcomer = self.team.join("dee")
        newcomer.post("my/quiz/")
        newcomer.put("my/quiz/", item=uid(2), answers={"tone": ODD})
        newcomer.post("my/quiz/hand-in/")
        self("post", f"annotators/{newcomer.actor.pk}/attempts/")
        self("patch", "quality/", quiz_on=False)
        self("patch", f"annotators/{person}/", paused=True)
        self.values["person"] = person

    def bring_labels(self):
        judged = [(uid(0), SHORT, CALM), (uid(0), f"{SHORT}2", CROSS)]
        upload = self.store(table(["item", "annotator", "tone"], *judged), "csv")
        self("patch", "rounds/2/", state="closed")
        self("post", f"uploads/{upload}/judgments/")
        self("post", "imports/", lines="To be sampled.")
        sample = self("post", "results/sample/", size=1)["number"]
        self("patch", f"rounds/{sample}/", state="closed")
        self("get", "results/table.csv", by=FIELD)
        self("post", "rounds/", kind="main", overlap=2)
        gold = [
            {"id": f"{SHORT}{split}{n}", "text": f"{HOSTILE} {'ab'[n % 2] * 5} {split}{n}"}
            | {"split": split, "tone": (CALM, CROSS)[(n + (n == 0)) % 2]}
            for split, count in (("train", 24), ("validation", 60), ("test", 6))
            for n in range(count)
        ]
        self.values["gold_upload"] = upload = self.store(gold)
        self("post", f"uploads/{upload}/gold/")
        origin = self.lead.rows("gold-sources/")[0]["id"]
        self("put", f"gold-sources/{origin}/", ask_people=True)
        rule = {"field": FIELD, "cases": [{"answer": CALM, "values": [HOSTILE]}]}
        self("put", "questions/tone/rule/", **rule)
        self("delete", "questions/tone/rule/")
        self("put", "questions/tone/rule/", **rule)
        check = self("post", "spot-checks/", source=origin, size=1)["id"]
        upload = self.store([{"id": row["id"], "tone": CALM} for row in gold])
        job = self.team.job(self("post", f"uploads/{upload}/predictions/", name=SHORT))
        for on in (True, False):
            self("put", f"predictions/{job['result']['set']}/suggestions/", on=on)
        self.values |= {"origin": origin, "check": check, "prediction_set": job["result"]["set"]}

    def train(self):
        self("put", MODEL, on=True, encoder="none")
        self("post", f"{MODEL}runs/")
        self("post", f"{MODEL}embeddings/")
        self("post", f"{MODEL}learning-curve/")
        self("put", f"{MODEL}threshold/", threshold=0.6, label=CALM)
        sets = f"{MODEL}outside-sets/"
        for name in ("Spare", SHORT):
            outside = self("post", sets, upload=self.values["gold_upload"], name=name)["id"]
        self("post", f"{sets}{outside}/score/")
        self("delete", f"{sets}{outside - 1}/")
        self("post", f"{MODEL}suspects/send-back/", top=1)
        self("post", f"{MODEL}suspects/take-back/")
        self("post", f"{MODEL}labels/", precision=0.8)
        self("get", f"{MODEL}labels.csv")
        self("delete", f"{MODEL}labels/")
        with patch.object(estimates, "MIN_COVERAGE", 0.5):  # it has learned from many items
            self("post", f"{MODEL}snapshot/", model="auto")
        number = self.lead.rows(f"{MODEL}runs/")[0]["number"]
        self("get", f"{MODEL}runs/{number}/download/")
        self("get", f"{MODEL}runs/{number}/gold.csv")
        self.values["outside"] = outside

    def use_workbench(self):
        asked = {"family": "linear", "name": HOSTILE, "options": {"epochs": 2, "stemming": "none"}}
        spare, run = (self("post", f"{BENCH}runs/", **asked) for _ in range(2))
        self("delete", f"{BENCH}runs/{spare['number']}/")
        own = f"{BENCH}runs/{run['number']}/"
        self("post", f"{BENCH}test-scores/", model=run["model"])
        self("put", f"{own}baseline/")
        self("delete", f"{own}baseline/")
        self("put", f"{own}baseline/")
        self("get", f"{own}download/")
        self("get", f"{own}card/")
        self("put", f"{BENCH}suggester/", run=run["number"])
        self("put", MODEL, on=False)
        self.values["run"] = run["number"]

    def ask_language_model(self):
        service, admin = shared_service(), Person("root", admin=True)
        service.reply = lambda asked: answering(HOSTILE, tone=ODD)
        service.first(completion(HOSTILE), answering(tone=HOSTILE))
        about = {"name": SHORT, "address": service.address, "key": KEY, "currency": "<pwn>"}
        key = self("post", "/services/", admin, **about)["id"]
        self("patch", f"/services/{key}/", admin, concurrency=8)
        model = self("post", f"/services/{key}/models/", admin, name=HOSTILE, input_price=1)["id"]
        consent = {"address": service.address, "budget": 1}
        spare = self("post", "language-models/", service_model=model, temperature=1)["id"]
        self("delete", f"language-models/{spare}/")
        prompt = self("post", "language-models/trial/", **consent)["prompt"]
        self("post", "language-models/", service_model=model, instructions=HOSTILE, examples=1)
        self("post", f"language-models/{prompt}/runs/", items="test", **consent)
        self("get", f"language-models/{prompt}/replies.csv")
        self.values |= {"service": key, "service_model": model, "prompt": prompt}

    def add_webhook(self):
        admin = Person("operator", admin=True)
        about = {"name": SHORT, "address": f"{NOWHERE}?{SHORT}", "projects": ["reviews"]}
        key = self("post", "/webhooks/", admin, **about)["id"]
        self("patch", f"/webhooks/{key}/", admin, events=["job.failed"])
        self("post", f"/webhooks/{key}/secret/", admin)
        delivery = self("post", f"/webhooks/{key}/test/", admin)["id"]
        self("post", f"/webhooks/{key}/deliveries/{delivery}/retry/", admin)
        self("post", f"/webhooks/{key}/deliveries/retry/", admin)
        self.values |= {"webhook": key, "delivery": delivery}

    def manage_accounts(self):
        """The provider's claims are free text too. The second account stays connected."""
        admin = Person("registrar", admin=True)
        first, _ = (
            identities.sign_in(Identity(subject, "guest", f"{HOSTILE}@a.org", None), invited=True)
            for subject in (SHORT, HOSTILE)
        )
        self("delete", f"/users/{first.username}/sign-on/", admin)

    def write_word_list(self):
        words = {CALM: [HOSTILE, "aaaaa"], CROSS: ["/b{5}/"]}
        self("post", "word-lists/preview/", words=words)
        self("delete", f"word-lists/{self('post', 'word-lists/', words=words)['id']}/")
        key = self("post", "word-lists/", name=f"{SHORT} words", words=words)["id"]
        self("patch", f"word-lists/{key}/", match_case=True)
        self("post", f"word-lists/{key}/test-score/")
        search = f"word-lists/{key}/active-learning/"
        self("put", search, label=CROSS, hand_over=False)
        self("delete", search)
        self("put", search, label=CALM, hand_over=False)
        self.values["word_list"] = key

    def release(self):
        prose = dict.fromkeys(
            ("source", "purpose", "limits", "license_name", "license_text"), HOSTILE
        )
        lists = {"authors": [HOSTILE], "keep_words": [SHORT], "metadata": [FIELD]}
        self("patch", "release-details/", license="other", **prose, **lists)
        self("post", "releases/", version="1", notes=HOSTILE)
        self("post", "scans/")
        self("post", "dismissals/", item=uid(4))
        self("delete", f"dismissals/{self.lead.rows('dismissals/')[0]['id']}/")
        self("post", "dismissals/", item=uid(4))
        self("post", "redactions/", item=uid(5), words="<pwn>")
        self("delete", f"redactions/{self.lead.rows('redactions/')[0]['id']}/")
        self("post", "findings/redact/")
        self("post", "findings/exclude/", sort="duplicates")
        self("post", "releases/", version="2", notes=HOSTILE)
        self("get", "releases/2/download/")
        self("get", "releases/2/gold.spacy.zip")
        self("get", "releases/2/since/1/changes.jsonl")
        self("get", "study/workers.csv")
        self.values["token"] = self("post", "study/link/")["link"].split("/")[-2]
        Client().post(f"/study/{self.values['token']}/?worker=leaving")
        self.values["worker"] = "crowd:1"
        self("post", "study/workers/crowd:1/withdrawal/")
        for what in ("items", "annotations", "gold"):
            for extension in ("csv", "xlsx"):
                self("get", f"exports/{what}.{extension}")
        for extension in ("csv", "xlsx"):
            self("get", f"export.{extension}", include=["coders", "shares", "details"])
        for path in ("exports/ratings", "mean-scores/table"):
            for extension in ("csv", "xlsx"):
                self("get", f"{path}.{extension}")
        self("get", "exports/annotations.spacy.zip")
        self.values |= {"what": "gold", "extension": "csv", "tool": "spacy"}
        for name in ("dismissal", "redaction"):
            self.values[name] = self.lead.rows(f"{name}s/")[0]["id"]


def uid(number):
    return f"{SHORT}{number}"


def table(*rows):
    out = io.StringIO()
    csv.writer(out).writerows(rows)
    return out.getvalue()
