"""Bringing files in: the history of imports, and the preview of a file of texts."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation.access import Can
from annotation.formats.reading import FORMATS
from annotation.formats.wordnet import PARTS_OF_SPEECH
from annotation.kinds import kind_of
from annotation.models import Annotator, Item
from annotation.web.pages import Context, project_page
from annotation.workflow import specs
from annotation.workflow.define import senses
from annotation.workflow.imports import lifecycle, uploads

IMPORTS_SHOWN = 20


@project_page(Can.MANAGE, "define/imports.html", "define")
def import_page(request: HttpRequest, actor: Annotator) -> Context:
    return {
        "imports": lifecycle.history(actor.project)[:IMPORTS_SHOWN],
        "formats": FORMATS,
        "parts_of_speech": PARTS_OF_SPEECH,
        "inventory": senses.lemmas(actor.project),
        "asks_senses": any(kind_of(each).has_lemmas for each in specs.questions(actor.project)),
        "has_items": Item.objects.of(actor.project).exists(),
    }


@project_page(Can.MANAGE, "", "define")
def upload_page(request: HttpRequest, actor: Annotator, upload: int) -> HttpResponse:
    kind = lifecycle.guess_kind(uploads.access_upload(actor.project, upload))
    return redirect(f"upload-{kind}", actor.project.slug, upload)


@project_page(Can.MANAGE, "imports/items.html", "define")
def items_preview(request: HttpRequest, actor: Annotator, upload: int) -> Context:
    return {"upload": uploads.access_upload(actor.project, upload)}
