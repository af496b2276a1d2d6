"""Items, annotations and gold as rows, read in batches so that memory stays flat."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from operator import or_
from typing import Any

from django.db.models import BooleanField, Exists, ExpressionWrapper, OuterRef, Q

from annotation.access import Can, require
from annotation.errors import Conflict, NotFound
from annotation.formats.mapping import IN_DOCUMENT, STATE_COLUMNS
from annotation.formats.tables.table import FormatError
from annotation.formats.tables.writing import WRITERS, write
from annotation.models import Annotation, Annotator, Dispute, Gold, Item, Project, Sighting
from annotation.workflow.agreement import reports
from annotation.workflow.core import long_texts, neighbours, shown_orders, specs
from annotation.workflow.core.transactions import BATCH, key_batches
from annotation.workflow.define import displays
from annotation.workflow.gold import settling
from annotation.workflow.release import ratings

Row = dict[str, Any]

ITEM_COLUMNS = (
    *("id", "text", "split", "group", "context", "metadata", "target", "lemma", "tokens"),
    *STATE_COLUMNS,
)
_PLACE_FIELDS = ("document", "segment", "document_start", "document_end", "differs_from_document")
ANNOTATION_COLUMNS = (
    *("item", "annotator", "answers", "round", "standing", "left_out", "picked", "assisted"),
    *("revision", "guideline_version", "seconds", "created_at", "updated_at", "imported_from"),
    *("first_answers", "split", "excluded", "tied"),
)
SHOWN_ORDER = "shown_order"  # a last column, where a question compares fields
_ANNOTATION_FIELDS = {  # where a column is not the field of the same name
    "item": "item__uid",
    "annotator": "annotator__name",
    "round": "round__number",
    "left_out": "reason",
    "imported_from": "round__imported_from",
    "split": "item__split",
    "excluded": "item__excluded",
    "tied": "item__bridge",
}


def stream(actor: Annotator, what: str, extension: str) -> Iterator[bytes]:
    require(actor, Can.EXPORT)
    if what not in TABLES or extension not in WRITERS:
        raise NotFound(f"Export one of {', '.join(TABLES)} as one of {', '.join(WRITERS)}.")
    if what in ("annotations", "ratings"):
        Sighting.objects.note_all(actor)
    try:
        return write(extension, *TABLES[what](actor.project))
    except FormatError as error:  # more than a workbook holds
        raise Conflict(str(error)) from None


def _items(project: Project) -> tuple[Sequence[str], Iterator[Row]]:
    placed = Item.objects.of(project).segments().exists()
    return [*ITEM_COLUMNS, *[IN_DOCUMENT] * placed], _item_rows(project, placed)


def _item_rows(project: Project, placed: bool) -> Iterator[Row]:
    fields = ("uid", "text", "split", "group", "context", "metadata", "lemma", "tokens")
    items = Item.objects.of(project).order_by("pk")
    rows = items.values_list("pk", "target_start", "target_end", "excluded", "bridge", *fields)
    segments = items.segments().only(*_PLACE_FIELDS)
    disputes = Dispute.objects.filter(question__project=project).values_list("item", flat=True)
    for keys in long_texts.batches(items, 5 * BATCH):
        ends = keys[0], keys[-1]
        batch = list(rows.filter(pk__range=ends))
        disputed = set(disputes.filter(item__gte=ends[0], item__lte=ends[1]))
        among = segments.filter(pk__range=ends) if placed else ()
        places = {item.pk: item.in_document for item in among}
        for key, start, end, excluded, tied, *rest in batch:
            uid, text, split, group, context, metadata, lemma, tokens = rest
            yield {
                "id": uid,
                "text": text,
                "split": split,
                "group": group,
                "context": dict(context or ()),
                "metadata": metadata or {},
                "target": None if start is None else {"start": start, "end": end},
                "lemma": lemma,
                "tokens": tokens,
                "excluded": excluded,
                "tied": tied,
                "disputed": key in disputed,
                **({IN_DOCUMENT: places.get(key)} if placed else {}),
            }


def _annotations(project: Project) -> tuple[Sequence[str], Iterator[Row]]:
    is_shuffled = bool(specs.compared_fields(specs.questions(project)))
    columns = [*ANNOTATION_COLUMNS, *[SHOWN_ORDER] * is_shuffled]
    return columns, _annotation_rows(project, columns)


def _annotation_rows(project: Project, columns: Sequence[str]) -> Iterator[Row]:
    fields = [_ANNOTATION_FIELDS.get(column, column) for column in columns]
    # Answers on a text that was corrected since would name an id that no item has.
    given = Annotation.objects.filter(round__project=project, item__stands_in_for=None)
    for keys in key_batches(given):
        annotations = reports.with_reasons(project).filter(pk__in=keys).order_by("pk")
        batch = list(annotations.values_list(*fields))
        project.refresh_from_db(fields=["setup_stamp"])  # the answers may use a label added since
        questions = specs.questions(project)
        for values in batch:
            row = dict(zip(columns, values, strict=True))
            row["answers"] = specs.export(questions, row["answers"])
            if (first := row["first_answers"]) is not None:
                row["first_answers"] = specs.export(questions, first)
            for moment in ("created_at", "updated_at"):
                row[moment] = row[moment].isoformat()
            yield row


def _gold(project: Project) -> tuple[Sequence[str], Iterator[Row]]:
    def rows() -> Iterator[Row]:
        settled = Item.objects.of(project).filter(Exists(Gold.objects.filter(item=OuterRef("pk"))))
        for keys in long_texts.batches(settled):
            answers = settling.by_item(Gold.objects.filter(item__in=keys))
            project.refresh_from_db(fields=["setup_stamp"])
            for item in Item.objects.filter(pk__in=answers).order_by("pk"):
                gold = specs.export(specs.with_gold(project), answers[item.pk])
                yield exported_fields(item) | gold | {"split": item.split, tied: item.bridge}

    asked = [question.name for question in specs.with_gold(project)]
    columns, tied = [*shown_columns(project), *asked, "split"], "tied"
    while tied in columns:  # a question may have that name
        tied += "_"
    has_tied = Item.objects.of(project).filter(bridge=True).exists()
    return columns + [tied] * has_tied, rows()


def shown_columns(project: Project) -> list[str]:
    """Those of the `exported_fields` that any of the project's items has."""
    tests = {
        "context": Q(context__isnull=False),
        "target": Q(target_start__isnull=False),
        "lemma": ~Q(lemma=""),
        "tokens": Q(tokens__isnull=False),
        IN_DOCUMENT: ~Q(document=""),
    }
    # Each search goes on where the last ended, so all the items are read once at most.
    items, unused, last = Item.objects.of(project).order_by("pk"), dict(tests), 0
    while unused:
        having = items.filter(reduce(or_, unused.values()), pk__gt=last)
        flags = (ExpressionWrapper(test, BooleanField()) for test in unused.values())
        if not (found := having.values_list("pk", *flags).first()):
            break
        last, *has = found
        unused = {name: tests[name] for name, used in zip(unused, has, strict=True) if not used}
    return ["id", "text", *(column for column in tests if column not in unused)]


def shown_fields(item: Item, project: Project | None = None) -> Row:
    """All that an annotator may see of an item. Giving its project saves a query.

    A segment costs a query, for its neighbours.
    """
    item = shown_orders.unsigned(item)
    more = {
        "neighbours": neighbours.of(item),
        "display": displays.shown(project or item.project, item),
        "order": list(item.shown_order),
    }
    return _own_fields(item) | {name: value for name, value in more.items() if value}


def exported_fields(item: Item) -> Row:
    """The same for a file, with a segment's place in its document and not its neighbours."""
    return _own_fields(item) | {IN_DOCUMENT: item.in_document}


def _own_fields(item: Item) -> Row:
    start, end = item.target_start, item.target_end
    return {
        "id": item.uid,
        "text": item.text,
        "context": dict(item.context or ()),
        "target": None if start is None else {"start": start, "end": end},
        "lemma": item.lemma,
        "tokens": item.tokens,
    }


TABLES: dict[str, Callable[[Project], tuple[Sequence[str], Iterator[Row]]]] = {
    "items": _items,
    "annotations": _annotations,
    "gold": _gold,
    "ratings": lambda project: (ratings.COLUMNS, ratings.rows(project)),
}
