import json
from base64 import b64encode

import pytest
from django.core.management import call_command
from django.db import transaction

ODD = ["a\0b", "\ud83d", "", 10**400, -1, 1.5, True, None, [], [[None]], {"a": {"b": []}}]
LABEL = {"name": "a", "key": "", "colour": "red"}
QUESTION = {"name": "q", "kind": "choice", "labels": [LABEL, "b"], "settings": {}, "shown_if": None}
ANSWERS = {"answers": {"sentiment": "neutral"}}


@pytest.fixture
def busy(team):
    """The lead holds an assignment, and has flagged it."""
    team.add_items(2)
    team.open_main()
    (held,) = team.lead.take()
    flag = team.lead.post(f"/assignments/{held['id']}/flags/", comment="Hm")
    return {"held": held["id"], "flag": flag["id"], "label": team.label_ids()["neutral"]}


BODIES = [
    ("post", "/projects/", {"name": "N", "slug": "n", "target": 0.5, "questions": []}),
    ("patch", "", {"test_share": 0.1, "consensus": "majority", "lease_minutes": 5}),
    ("post", "/tokens/", {"name": "n"}),
    ("post", "members/", {"username": "lead", "role": "lead"}),
    ("patch", "members/lead/", {"quota": 5}),
    ("post", "invites/", {"uses": 1, "days": 1}),
    ("post", "questions/", QUESTION),
    ("patch", "questions/sentiment/", {"labels": ["a", "b"], "shown_if": None}),
    ("patch", "labels/{label}/", LABEL),
    ("post", "labels/{label}/merge/", {"into": "positive"}),
    ("post", "imports/", {"lines": "a", "mapping": {}, "encoding": "utf-8"}),
    ("patch", "items/i0/", {"excluded": True}),
    ("post", "guidelines/", {"text": "a"}),
    ("post", "guidelines/examples/", {"item": "i0", **ANSWERS}),
    ("post", "rounds/", {"kind": "main", "overlap": 1, "people": [], "items": {}}),
    ("patch", "rounds/1/", {"state": "open", "overlap_share": 1}),
    ("post", "rounds/1/stuck/settle/", {"items": []}),
    ("post", "next/", {"count": 1}),
    ("put", "/assignments/{held}/annotation/", {**ANSWERS, "revision": 1, "seconds": 1}),
    ("post", "/assignments/{held}/flags/", {"comment": "a"}),
    ("post", "flags/{flag}/reply/", {"reply": "a"}),
    ("post", "adjudications/", {"item": "i0", **ANSWERS}),
    ("post", "ambiguous/", {"item": "i0", "if_rulings": [1]}),
]


def send(person, verb, path, text):
    """The status, with whatever the request changed undone."""
    with transaction.atomic():
        reply = person.client.generic(verb.upper(), person.url(path), text, "application/json")
        transaction.set_rollback(True)
    return reply.status_code


def variants(body):
    for name, value in body.items():
        for odd in ODD:
            yield body | {name: odd}
            if name == "answers":
                yield body | {name: dict.fromkeys(value, odd)}


def test_odd_values_in_any_field_are_taken_or_refused_but_never_crash(team, busy):
    for verb, template, body in BODIES:
        path = template.format(**busy)
        assert send(team.lead, verb, path, json.dumps(body)) < 300, path
        for text in ("[1]", "null", "{", '{"\\ud83d": 1}', '{"a": 1e999}', "[" * 100_000):
            assert send(team.lead, verb, path, text) == 400, (path, text[:20])
        for odd in variants(body):
            assert send(team.lead, verb, path, json.dumps(odd)) < 500, (path, odd)


def test_odd_paths_and_queries_are_refused(team, busy):
    huge = "9" * 30
    for path in (f"/jobs/{huge}/", f"rounds/{huge}/", "/nothing"):
        team.lead.get(path, 404)
    team.lead.put(f"/assignments/{huge}/annotation/", 404, **ANSWERS)
    assert list(team.lead.get("items/", 400, search="\0")) == ["search"]
    for path in ("items/", "my/history/"):
        assert list(team.lead.get(path, 400, cursor=b64encode(b"p=x").decode())) == ["cursor"]


def test_following_next_gives_every_row_once(team):
    items = team.add_items(5)
    page, seen = {"next": team.lead.url("items/?limit=2")}, []
    while page["next"]:
        page = team.lead.client.get(page["next"]).json()
        seen += [row["id"] for row in page["results"]]
    assert seen == items


def test_refusals_have_their_own_statuses(team, client):
    assert client.get(team.lead.url("items/")).status_code == 401
    team.outsider.get("items/", 404)
    assert team.ann.get("items/", 403)["detail"].startswith("As annotator you may not")
    assert list(team.lead.post("/projects/", 400, name="Again", slug="reviews")) == ["slug"]


def test_the_schema_is_valid_and_has_no_warnings(tmp_path):
    file = tmp_path / "schema.json"
    call_command("spectacular", validate=True, fail_on_warn=True, format="openapi-json", file=file)
    assert (
        "put"
        in json.loads(file.read_text())["paths"]["/api/v1/assignments/{assignment}/annotation/"]
    )
