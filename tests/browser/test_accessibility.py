"""Every page, empty and full, light and wide, dark and narrow: axe finds nothing, nothing spills.

The pages of a study link are checked in test_crowd.py, and the widgets in test_kinds.py.
"""

import json
import re

import pytest

from tests.support.chat_service import answering, completion, connect, shared_service
from tests.support.receiver import NOWHERE
from tests.support.routes import filled, served
from tests.support.server import wait_for

PAGES = [
    path
    for verb, path in served()
    if verb == "GET" and not path.startswith(("api/", "healthz", "study/"))
]
HOSTILE = '<img src=x onerror="console.error(1)"> </script> {{ 7|add:7 }}'
LABELS = ["calm", f"<b>{'long' * 12}"]
PHONE_WIDTH = 360
# One script, as Playwright's waits and locators would each load a library into every page.
PREPARE = """async () => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    const drawn = () => !all("#stage, #question")[0] || all(".sheet, #finished:not([hidden])")[0];
    for (const end = Date.now() + 20_000; !drawn(); ) {
        if (Date.now() > end) throw new Error(`Nothing was drawn on ${location}`);
        await new Promise((resolve) => setTimeout(resolve, 30));
    }
    // Long lists repeat one piece of markup, and axe takes its time over each.
    const routes = location.pathname == "/reference/" ? all("details").slice(12) : [];
    [...routes, ...all("tbody > tr:nth-child(n + 9)")].forEach((each) => each.remove());
    all("details").forEach((each) => (each.open = true));
}"""


def answer_all(person, api, label):
    for n, held in enumerate(person.api.post(f"{api}next/", {"count": 50})["assignments"]):
        person.api.put(f"assignments/{held['id']}/annotation/", {"answers": {"tone": label(n)}})
        if n == 0:
            person.api.post(f"assignments/{held['id']}/flags/", {"comment": HOSTILE})


def fill_project(lead, team, api):
    """Hostile text goes in every field, so a page that ran it would fail on the console."""
    labels = [{"name": name, "definition": HOSTILE} for name in LABELS]
    lead.api.post(f"{api}questions/", {"name": "tone", "prompt": HOSTILE, "labels": labels})
    lead.api.post(f"{api}questions/", {"name": "word", "kind": "sense", "required": False})
    rows = [{"text": f"{n} {HOSTILE}", HOSTILE: HOSTILE, "split": "train"} for n in range(24)]
    lines = "\n".join(map(json.dumps, rows))
    lead.api.finish(lead.api.upload(f"{api}imports/", "<i>.jsonl", lines))
    for text in ("## Tone\n\nJudge it.", f"## Tone\n\n{HOSTILE} [x](javascript:alert(1))"):
        lead.api.post(f"{api}guidelines/", {"text": text, "note": HOSTILE})
    for person in team:
        lead.api.post(f"{api}members/", {"username": person.name, "role": "annotator"})
    lead.api.finish(lead.api.post(f"{api}rounds/", {"kind": "pilot", "size": 20})["job"])
    answer_all(team[0], api, lambda n: LABELS[n % 2])
    answer_all(team[1], api, lambda n: LABELS[n % 2 if n > 3 else 0])
    lead.api.post(f"{api}rounds/1/decision/", {"decision": "go", "reason": HOSTILE})
    lead.api.finish(lead.api.post(f"{api}rounds/", {"kind": "main", "overlap": 2})["job"])
    disputed = lead.api.get(f"{api}disputes/")["results"][0]["item"]["id"]
    ruling = {"item": disputed, "answers": {"tone": "calm"}, "note": HOSTILE}
    lead.api.post(f"{api}adjudications/", ruling)
    lead.api.finish(lead.api.post(f"{api}releases/", {"version": "1", "notes": HOSTILE})["job"])
    lead.api.put(f"{api}study/", {"consent": HOSTILE, "cap": 5})
    lead.api.post(f"{api}guidelines/2/read/")

    def first_key(page, pattern):
        lead.page.goto(f"/{api}{page}")
        return re.search(pattern, lead.page.content())[1]

    return {
        "secret": lead.api.post(f"{api}invites/", {})["link"].split("/")[-2],
        "audit": lead.api.post(f"{api}audits/", {"question": "tone", "size": 3})["id"],
        "item": first_key("items/?status=disputed", r"/items/(\d+)/"),
        "person": first_key("rounds/", r"/annotators/(\d+)/"),
        "upload": lead.api.get(f"{api}imports/")["results"][-1]["upload"],
        **{"question": "tone", "number": 1, "version": 2, "since": 1},
    }


def add_imported_labels(lead, api):

    def bring(kind, rows, **options):
        lines = "".join(json.dumps(row) + "\n" for row in rows)
        upload = lead.api.upload(f"{api}uploads/", f"{kind}.jsonl", lines)["id"]
        return lead.api.finish(lead.api.post(f"{api}uploads/{upload}/{kind}/", options))["result"]

    ids = [f"outside {n}" for n in range(4)]
    bring("gold", [{"id": n, "text": f"{n} {HOSTILE}", "tone": "calm", "by": HOSTILE} for n in ids])
    labels = lead.api.get(f"{api}questions/")["results"][0]["labels"]
    guesses = [{"id": uid, "tone": labels[n % 2]["id"]} for n, uid in enumerate(ids)]
    predicted = bring("predictions", guesses, name=HOSTILE[:60])
    origin = lead.api.get(f"{api}gold-sources/")["results"][0]["id"]
    rule = {"field": "by", "cases": [{"answer": "calm", "values": [HOSTILE]}]}
    lead.api.finish(lead.api.put(f"{api}questions/tone/rule/", rule))
    check = lead.api.post(f"{api}spot-checks/", {"source": origin, "size": 1})
    return {"check": check["id"], "prediction_set": predicted["set"]}


def add_second_release(lead, api):
    rows = (json.dumps({"id": f"copy {n}", "text": f"{HOSTILE} jo@example.org"}) for n in "12")
    lead.api.finish(lead.api.upload(f"{api}imports/", "copies.jsonl", "\n".join(rows)))
    lead.api.finish(lead.api.post(f"{api}scans/"))
    item = lead.api.get(f"{api}items/?status=gold")["results"][0]
    lead.api.post(f"{api}redactions/", {"item": item["id"], "words": item["text"][:1000]})
    details = {"source": HOSTILE, "authors": [HOSTILE], "license": "cc0-1.0"}
    lead.api.finish(lead.api.post(f"{api}releases/", {"version": "2", **details})["job"])


def add_auto_model(lead, api):
    """Enough gold in each split for every plot and list. The model is left off."""
    labels = [each["id"] for each in lead.api.get(f"{api}questions/")["results"][0]["labels"]]
    rows = [
        {
            "id": f"{split} {n}",
            "text": f"{'ab'[n % 2] * 5} {split}{n} {HOSTILE}",
            "split": split,
            "tone": labels[(n + (n == 0)) % 2],
        }
        for split, items in (("train", 24), ("validation", 30), ("test", 6))
        for n in range(items)
    ]
    lines = "".join(json.dumps(row) + "\n" for row in rows)
    upload = lead.api.upload(f"{api}uploads/", "learned.jsonl", lines)["id"]
    lead.api.finish(lead.api.post(f"{api}uploads/{upload}/gold/", {}))
    model = f"{api}model/tone/"
    lead.api.put(model, {"on": True, "encoder": "none"})
    lead.api.finish(lead.api.post(f"{model}runs/"))
    wait_for(lambda: lead.api.get(f"{model}learning-curve/")["stages"], "the learning curve")
    added = lead.api.post(f"{model}outside-sets/", {"upload": upload, "name": HOSTILE[:60]})
    lead.api.finish(added["job"])
    lead.api.put(model, {"on": False})


def add_workbench_run(lead, api):
    """On the gold that `add_auto_model` has added."""
    bench = f"{api}model/tone/workbench/"
    asked = {"family": "linear", "name": HOSTILE[:80], "options": {"epochs": 2, "stemming": "none"}}
    run = lead.api.post(f"{bench}runs/", asked)
    lead.api.finish(run["job"])
    lead.api.finish(lead.api.post(f"{bench}test-scores/", {"model": run["model"]}))
    return {"run": run["number"]}


def add_language_model(lead, api):
    """It differs from people on some items, and abstains on one."""
    service = shared_service()
    service.reply = lambda asked: answering(HOSTILE, tone="calm")
    service.first(completion(HOSTILE))
    model = connect(lead.api, service.address, HOSTILE[:60], HOSTILE, concurrency=32)
    choices = {"service_model": model, "questions": ["tone"], "instructions": HOSTILE}
    prompt = lead.api.post(f"{api}language-models/", choices)["id"]
    for items in ("validation", "pilot"):
        plan = {"items": items, "budget": 1, "address": service.address}
        lead.api.finish(lead.api.post(f"{api}language-models/{prompt}/runs/", plan)["job"])
    return {"prompt": prompt}


@pytest.mark.usefixtures("forget_services", "forget_webhooks")
def test_every_page_is_accessible_and_fits_a_phone(new_person, assert_accessible):
    lead = new_person(admin=True)
    page, api, faults = lead.page, f"projects/{lead.name}/", []
    lead.api.post("projects/", {"slug": lead.name, "name": HOSTILE, "description": HOSTILE})

    def check(url, *looks):
        assert page.goto(url).ok, url
        page.evaluate(PREPARE)
        frame = [] if url.endswith(f"/{lead.name}/") else ["nav.side", "body > header"]
        for scheme, width in looks:
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size({"width": width, "height": 800})
            if page.evaluate("document.documentElement.scrollWidth") > width:
                faults.append(f"{url} is wider than {width} px")
            try:
                assert_accessible(page, without=frame)  # the home page stands for the others
            except AssertionError as error:
                faults.append(f"{scheme} {error}")

    for path in PAGES:
        if re.findall("<.*>", path) == ["<slug>"] and not path.endswith("agreement/items/"):
            check(filled(path, {"slug": lead.name}), ("light", PHONE_WIDTH))
    values = fill_project(lead, [new_person(), new_person()], api) | {"slug": lead.name}
    values |= add_imported_labels(lead, api)
    hook = {"name": HOSTILE[:60], "address": NOWHERE, "projects": [lead.name], "paused": True}
    values["webhook"] = lead.api.post("webhooks/", hook | {"events": ["release.made"]})["id"]
    add_second_release(lead, api)
    add_auto_model(lead, api)
    values |= add_workbench_run(lead, api) | add_language_model(lead, api)
    words = {"name": HOSTILE[:50], "question": "tone", "words": {"calm": ["aaaaa", "script"]}}
    values |= {"word_list": lead.api.post(f"{api}word-lists/", words)["id"], "page": "glossary/"}
    looks = [("light", 1280), ("dark", PHONE_WIDTH)]
    for path in PAGES:
        url = filled(path, values | {"question": "word"} if "senses" in path else values)
        query = "?first=calm&second=calm" if path.endswith("agreement/items/") else ""
        check(url + query, *looks)
        looks.reverse()  # the next page loads in the look that this one ended in
    assert not faults, "\n".join(faults)
