"""Every page that a lead can open, from the URL table."""

import re
from collections import Counter

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from annotation.models import Dispute, StoredResult, Upload
from tests.support.full_project import add_language_model, add_word_list
from tests.support.outside import import_gold, import_predictions
from tests.support.quality import mark
from tests.support.routes import filled, served
from tests.support.stored import count_as_large

PAGES = [
    path
    for verb, path in served()
    if verb == "GET" and path.startswith(("projects/", "people/")) and "/uploads/" not in path
]
QUERIES = {
    "agreement/items/": "?first=positive&second=negative",
    "agreement/": "?field=shop&value=north",
    "comparison/": "?model=auto&model=predictions-<prediction_set>",
}
MAX_QUERIES = 75
# These ask about each file, release or set of predictions, of which `add_rows` makes more.
GROWTH = {"/import/": 12, "/releases/": 5, r"/items/\d+/": 1, "/workbench/(new/)?": 1}
GROWTH[r"/guidelines/(\d+/)?"] = 1  # a second version brings the list of versions
GROWTH[r"/similar/\d+/"] = 1  # new items have no stored features, so their texts are read
# New guidelines make a new prompt for the pilot, which has items to estimate on.
GROWTH[r"/(pilots(/\d+)?|language-models)/"] = 2
CHANGING = re.compile(r'value="\w{64}"|nonce="[^"]*"')  # drawn anew for every reply


def add_rows(team, batch):
    """One more person and a few more of all that pages list."""
    ids = [f"{batch}-{n}" for n in range(6)]
    rows = [{"id": n, "text": f"Mail {n}@example.org", "shop": "north"} for n in ids]
    team.upload([row | {"split": "train"} for row in rows])
    if not team.project.rounds.exists():
        team.open_pilot(2)
        team.ann.label()
        for held in team.bob.label("negative").values():
            team.bob.post(f"/assignments/{held['id']}/flags/", comment="Hm")
        team.decide(1, "go")
        team.open_main(2)
    team.lead.post("guidelines/", text=f"Rule {batch}")
    for held in team.lead.label().values():
        team.lead.post(f"/assignments/{held['id']}/flags/", comment="Hm")
    done = list(team.join(f"person{batch}").label(lambda uid: "negative"))
    team.lead.post("adjudications/", item=done[0], answers={"sentiment": "positive"})
    mark(team, "check", done[1:2])
    team.lead.post("redactions/", item=done[0], words="Mail")
    given = [
        {"id": f"{batch}{split}{label}", "text": f"{label} {split}{batch}", "split": split}
        | {"label": label}
        for split in ("train", "validation", "test")
        for label in ("positive", "negative")
    ]
    import_gold(team, given)
    guesses = [{"id": row["id"], "prediction": "negative"} for row in given]
    import_predictions(team, guesses, name=f"model{batch}")
    team.lead.post("audits/", size=2)
    team.lead.post("scans/")
    team.lead.post("releases/", version=str(batch))
    team.lead.post("my/settled/")
    team.lead.post(f"guidelines/{batch}/read/")


@pytest.fixture
def addresses(team):
    add_rows(team, 1)
    team.lead.put("model/sentiment/", on=True, encoder="none")
    asked = {"family": "linear", "options": {"epochs": 1, "stemming": "none"}}
    run = team.lead.post("model/sentiment/workbench/runs/", **asked)
    team.lead.put("model/sentiment/", on=False)
    source = team.lead.rows("gold-sources/")[0]["id"]
    values = {
        **{"slug": "reviews", "question": "sentiment", "person": team.ann.actor.pk},
        **{"item": Dispute.objects.first().item_id, "upload": Upload.objects.first().pk},
        **{"audit": team.lead.rows("audits/")[0]["id"], "run": run["number"]},
        **{"prediction_set": team.lead.rows("predictions/")[0]["id"]},
        **{"check": team.lead.post("spot-checks/", source=source, size=1)["id"]},
        **add_language_model(team),
        **add_word_list(team),
        **dict.fromkeys(("version", "since", "number"), 1),
    }
    team.ann.label()
    team.lead.patch("rounds/3/", state="closed")
    asked = [path + query for path in PAGES for end, query in QUERIES.items() if path.endswith(end)]
    return [filled(path, values) for path in [*PAGES, *asked]]


def visit(client, addresses):
    """Each page's number of queries, and its text."""
    costs, texts = {}, {}
    for address in addresses:
        with CaptureQueriesContext(connection) as captured:
            response = client.get(address)
        costs[address] = len(captured)
        texts[address] = response.status_code, CHANGING.sub("", response.content.decode())
    return costs, texts


def allowed(page, before):
    return before[page] + sum(n for end, n in GROWTH.items() if re.search(f"{end}$", page))


def test_a_page_costs_as_many_queries_for_more_rows_and_reads_the_same_from_stored_results(
    team, addresses, monkeypatch, time_machine
):
    client = team.lead.browser()
    few, texts = visit(client, addresses)
    assert Counter(status for status, _ in texts.values())[200] >= len(addresses) - 7
    assert max(few.values()) <= MAX_QUERIES

    add_rows(team, 2)
    # Pages say how long ago things happened and when a round will end, so the clock must stand.
    time_machine.move_to(timezone.now(), tick=False)
    many, computed = visit(client, addresses)
    dearer = [f"{page}: {few[page]} to {n}" for page, n in many.items() if n > allowed(page, few)]
    assert not dearer, "\n".join(dearer)

    count_as_large(monkeypatch)
    _, first = visit(client, addresses)
    slow = [page for page in addresses if "data-refresh" in first[page][1]]
    slow = [page for page in slow if computed[page][0] == 200]  # a refusal comes as the job's error
    for _ in range(2):  # a filter's values come before the report that they narrow
        visit(client, [page for page in slow if "?" in page or page.endswith("reviews/")])
    assert len(slow) >= 11
    assert visit(client, slow)[1] == {page: computed[page] for page in slow}
    assert StoredResult.objects.filter(value="").count() == 1  # the refusal
