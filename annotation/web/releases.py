"""Step 6."""

from django.http import HttpRequest

from annotation.access import Can
from annotation.formats.writing import WRITERS
from annotation.models import Annotator
from annotation.web.pages import Context, project_page
from annotation.workflow import overview
from annotation.workflow.release import conll, exports, releases


@project_page(Can.EXPORT, "release/releases.html", "release")
def index(request: HttpRequest, actor: Annotator) -> Context:
    project = actor.project
    return {
        "releases": releases.published(project),
        "next_version": releases.next_version(project),
        "facts": overview.Facts(project),
        "tables": exports.TABLES,
        "extensions": [*WRITERS, conll.EXTENSION] if conll.columns(project) else WRITERS,
    }
