"""The columns that the data table can show, and how it is sorted by them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import (
    Case,
    Count,
    F,
    FloatField,
    OuterRef,
    Q,
    Subquery,
    TextField,
    Value,
    When,
)
from django.db.models.functions import Cast, Coalesce, Left, Lower
from django.db.models.lookups import Exact

from annotation.errors import Invalid
from annotation.kinds import kind_of
from annotation.models import Annotation, Gold, Project, Split
from annotation.workflow.filters import metadata, predictions

PLAIN = {
    "id": "Id",
    "gold": "Gold",
    "votes": "Votes",
    "answers": "Answers",
    "split": "Split",
    "group": "Group",
    "imported": "Imported",
}
USUAL_FIELDS = 2  # of the metadata, shown until the user chooses
FIRST_KEYS = 3000  # enough for a page under a filter that keeps one item in fifty
MAX_PEOPLE = 200  # who are offered; anyone else can still be named


@dataclass(frozen=True)
class TableColumn:
    sort: str  # one of PLAIN, or "metadata", "person", "prediction" or "confidence"
    title: str
    subject: str = ""  # the field, the person's name or the model's key

    @property
    def key(self) -> str:
        return f"{self.sort}:{self.subject}" if self.subject else self.sort

    @property
    def sortable(self) -> bool:
        return self.sort not in ("votes", "person")


class Catalogue:
    """A project's columns. Those of models, and the order of gold, are about one question."""

    def __init__(self, project: Project, question: str = "") -> None:
        self.project, self.question = project, predictions.question_of(project, question)

    @cached_property
    def fields(self) -> list[str]:
        return metadata.fields(self.project)

    @cached_property
    def people(self) -> list[str]:
        """The team first, then those who came with a file or have left."""
        names = self.project.annotators.order_by("-role", "name").values_list("name", flat=True)
        return sorted(names[:MAX_PEOPLE], key=str.casefold)

    @cached_property
    def predictors(self) -> dict[str, predictions.PredictionSource]:
        return predictions.predictors(self.project, self.question)

    def offered(self) -> dict[str, list[TableColumn]]:
        keys = {
            "Item": list(PLAIN),
            "Metadata": [f"metadata:{name}" for name in self.fields if name],
            "Each person's answer": [f"person:{name}" for name in self.people],
            "Models": [
                f"{sort}:{key}" for key in self.predictors for sort in ("prediction", "confidence")
            ],
        }
        return {heading: [self.column(key) for key in some] for heading, some in keys.items()}

    def chosen(self, keys: Sequence[str], model: str = "") -> list[TableColumn]:
        """With no keys, the usual columns, and those of the model that the filter names."""
        if not keys:
            keys = [f"metadata:{name}" for name in self.fields[:USUAL_FIELDS] if name]
            keys += [
                "gold",
                *(
                    [f"prediction:{model}", f"confidence:{model}"]
                    if model
                    else ["answers", "split"]
                ),
            ]
        return [self.column(key) for key in dict.fromkeys(keys) if key != "text"]

    def column(self, key: str, field: str = "columns") -> TableColumn:
        sort, _, subject = key.partition(":")
        if key in PLAIN:
            return TableColumn(key, PLAIN[key])
        if subject and sort in ("metadata", "person"):
            return TableColumn(sort, subject, subject)
        if sort in ("prediction", "confidence"):
            model = predictions.find(self.predictors, subject, field).model
            name = model.called.strip("“”") if model.number else model.name
            return TableColumn(
                sort, name if sort == "prediction" else f"{name}: confidence", subject
            )
        known = ", ".join([*PLAIN, "metadata:FIELD", "person:NAME", "prediction:MODEL"])
        raise Invalid(
            field, f"There is no column “{key[:60]}”. Choose from: {known}, confidence:MODEL."
        )

    def order(self, sort: str, ids: Sequence[str] = ()) -> list[Any]:
        """For a column's key, with a minus sign to fall. Empty cells come last either way."""
        key, falling = sort.removeprefix("-"), sort.startswith("-")
        if key in ("", "imported"):
            return ["-pk" if falling else "pk"]
        if key == "id":
            return ["-uid" if falling else "uid"]
        if key == "ids":
            if len(ids) > 200:
                raise Invalid("sort", "At most 200 ids can be kept in their order.")
            by: list[Any] = [
                Case(*(When(uid=uid, then=n) for n, uid in enumerate(ids)), default=len(ids))
            ]
        else:
            by = [Lower(Left("text", 100))] if key == "text" else self._by(self.column(key, "sort"))
        return [
            *(each.desc(nulls_last=True) if falling else each.asc(nulls_last=True) for each in by),
            "pk",
        ]

    def first_keys(self, sort: str) -> list[int]:
        """Those of the first items in this order, if an index gives them. Else there are none."""
        name, _, model = sort.removeprefix("-").partition(":")
        if name != "confidence":
            return []
        predictor = predictions.find(self.predictors, model, "sort")
        return predictor.by_confidence(FIRST_KEYS, falling=sort.startswith("-"))

    def _by(self, column: TableColumn) -> list[Any]:
        match column.sort:
            case "split" | "group":
                return [F(column.sort)]
            case "metadata":
                return [metadata.FieldNumber(column.subject), metadata.FieldText(column.subject)]
            case "answers":
                own = Annotation.objects.filter(item=OuterRef("pk")).values("item")
                return [Coalesce(Subquery(own.annotate(n=Count("pk")).values("n")), 0)]
            case "gold" if self.question:
                return [self._answer_in(Gold.objects.filter(question=self.question.id))]
            case "prediction" | "confidence":
                predictor = self.predictors[column.subject]
                is_answer = column.sort == "prediction"
                said = (
                    self._answer_in(predictor.rows)
                    if is_answer
                    else predictor.of_item("confidence")
                )
                return [Case(When(~Q(split=Split.TEST), then=said))]
        raise Invalid("sort", f"The table cannot be sorted by “{column.title[:60]}”.")

    def _answer_in(self, rows: Any) -> Subquery:
        """Numbers by size, single labels by name, and other answers so that equal ones meet."""
        assert self.question
        written, kind = Cast("value", TextField()), kind_of(self.question)
        place: Any = Cast(written, FloatField()) if kind.is_numeric else written
        if kind.single_category and len(names := self.question.names) <= 200 and names:
            named = (
                When(Exact(written, f'"{key}"'), then=Value(name.casefold()))
                for key, name in names.items()
            )
            place = Case(*named, output_field=TextField())
        return Subquery(rows.filter(item=OuterRef("pk")).annotate(place=place).values("place")[:1])
