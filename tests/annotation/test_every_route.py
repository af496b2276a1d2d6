"""Every page and route, tried as each role, as outsiders and as nobody.

What should happen follows from the permission that the route states. A route could state too weak
a one, so the few that give more than reading to reviewers, or anything to others, are named here.
"""

from copy import deepcopy

from django.db import transaction

from annotation.access import Can, Who
from tests.support.full_project import client_of, fill_project
from tests.support.routes import fields_taken, filled, permissions

# Written out apart from annotation/access.py, so that a slip there is caught too.
ALLOWED_ROLES = {
    Can.LABEL: ["annotator", "reviewer", "lead"],
    Can.REVIEW: ["reviewer", "lead"],
    Can.ADJUDICATE: ["reviewer", "lead"],
    Can.EXPORT: ["lead"],
    Can.MANAGE: ["lead"],
    Who.JOB_LEAD: ["lead"],
}
ROLES = ["annotator", "reviewer", "lead"]
SECRETS = ("hidden-metadata", "colleague")
# Some routes check the body first, so these must be sound.
BODY = {"username": "newcomer", "comment": "Why?", "answers": {"sentiment": "positive"}}


def routes_stating(*stated):
    """Short names, such as "POST api/next/" for a route and "GET label/" for a page."""
    return {
        f"{verb} {path.replace('v1/', '').replace('projects/<slug>/', '')}".strip()
        for verb, path, permission in permissions()
        if permission in stated
    }


def test_only_these_need_no_account():
    assert routes_stating(Who.ANYONE) == {
        *("GET sign-in/", "POST sign-out/", "GET welcome/<secret>/", "GET study/<token>/"),
        *("GET healthz", "GET api/schema/", "GET reference/", "GET manual/", "GET manual/<page>"),
        "GET sign-on/callback/",
    }


def test_only_these_are_for_any_account():
    assert routes_stating(Who.ACCOUNT) == {
        *("GET", "GET new/", "GET api/projects/", "POST api/projects/", "GET api/templates/"),
        *("GET account/", "GET api/me/", "GET api/tokens/", "POST api/tokens/"),
        "POST api/drops/",
    }


def test_annotators_reach_only_their_own_work_the_questions_and_the_guidelines():
    own = ("GET api/my/", "POST api/my/", "PUT api/my/")
    assert {name for name in routes_stating(Can.LABEL) if not name.startswith(own)} == {
        *("GET", "GET label/", "GET my-flags/", "GET second-look/", "GET quiz/", "GET settled/"),
        *("GET api/", "GET api/questions/", "POST api/next/"),
        *(
            "GET guidelines/",
            "GET guidelines/<version>/",
            "GET guidelines/<version>/since/<since>/",
        ),
        *("GET api/guidelines/", "GET api/guidelines/<version>/"),
        *("GET api/guidelines/<version>/diff/<since>/", "POST api/guidelines/<version>/read/"),
    }


def test_reviewers_change_only_rulings_flags_and_audits():
    for_reviewers = routes_stating(Can.REVIEW, Can.ADJUDICATE)
    assert {name for name in for_reviewers if not name.startswith("GET")} == {
        *("POST api/adjudications/", "DELETE api/adjudications/<uid>/", "POST api/disputes/undo/"),
        *("POST api/ambiguous/", "DELETE api/ambiguous/<uid>/", "POST api/flags/<flag>/reply/"),
        *("POST api/audits/<audit>/cases/", "DELETE api/audits/<audit>/cases/<uid>/"),
        *("POST api/sent-back/", "DELETE api/sent-back/<look>/"),
        *("POST api/views/", "DELETE api/views/<saved>/"),
        "POST api/model/<question>/suspects/send-back/",
        "POST api/model/<question>/suspects/take-back/",
        "POST api/model/<question>/predict/",  # it stores nothing
    }


def test_reviewers_read_only_these_parts_of_a_project():
    paths = (
        name.split()[1].removeprefix("api/") for name in routes_stating(Can.REVIEW, Can.ADJUDICATE)
    )
    assert {path.split("/")[0] for path in paths} == {
        *("overview", "items", "pilots", "rounds", "flags", "assistance", "model"),
        *("agreement", "adjudicate", "adjudications", "ambiguous", "disputes", "rulings", "audits"),
        *("contests", "corrections", "sent-back"),
        *("table", "views", "similar"),
        *("quality", "annotators", "references", "results", "alt-test", "leaderboard"),
        "mean-scores",
    }


def expected(who, permission):
    if permission is Who.ANYONE:
        return "allowed"
    if permission is Who.WORKER:
        return "allowed" if who == "worker" else "unknown"
    if who in ("nobody", "worker"):
        return "unknown"
    if permission is Who.ACCOUNT:
        return "allowed"
    if permission is Who.ADMIN:
        return "allowed" if who == "admin" else "forbidden"
    if permission is Who.OWNER:
        return "allowed" if who == "annotator" else "missing"
    if who not in ROLES:
        return "missing"
    return "allowed" if who in ALLOWED_ROLES[permission] else "forbidden"


def outcome(response, token):
    if response.status_code == 302 and response.url.startswith("/sign-in/?next="):
        return "unknown"
    if response.status_code == 302 and response.url == f"/study/{token}/":
        return "unknown"
    refusals = {401: "unknown", 403: "forbidden", 404: "missing"}
    return refusals.get(response.status_code, "allowed")


def test_each_person_reaches_what_the_routes_state_and_no_more(team):
    world = fill_project(team)
    people = ["nobody", "outsider", "admin", *ROLES, "worker"]
    found = {who: surprises(who, team, dict(world)) for who in people}
    assert found == {who: [] for who in people}


def surprises(who, team, world):
    client = client_of(who, team, world)
    cookies, wrong = deepcopy(client.cookies), []
    for verb, path, permission in permissions():
        client.cookies = deepcopy(cookies)
        url = filled(path, world)
        with transaction.atomic():
            send = getattr(client, verb.lower())
            body = {name: BODY[name] for name in BODY.keys() & fields_taken(verb, url)}
            response = send(url) if verb == "GET" else send(url, body, "application/json")
            content = response.getvalue()
            transaction.set_rollback(True)
        if (got := outcome(response, world["token"])) != expected(who, permission):
            wrong.append(f"{verb} {path}: {got} ({response.status_code})")
        if who not in ("reviewer", "lead", "admin"):
            wrong += [f"{verb} {path} shows {word}" for word in SECRETS if word.encode() in content]
    return wrong
