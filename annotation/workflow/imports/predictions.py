"""The importer of predictions."""

from annotation import jobs
from annotation.formats.table import FormatError
from annotation.models import Import, Upload
from annotation.workflow.imports.contract import Staging


def recognise(upload: Upload) -> bool:
    return False


def stage(staging: Staging) -> jobs.Result:
    raise FormatError("A file of predictions cannot be imported.")


def commit(source: Import, result: jobs.Result) -> str:
    return "predictions"


def afterwards(attempt: jobs.Run, source: Import) -> None:
    pass


def why_not_undo(source: Import) -> str:
    return ""


def discard(attempt: jobs.Run, source: Import) -> None:
    pass
