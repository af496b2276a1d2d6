from typing import Any

from django.core.files.base import ContentFile
from rest_framework import serializers as s

from annotation.access import Can
from annotation.api.endpoints import Call, endpoint
from annotation.api.senses import Lemmas, part_of_speech
from annotation.api.shapes import Fields, JobOut, Shape, text
from annotation.errors import Invalid
from annotation.formats.reading import FORMATS
from annotation.models import Job, Upload
from annotation.workflow.imports import items, lifecycle, uploads


class Reading(Shape):
    """How to open a file, whatever it holds."""

    format = s.ChoiceField(list(FORMATS), required=False, allow_blank=True)
    encoding = text(40)
    sheet = text(100, help_text="The name of a workbook's sheet.")


class ImportOptions(Reading):
    mapping = s.JSONField(required=False, help_text='Columns, such as {"text": "body"}.')
    skip_bad_rows = s.BooleanField(required=False)
    drop_duplicates = s.BooleanField(required=False)
    lemmas = Lemmas()
    inventory_lemmas = s.BooleanField(required=False, help_text="Find the inventory's lemmas too.")
    part_of_speech = part_of_speech()

    def validate_mapping(self, mapping: Any) -> Any:
        return Fields().run_validation(mapping)


class ImportIn(ImportOptions):
    file = s.FileField(required=False)
    lines = s.CharField(required=False, trim_whitespace=False, help_text="One item a line.")
    from_items = s.BooleanField(required=False, help_text="Find lemmas in the project's texts.")
    keep_texts = s.BooleanField(required=False, help_text="Do not exclude those texts afterwards.")


class ImportOut(Shape):
    id = s.IntegerField()
    kind = s.CharField()
    name = s.CharField()
    upload = s.IntegerField(source="upload_id", allow_null=True)
    undone = s.BooleanField()
    job = JobOut()


class UploadIn(Shape):
    file = s.FileField()


class UploadOut(Shape):
    id = s.IntegerField()
    name = s.CharField()
    size = s.IntegerField()
    sha256 = s.CharField()
    kind = s.SerializerMethodField(help_text="A guess at what the file holds.")

    def get_kind(self, upload: Upload) -> str:
        return lifecycle.guess_kind(upload)


@endpoint(Can.MANAGE, takes=UploadIn, gives=UploadOut, status=201)
def upload_file(call: Call) -> Upload:
    """Store a file, to preview it and then import it."""
    return uploads.store(call.actor, call.data["file"])


@endpoint(Can.MANAGE, gives=UploadOut)
def show_upload(call: Call, upload: int) -> Upload:
    return uploads.access_upload(call.project, upload)


@endpoint(Can.MANAGE, takes=ImportOptions, gives=JobOut, status=202)
def import_items(call: Call, upload: int) -> Job:
    return items.start(call.actor, uploads.access_upload(call.project, upload), **call.data)


@endpoint(Can.MANAGE, gives=ImportOut, listed=True)
def history(call: Call) -> Any:
    return lifecycle.history(call.project)


@endpoint(Can.MANAGE, takes=ImportIn, gives=JobOut, status=202)
def start(call: Call) -> Job:
    """Give `file`, `lines` or `from_items`. With `lemmas`, each occurrence becomes an item."""
    file, lines = call.data.pop("file", None), call.data.pop("lines", None)
    if call.data.pop("from_items", False):
        if file or lines:
            raise Invalid("from_items", "Search the project's texts or new ones, but not both.")
        return items.start_from_items(call.actor, **call.data)
    if file is None and lines is None:
        raise Invalid("file", "Choose a file, or paste some lines.")
    if file is not None and lines is not None:
        raise Invalid("file", "Give a file or pasted lines, but not both.")
    if file is None:
        file = ContentFile(lines.encode(), "pasted lines")
        call.data |= {"format": "text", "encoding": "utf-8"}
    return items.start(call.actor, uploads.store(call.actor, file), **call.data)


@endpoint(Can.MANAGE, takes=ImportOptions, gives=JobOut, status=202)
def retry(call: Call, source: int) -> Job:
    return lifecycle.retry(call.actor, source, **call.data)


@endpoint(Can.MANAGE, gives=JobOut, status=202)
def undo(call: Call, source: int) -> Job:
    return lifecycle.undo(call.actor, source)
