from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.test import Client

from annotation.errors import NotFound
from annotation.models import Item, Job, Project
from annotation.workflow.core.transactions import locked
from annotation.workflow.define import deletion
from classifier.tasks import sweep_projects
from tests.support import holdings
from tests.support.people import SLUG, Person
from tests.support.team import SENTIMENT, Team, as_file

OF_ACCOUNTS = (
    "auth.User",
    "knox.AuthToken",
    "annotation.ApiToken",
    "annotation.AccountEvent",
    "socialaccount.SocialAccount",
)


def test_a_project_is_deleted_only_by_its_name(team):
    assert "“Reviews”" in str(team.lead.post("deletion/", expect=400, name="reviews")["name"])
    assert team.lead.get("")["name"] == "Reviews"


def test_a_deleted_project_is_gone_at_once_and_its_slug_is_free(team, broker):
    team.add_items(1)
    team.open_main()
    (held,) = team.ann.take()
    study = team.lead.put("study/", consent="Agreed?", cap=2)["link"]
    with broker.held():
        job = team.upload("text\nHello.\n", "late.csv")
    project = team.project

    team.lead.post("deletion/", expect=204, name="Reviews")

    assert team.lead.rows("/projects/") == []
    team.lead.get(f"/projects/deleted.{project.pk}/", expect=404)
    team.lead.get(f"/jobs/{job['id']}/", expect=404)
    team.ann.answer(held, expect=404)
    assert Client().get(study).status_code == 404
    assert Job.objects.get(pk=job["id"]).state == "cancelled"
    with pytest.raises(NotFound), locked(project):  # as a job that was running would
        pass
    team.lead.post("/projects/", slug=SLUG, name="Another")
    assert team.lead.rows("items/") == []


def test_the_sweep_takes_a_projects_rows_and_files_in_turns_and_nothing_else(site, monkeypatch):
    other = Person("other")
    other.slug = other.post("/projects/", name="Kept", questions=[SENTIMENT])["slug"]
    other.call("post", "imports/", {"file": as_file("text\nHi.\n", "a.csv")}, format="multipart")
    rows, files = holdings.all_rows(OF_ACCOUNTS), holdings.all_files()
    team = Team()
    holdings.fill(team)
    doomed = team.project.pk
    default_storage.save(f"runs/{doomed}/left-by-a-crash.zip", ContentFile(b"model"))
    team.lead.post("archive/")
    team.lead.post("deletion/", name="Reviews")
    sweep_projects("worker")
    assert Item.objects.filter(project=doomed).count() == 9  # a job may yet be ending

    monkeypatch.setattr(deletion, "GRACE", timedelta())
    monkeypatch.setattr(deletion, "BATCH", 4)
    with monkeypatch.context() as hurried:
        hurried.setattr(deletion, "TURN_SECONDS", 0)
        for _ in range(8):
            sweep_projects("worker")
    assert Project.objects.filter(pk=doomed).exists()
    monkeypatch.setattr(deletion, "TURN_SECONDS", 600)
    sweep_projects("worker")

    assert holdings.all_rows(OF_ACCOUNTS) == rows
    assert holdings.all_files() == files
