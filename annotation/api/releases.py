from collections.abc import Iterator
from typing import Any

from django.http import FileResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header
from rest_framework import serializers as s

from annotation.access import Can
from annotation.api.endpoints import Call, endpoint
from annotation.api.shapes import JobOut, Shape, text
from annotation.formats.conll import CONTENT_TYPE as CONLL_TYPE
from annotation.formats.writing import WRITERS
from annotation.models import Release
from annotation.workflow.release import conll, exports, releases

CONTENT_TYPES = WRITERS | {conll.EXTENSION: CONLL_TYPE}


class ReleaseIn(Shape):
    version = s.CharField(max_length=40)
    notes = text()


class ReleaseStarted(Shape):
    version = s.CharField()
    job = JobOut()


class ReleaseOut(s.ModelSerializer[Release]):
    class Meta:
        model = Release
        fields = ["version", "size", "sha256", "manifest", "created_at"]


@endpoint(Can.EXPORT, file=True)
def export(call: Call, what: str, extension: str) -> StreamingHttpResponse:
    """`items`, `annotations` or `gold`, as they are now."""
    if extension == conll.EXTENSION:
        chunks = conll.stream(call.actor, what)
    else:
        chunks = exports.stream(call.actor, what, extension)
    return attachment(chunks, f"{call.project.slug}-{what}", extension)


def attachment(chunks: Iterator[bytes], name: str, extension: str) -> StreamingHttpResponse:
    disposition = content_disposition_header(True, f"{name}.{extension}")
    return StreamingHttpResponse(
        chunks, content_type=CONTENT_TYPES[extension], headers={"Content-Disposition": disposition}
    )


@endpoint(Can.EXPORT, gives=ReleaseOut, listed=True)
def index(call: Call) -> Any:
    return releases.published(call.project)


@endpoint(Can.MANAGE, takes=ReleaseIn, gives=ReleaseStarted, status=202)
def start(call: Call) -> Any:
    return {"version": call.data["version"], "job": releases.start(call.actor, **call.data)}


@endpoint(Can.EXPORT, gives=ReleaseOut)
def show(call: Call, version: str) -> Release:
    return releases.access_release(call.project, version)


@endpoint(Can.EXPORT, file=True)
def download(call: Call, version: str) -> FileResponse:
    release = releases.access_release(call.project, version)
    name = f"{call.project.slug}-{version}.zip"
    return FileResponse(release.file.open("rb"), as_attachment=True, filename=name)
