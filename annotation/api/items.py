from typing import Any

from django.core.files.base import ContentFile
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers as s

from annotation.access import Can
from annotation.api.endpoints import Call, endpoint
from annotation.api.senses import Lemmas, part_of_speech
from annotation.api.shapes import Answers, Fields, JobOut, Shape, ShownItem, text
from annotation.errors import Invalid
from annotation.formats.reading import FORMATS
from annotation.models import Item, Job, Split
from annotation.workflow import specs
from annotation.workflow.define import imports, items


class ImportOptions(Shape):
    mapping = s.JSONField(required=False, help_text='Columns, such as {"text": "body"}.')
    format = s.ChoiceField(list(FORMATS), required=False, allow_blank=True)
    encoding = text(40)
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
    name = s.CharField()
    job = JobOut()


class ItemFilter(Shape):
    search = text(200)
    status = s.ChoiceField(list(items.STATUSES), required=False, allow_blank=True)
    split = s.ChoiceField(Split.values, required=False, allow_blank=True)
    label = text(16, help_text="The id of a label in the item's gold.")  # type: ignore[assignment]
    ids = s.ListField(child=s.CharField(), required=False, max_length=10_000)


class VoteOut(Shape):
    annotator = s.CharField(source="annotator.name")
    answers = Answers()
    standing = s.CharField()
    tiebreak = s.BooleanField()


class ItemOut(ShownItem):
    split = s.CharField()
    group = s.CharField()
    metadata = s.DictField(allow_null=True)
    excluded = s.BooleanField()
    quoted = s.BooleanField()
    gold = s.DictField()
    settled = s.DictField(help_text="By question: the gold's `method`, `departure` and `votes`.")
    disputed = s.ListField(child=s.CharField())
    annotations = s.SerializerMethodField()

    @extend_schema_field(VoteOut(many=True))
    def get_annotations(self, item: Item) -> Any:
        return VoteOut(item.annotations.all(), many=True, context=self.root.context).data

    def to_representation(self, instance: Item) -> dict[str, Any]:
        questions = specs.questions(self.root.context["call"].project)
        plain = ("split", "group", "metadata", "excluded", "quoted")
        return {
            **super().to_representation(instance),
            **{name: getattr(instance, name) for name in plain},
            "gold": specs.export(questions, {g.question_id: g.value for g in instance.gold.all()}),
            "settled": {
                specs.find(questions, g.question_id).name: {
                    name: getattr(g, name) for name in ("method", "departure", "votes")
                }
                for g in instance.gold.all()
            },
            "disputed": [
                specs.find(questions, d.question_id).name for d in instance.disputes.all()
            ],
            "annotations": self.get_annotations(instance),
        }


class Exclusion(Shape):
    excluded = s.BooleanField()
    reason = text()


@endpoint(Can.MANAGE, gives=ImportOut, listed=True)
def import_history(call: Call) -> Any:
    return imports.history(call.project)


@endpoint(Can.MANAGE, takes=ImportIn, gives=JobOut, status=202)
def start_import(call: Call) -> Job:
    """Give `file`, `lines` or `from_items`. With `lemmas`, each occurrence becomes an item."""
    file, lines = call.data.pop("file", None), call.data.pop("lines", None)
    if call.data.pop("from_items", False):
        if file or lines:
            raise Invalid("from_items", "Search the project's texts or new ones, but not both.")
        return imports.start_from_items(call.actor, **call.data)
    if file is None and lines is None:
        raise Invalid("file", "Choose a file, or paste some lines.")
    if file is not None and lines is not None:
        raise Invalid("file", "Give a file or pasted lines, but not both.")
    if file is None:
        file = ContentFile(lines.encode(), "pasted lines")
        call.data |= {"format": "text", "encoding": "utf-8"}
    return imports.start(call.actor, file, **call.data)


@endpoint(Can.MANAGE, takes=ImportOptions, gives=JobOut, status=202)
def retry_import(call: Call, source: int) -> Job:
    return imports.retry(call.actor, source, **call.data)


@endpoint(Can.REVIEW, takes=ItemFilter, gives=ItemOut, listed=True)
def index(call: Call) -> Any:
    return items.with_results(items.select(call.project, items.Selection(**call.data)))


@endpoint(Can.REVIEW, gives=ItemOut)
def show(call: Call, item: str) -> Item:
    return items.access_item(call.project, uid=item)


@endpoint(Can.MANAGE, takes=Exclusion, gives=ItemOut)
def exclude(call: Call, item: str) -> Item:
    if "excluded" not in call.data:
        raise Invalid("excluded", "This field is required.")
    return items.set_excluded(call.actor, item, **call.data)
