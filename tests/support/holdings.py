"""A project with work of every sort in it, and all that a site holds."""

from pathlib import Path

from django.apps import apps
from django.conf import settings

from annotation.workflow.accounts import admission, identities
from annotation.workflow.core import search_index
from tests.classifier import trained

AWKWARD = 'NA\r\n\t"007" \\N \\. 🙂 שלום'


def fill(team):
    trained.train(team, trained.rows("train", 2))
    rows = [{"id": "awkward", "text": AWKWARD, "note": None}, {"id": "rejected", "text": ""}]
    team.upload(rows, skip_bad_rows=True)
    team.add_items(2)
    team.lead.post("guidelines/", text="Be fair.")
    team.open_main(overlap=2)
    first = next(iter(team.ann.label().values()))
    team.ann.answer(first, "neutral")
    team.ann.post(f"/assignments/{first['id']}/flags/", comment="Unclear.")
    team.ann.put(f"/assignments/{first['id']}/draft/", answers={"sentiment": "negative"})
    team.bob.label("positive")
    team.lead.post("adjudications/", item=first["item"]["id"], answers={"sentiment": "neutral"})
    team.lead.post("releases/", version="1")
    team.lead.post("invites/")
    identities.connect(team.ann.user, admission.Identity("007", "", "zoë@example.org", None))
    team.lead.post("views/", name="Flagged", query="flagged=true")
    search_index.poll()


def all_rows(without=()):
    """By model, read through the ORM."""
    return {
        model._meta.label: list(model._base_manager.order_by("pk").values())
        for model in apps.get_models(include_auto_created=True)
        if model._meta.label not in without
    }


def all_files():
    root = Path(settings.MEDIA_ROOT)
    files = (path for path in root.rglob("*") if path.is_file())
    return {str(path.relative_to(root)): path.read_bytes() for path in files}
