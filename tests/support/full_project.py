"""A project in which every route leads to something real."""

from django.test import Client

from annotation import announcements
from annotation.models import Delivery, Flag, Item, Job, Redaction, Webhook
from annotation.workflow.webhooks import signing
from classifier.learning.workbench.presets import make_recipe
from classifier.models.llm import Service
from classifier.models.workbench import Experiment
from tests.support.chat_service import answering, shared_service
from tests.support.outside import import_gold, import_predictions
from tests.support.people import Person
from tests.support.quality import mark
from tests.support.receiver import NOWHERE


def fill_project(team):
    """Gives the project one of everything, and returns the values for the paths of its routes."""
    rows = [{"id": f"i{n}", "text": f"Text {n}.", "split": "train"} for n in range(6)]
    job = team.upload([row | {"note": "hidden-metadata"} for row in rows])
    team.lead.post("guidelines/", text="Be fair.")
    team.open_pilot(2)
    team.join("colleague").label("negative")
    own = team.ann.label(lambda uid: "negative")
    assignment = next(iter(own.values()))["id"]
    team.ann.post(f"/assignments/{assignment}/flags/", comment="Unclear.")
    back = {"item": list(own)[-1], "annotator": "ann", "comment": "Sure?"}
    look = team.lead.post("sent-back/", **back)["id"]
    team.decide(1, "go")
    team.lead.post("releases/", version="1")
    mark(team, "check", [next(iter(own))], "negative")
    audit = team.lead.post("audits/", question="sentiment", size=2)
    team.open_main(overlap=3)
    invite = team.lead.post("invites/")
    study = team.lead.put("study/", consent="Agreed?", cap=2)
    values = {
        "slug": "reviews",
        "page": "glossary/",
        "secret": invite["link"].split("/")[-2],
        "token": study["link"].split("/")[-2],
        "invite": invite["id"],
        "assignment": assignment,
        "key": team.ann.rows("/tokens/")[0]["key"],
        "item": Item.objects.first().pk,
        "flag": Flag.objects.get().pk,
        "look": look,
        "saved": team.reviewer.post("views/", name="All", query="")["id"],
        "job": job["id"],
        "label": team.label_ids()["neutral"],
        "person": team.ann.actor.pk,
        "audit": audit["id"],
        **dict.fromkeys(("version", "since", "number"), 1),
        **dict.fromkeys(("name", "username"), "colleague"),
        **{"uid": next(iter(own)), "question": "sentiment", "what": "gold", "extension": "csv"},
        "tool": "spacy",
        "split": "train",
    }
    for add in (_worker, _failed_import, _imported_labels, _redaction, _auto_model, _workbench_run):
        values |= add(team, values)
    values |= add_language_model(team) | add_word_list(team) | _webhook()
    return values


def _worker(team, world):
    Client().post(f"/study/{world['token']}/")
    return {"worker": "crowd:1"}


def _failed_import(team, world):
    team.upload("id,text\nempty,\n", "bad.csv")
    source = team.project.imports.latest("pk")
    return {"source": source.pk, "upload": team.project.uploads.earliest("pk").pk}


def _imported_labels(team, world):
    import_gold(team, [{"id": "given", "text": "A text with gold.", "label": "neutral"}])
    predicted = import_predictions(team, [{"id": "given", "prediction": "negative"}])
    origin = team.lead.rows("gold-sources/")[0]["id"]
    cases = [{"answer": "positive", "values": ["hidden-metadata"]}]
    team.lead.put("questions/sentiment/rule/", field="note", cases=cases, ask_people=True)
    check = team.lead.post("spot-checks/", source=origin)
    return {"origin": origin, "check": check["id"], "prediction_set": predicted["result"]["set"]}


def _redaction(team, world):
    (made,) = team.lead.post("redactions/", item=world["uid"], words="Text")["redactions"]
    item = Redaction.objects.get(pk=made["id"]).item
    kept = item.dismissals.create(words="0123 456 789", author=item.source.job.actor)
    return {"redaction": made["id"], "dismissal": kept.pk}


def _auto_model(team, world):
    """Run 1 and an outside set. The model is left off."""
    team.lead.put("model/sentiment/", on=True, encoder="none")
    upload = team.store([{"text": "Elsewhere.", "label": "negative"}], "other.jsonl")["id"]
    added = team.lead.post("model/sentiment/outside-sets/", upload=upload)
    team.lead.put("model/sentiment/", on=False)
    return {"outside": added["id"]}


def _workbench_run(team, world):
    """A run that was cancelled, which takes no training."""
    lead = team.lead.actor
    run = Experiment.objects.create(
        question=team.project.questions.get(name="sentiment"),
        number=50,
        name="Cancelled",
        job=Job.objects.create(project=team.project, actor=lead, state=Job.State.CANCELLED),
        preset="standard",
        options={},
        recipe=make_recipe("linear").as_json(),
    )
    return {"run": run.number}


def add_language_model(team):
    """It has answered the pilot's items. Its reasons hold a name that annotators must not see."""
    stand_in = shared_service()
    stand_in.reply = lambda asked: answering("As colleague says.", sentiment="positive")
    service = Service.objects.create(name="Stand-in", address=stand_in.address)
    model = service.models.create(name="small")
    run = team.lead.post("language-models/trial/", address=service.address, budget=0)
    return {"service": service.pk, "service_model": model.pk, "prompt": run["prompt"]}


def add_word_list(team):
    return {"word_list": team.lead.post("word-lists/", words={"positive": ["text", "mail"]})["id"]}


def _webhook():
    webhook = Webhook(name="Pipeline", address=NOWHERE, events=["job.failed"], all_projects=True)
    signing.renew(webhook)
    webhook.save()
    delivery = announcements.unsaved(webhook.pk, Delivery.TEST, {})
    delivery.save()
    return {"webhook": webhook.pk, "delivery": delivery.pk}


def client_of(who, team, world):
    if who == "nobody":
        return Client()
    if who == "worker":
        client = Client()
        client.post(f"/study/{world['token']}/")
        (held,) = client.post(f"/api/v1/study/{world['token']}/next/").json()["assignments"]
        world["assignment"] = held["id"]
        return client
    if who in ("outsider", "admin"):
        return Person(who, admin=who == "admin").browser()
    return getattr(team, "ann" if who == "annotator" else who).browser()
