import pytest

from annotation.models import Webhook
from annotation.workflow.webhooks import subscriptions

ADDRESS = "https://hooks.invalid/T0KEN?key=T0KEN"


def test_the_secret_is_shown_once_and_leads_and_logs_see_only_the_host(team, admin, add_webhook):
    team.lead.post("/projects/", slug="other", name="Other")
    hook = add_webhook(ADDRESS, events=["job.failed"])
    add_webhook(name="Elsewhere", projects=["other"])
    admin.patch(hook["path"], address=f"{ADDRESS}2", paused=True)
    for_admins = [admin.send("get", path).text for path in ("/webhooks/", hook["path"])]
    for_admins += [admin.browser().get(hook["path"]).text, str(list(Webhook.objects.values()))]
    assert not any(hook["secret"].removeprefix("whsec_") in each for each in for_admins)

    origin = "https://hooks.invalid"
    assert team.lead.rows("webhooks/") == [
        {"name": "Pipeline", "origin": origin, "events": ["job.failed"], "paused": True}
    ]
    page = team.lead.browser().get("/projects/reviews/settings/").text
    assert (origin in page, "T0KEN" in page, "Elsewhere" in page) == (True, False, False)
    assert [row["text"] for row in admin.rows("/account-events/")[:2]] == [
        "paused the webhook “Pipeline”",
        f"changed the webhook “Pipeline” to {origin}: address",
    ]


WRONG = [
    *(("address", each) for each in ("ftp://a.invalid/", "https://", "https://a.invalid:x/")),
    *(("address", each) for each in ("https://u:p@a.invalid/", "https://a.invalid/ x")),
    *(("events", each) for each in ([], ["item.eaten"])),
    *(("projects", each) for each in ([], ["missing"])),
    ("name", "Taken"),
]


def test_bad_settings_are_refused_and_change_nothing(team, admin, add_webhook):
    add_webhook(name="Taken")
    hook = add_webhook(projects=["reviews"])
    before = admin.rows("/webhooks/")
    sound = {"name": "New", "address": ADDRESS, "projects": ["reviews"]}
    for field, value in WRONG:
        assert list(admin.post("/webhooks/", 400, **sound | {field: value})) == [field]
        assert list(admin.patch(hook["path"], 400, **{field: value})) == [field]
    admin.post("/webhooks/", 400, **sound, all_projects=True)
    admin.patch(hook["path"], 409, name="Mine", if_unchanged={"name": "Older"})
    assert admin.rows("/webhooks/") == before
    changed = admin.patch(hook["path"], all_projects=True)
    assert (changed["all_projects"], changed["projects"]) == (True, [])


@pytest.mark.usefixtures("team")
def test_a_deleted_webhook_frees_its_name_and_its_place(admin, add_webhook, monkeypatch):
    monkeypatch.setattr(subscriptions, "MAX_WEBHOOKS", 1)
    hook = add_webhook()
    admin.post("/webhooks/", 409, name="More", address=ADDRESS, all_projects=True)
    admin.delete(hook["path"])
    admin.get(hook["path"], 404)
    assert add_webhook()["id"] != hook["id"]
