"""The previews of a file of gold or of predictions."""

import re
from typing import Any

from django.http import HttpRequest

from annotation.access import Can
from annotation.formats.reading import FORMATS
from annotation.kinds import KINDS
from annotation.kinds.cells import READERS
from annotation.models import Annotator, Split
from annotation.web.imports import ENCODING_TITLES
from annotation.web.pages import Context, choice, project_page
from annotation.workflow import specs
from annotation.workflow.imports import predictions, uploads
from annotation.workflow.outside import previews
from annotation.workflow.outside.layout import Layout

ROLE = "column:"  # the prefix of a field that says what a column is
NEW, CONFIDENCE = "new:", ":confidence"  # no question's name has a colon
OTHER_ROLES = {"target_start": "target", "lemma": "lemma", "tokens": "tokens"}
OTHER_ROLES |= {"group": "group", "split": "split"}
SPLIT_WORDS = {name: name for name in Split.values} | dict.fromkeys(("dev", "valid"), "validation")


@project_page(Can.MANAGE, "imports/gold.html", "define")
def gold_preview(request: HttpRequest, actor: Annotator, upload: int) -> Context:
    # A form leaves out a box that is not ticked, so the first visit is told by its query.
    first = set(request.GET) <= {"sheet", "header", "encoding"}
    boxes = {name: first or name in request.GET for name in ("add_items", "add_labels")}
    context = _preview(request, actor, upload, boxes, predicting=False)
    words = re.findall("[a-z]+", context["upload"].name.lower())
    named = {SPLIT_WORDS[word] for word in words if word in SPLIT_WORDS}
    own_splits = any(role == "split" for role, _ in context.get("also", ()))
    return context | {
        "likely_split": named.pop() if len(named) == 1 and not own_splits else "",
        "kinds": [(NEW + name, KINDS[name].title) for name in READERS],
        "splits": Split.values,
    }


@project_page(Can.MANAGE, "imports/predictions.html", "define")
def predictions_preview(request: HttpRequest, actor: Annotator, upload: int) -> Context:
    context = _preview(request, actor, upload, {}, predicting=True)
    return context | {"name": predictions.default_name(context["upload"].name)}


def _preview(
    request: HttpRequest, actor: Annotator, upload: int, more: dict[str, Any], predicting: bool
) -> Context:
    file = uploads.access_upload(actor.project, upload)
    query = {name: value.replace("\0", "") for name, value in request.GET.dict().items()}
    options = more | {"format": choice(request, "format", FORMATS)}
    options["encoding"] = choice(request, "encoding", ENCODING_TITLES)
    options["header"] = choice(request, "header", ("yes", "no"))
    options["sheet"] = query.get("sheet", "")[:100]
    chosen = _columns(query)
    found = previews.of(file, options | chosen, predictions=predicting)
    if found.layout is None and chosen and found.columns:
        # These choices do not fit, as after a change of format. Say why, and offer the guesses.
        error, found = found.error, previews.of(file, options, predictions=predicting)
        found.error = error
    context = {
        "upload": file,
        "found": found,
        "options": options,
        "formats": FORMATS.items(),
        "encodings": ENCODING_TITLES.items(),
        "questions": specs.with_gold(actor.project),
        "predicting": predicting,
    }
    return context | (_shown(found.layout) if found.layout else {})


def _columns(query: dict[str, str]) -> dict[str, Any]:
    """The options `mapping` and `answers`, from the form's choices."""
    mapping = {role: query[role] or None for role in ("id", "text") if role in query}
    roles = {
        name.removeprefix(ROLE): role
        for name, role in query.items()
        if name.startswith(ROLE) and name.removeprefix(ROLE) not in mapping.values()
    }
    confidences = [column for column, role in roles.items() if role == CONFIDENCE]
    answers = []
    for column, role in roles.items():
        if (kind := role.removeprefix(NEW)) in READERS and kind != role:
            answers.append({"column": column, "kind": kind})
        elif role not in ("", CONFIDENCE):
            paired = confidences.pop(0) if confidences else ""
            answers.append({"column": column, "question": role, "confidence": paired})
    return ({"mapping": mapping} if mapping else {}) | ({"answers": answers} if roles else {})


def _shown(layout: Layout) -> Context:
    mapping = layout.mapping
    roles = {each.confidence: CONFIDENCE for each in layout.answers}
    roles |= {a.column: NEW + a.kind if a.new else a.question for a in layout.answers}
    fields = ("column", "question", "kind", "confidence")
    return {
        "roles": [(ROLE + column, column, roles.get(column, "")) for column in layout.others],
        "also": [
            (words, column)
            for role, words in OTHER_ROLES.items()
            if (column := getattr(mapping, role))
        ],
        "mapping": {"id": mapping.id, "text": mapping.text or None},
        "answers": [{name: getattr(each, name) for name in fields} for each in layout.answers],
    }
