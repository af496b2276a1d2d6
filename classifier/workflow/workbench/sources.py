"""The examples of one split, from a project's gold or from one of its releases."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random

from django.core.files.storage import default_storage

from annotation.errors import Conflict, Invalid
from annotation.formats.release import layout, release_zip
from annotation.formats.release.layout import Row
from annotation.kinds import LabelSpec, QuestionSpec, class_of, with_classes
from annotation.models import Item, Project, Release, Split
from annotation.workflow.annotate import assistance
from annotation.workflow.core.transactions import batched
from classifier.learning.documents import MAX_CHARACTERS, Document
from classifier.learning.workbench.runs import LabeledDocuments
from classifier.workflow.data import datasets
from classifier.workflow.data.datasets import Dataset
from classifier.workflow.trained import inference

MAX_TRAIN = 200_000
Tick = Callable[[], None]


@dataclass(frozen=True)
class SplitExamples:
    """Row for row. A released item that the project no longer has is without a key."""

    keys: list[int | None]
    values: list[str]  # label ids
    documents: list[Document]
    available: int  # items with gold, of which these are some or all

    def examples(self, question: QuestionSpec) -> LabeledDocuments:
        return LabeledDocuments(self.documents, [question.names[value] for value in self.values])

    @property
    def labelled(self) -> Dataset:
        pairs = zip(self.keys, self.values, strict=True)
        return Dataset.of(sorted((key, value) for key, value in pairs if key))


@dataclass(frozen=True)
class GoldOrRelease:
    project: Project
    question: QuestionSpec  # with the labels as the source has them
    release: Release | None

    @property
    def order(self) -> list[str]:
        return [label.name for label in self.question.offered]

    def size(self, split: str) -> int:
        if self.release:
            return int((described(self.release, self.question) or {})["gold"][split])
        return assistance.gold_of(self.question, split).count()

    def check(self, *, searches: bool) -> None:
        if self.size(Split.TRAIN) < 2:
            raise Conflict(
                f"There is too little train gold for “{self.question.name}”. A model needs "
                "examples of two labels at least. Label or import some first."
            )
        if searches and not self.size(Split.VALIDATION):
            raise Invalid("search", "A search needs validation gold to choose by. There is none.")

    def read(self, split: str, tick: Tick) -> SplitExamples:
        """Only that split's texts are read. Training leaves out retired labels."""
        most = MAX_TRAIN if split == Split.TRAIN else inference.MAX_ITEMS
        if self.release:
            return self._released(self.release, split, most, tick)
        gold = datasets.as_classes(datasets.gold(self.question, split), self.question)
        usable = datasets.learnable_part(gold, self.question) if split == Split.TRAIN else gold
        drawn, documents = inference.sample(usable, self.question, most), []
        for keys in batched(drawn.keys):
            tick()
            documents += [_short(each.document) for each in datasets.examples(self.project, keys)]
        return SplitExamples(list(drawn.keys), drawn.values, documents, len(gold))

    def _released(self, release: Release, split: str, most: int, tick: Tick) -> SplitExamples:
        size, name = self.size(split), self.question.name
        drawn = set(Random(0).sample(range(size), min(size, most)))
        usable = self.question.offered if split == Split.TRAIN else self.question.labels
        ids = {label.name: label.id for label in usable}
        part = SplitExamples([], [], [], size)
        settled = (
            row | {name: class_of(row[name], self.question)}
            for row in _rows(release, split)
            if row.get(name) is not None
        )
        for some in batched(enumerate(settled)):
            tick()
            rows = [row for n, row in some if n in drawn and row[name] in ids]
            items = Item.objects.of(self.project).filter(uid__in=[row["id"] for row in rows])
            keys = dict(items.values_list("uid", "pk"))
            part.keys.extend(keys.get(row["id"]) for row in rows)
            part.values.extend(ids[row[name]] for row in rows)
            part.documents.extend(_short(_document(row)) for row in rows)
        return part


def access_source(project: Project, question: QuestionSpec, version: str | None) -> GoldOrRelease:
    release = project.releases.filter(version=version).first() if version else None
    if version and not release:
        raise Invalid("release", f"There is no release {version[:40]}.")
    if not release:
        return GoldOrRelease(project, question, None)
    if not (then := described(release, question)):
        raise Invalid("release", f"Release {version} does not have “{question.name}”.")
    labels = tuple(LabelSpec(e["id"], e["name"], retired=e["retired"]) for e in then["labels"])
    settings = then["settings"]
    as_released = QuestionSpec(question.id, then["name"], question.kind, "", labels, settings)
    return GoldOrRelease(project, with_classes(as_released), release)


def sizes(project: Project, question: QuestionSpec, release: Release | None) -> tuple[int, int]:
    """Of the train and the validation gold."""
    source = GoldOrRelease(project, question, release)
    return source.size(Split.TRAIN), source.size(Split.VALIDATION)


def described(release: Release, question: QuestionSpec) -> Row | None:
    return next((e for e in release.manifest["questions"] if e["id"] == question.id), None)


def _rows(release: Release, split: str) -> Iterator[Row]:
    with default_storage.open(str(release.file), "rb") as file, release_zip.opened(file) as archive:
        yield from release_zip.rows(archive, layout.split_file(split))


def _document(row: Row) -> Document:
    target, context = row.get("target"), (row.get("context") or {}).values()
    span = (target["start"], target["end"]) if target else None
    return Document(row["text"], tuple(filter(None, context)), span)


def _short(document: Document) -> Document:
    """Cut to what a model reads, to save memory: all texts are held at once."""
    if document.target or len(document.text) <= MAX_CHARACTERS:
        return document
    return Document(document.text.lstrip()[:MAX_CHARACTERS], document.context)
