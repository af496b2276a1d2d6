"""How a project shows its items' fields."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from django.db.models import QuerySet

from annotation.access import Can
from annotation.errors import Conflict, Invalid
from annotation.formats.display import layout, rendering
from annotation.formats.display.layout import CHAT, TEXT, FieldDisplay
from annotation.models import Annotator, EventKind, Item, Project, Split
from annotation.workflow.core import specs
from annotation.workflow.core.transactions import acting, record

SAMPLED = 200  # items

Entries = Sequence[Mapping[str, Any]]


def of(project: Project) -> list[FieldDisplay]:
    return layout.of(project.display)


def of_item(project: Project, item: Item) -> list[FieldDisplay]:
    """The project's display, and side by side the compared fields that it does not name."""
    display, questions = of(project), specs.questions(project)
    if not specs.compared_fields(questions):
        return display
    listed = {each.name for each in display}
    more = [name for name in specs.compared_fields(questions, item.passage) if name not in listed]
    return _with_text(display + [FieldDisplay(x, beside=place > 0) for place, x in enumerate(more)])


def shown(project: Project, item: Item) -> dict[str, Any] | None:
    """The item's fields, rendered. None in a project that shows only plain text and context."""
    display = of_item(project, item)
    return rendering.rendered(display, _values(item)) if display else None


def _values(item: Item) -> dict[str | None, str]:
    return {TEXT: item.text, **{name: str(value) for name, value in item.context or ()}}


def update(actor: Annotator, entries: Entries) -> Project:
    with acting(actor, Can.MANAGE) as project:
        if (display := _checked(entries)) != of(project):
            _store(project, display)
            record(actor, EventKind.DISPLAY_CHANGED)
        return project


def _checked(entries: Entries) -> list[FieldDisplay]:
    display = _with_text(layout.of(entries))
    names = [each.name for each in display]
    if twice := [name for name in names if names.count(name) > 1]:
        which = "The text" if twice[0] is TEXT else f"“{twice[0]}”"
        raise Invalid("display", f"{which} is listed twice. Keep one.")
    if len(display) > layout.MAX_FIELDS:
        raise Invalid("display", f"List at most {layout.MAX_FIELDS} fields, the text included.")
    if display and (display[0].beside or display[0].differences):
        raise Invalid("display", "The first field has none before it to stand beside or compare.")
    return [] if display == [FieldDisplay(TEXT)] else display


def previewed(project: Project) -> QuerySet[Item]:
    """Looking at these spoils no test."""
    return Item.objects.of(project).included().filter(split=Split.TRAIN).order_by("pk")[:SAMPLED]


def trial(project: Project, entries: Entries, place: int) -> Item:
    """An item to preview. `project` takes on this display, which is not saved."""
    project.display = [asdict(each) for each in _checked(entries)]
    if not (count := previewed(project).count()):
        raise Conflict("There is no item in the train split to show. Import some first.")
    return previewed(project)[place % count]


def field_names(items: QuerySet[Item]) -> list[str | None]:
    """Of the first and the latest of these items. Reading all would be slow."""
    ends = (_samples(items, order) for order in ("pk", "-pk"))
    return list(dict.fromkeys(name for end in ends for name in end))


def adopt(project: Project, items: QuerySet[Item], answers: Sequence[str] = ()) -> None:
    """Give a default to the fields that these items are the first to bring.

    `answers` names the fields that are known to be rival answers. The caller holds the lock.
    """
    samples = _samples(items)
    if not (proposed := layout.proposed(samples, answers)):
        return
    earlier = field_names(Item.objects.of(project).exclude(pk__in=items.values("pk")))
    # A template cannot know whether its answers will come as chats.
    chats = {each.name for each in proposed if each.format == CHAT} - {*earlier}
    display = [replace(x, format=CHAT) if x.name in chats else x for x in of(project)]
    known = {*earlier, *(each.name for each in display)}
    new = {name: values for name, values in samples.items() if name not in known}
    added = layout.proposed(new, answers)
    if display and added and display[-1].name in answers and added[0].name in answers:
        added[0] = replace(added[0], beside=True)
    _store(project, _with_text(display + added)[: layout.MAX_FIELDS])


def _samples(items: QuerySet[Item], order: str = "pk") -> dict[str | None, list[str]]:
    samples: dict[str | None, list[str]] = {}
    # The items of an import are each given that import, which would load `source` one by one.
    for item in items.exclude(text="").order_by(order).only("text", "context", "source")[:SAMPLED]:
        for name, value in _values(item).items():
            samples.setdefault(name, []).append(value)
    return samples


def _with_text(display: list[FieldDisplay]) -> list[FieldDisplay]:
    has_text = any(each.name is TEXT for each in display)
    return display if has_text or not display else [FieldDisplay(TEXT), *display]


def _store(project: Project, display: Sequence[FieldDisplay]) -> None:
    project.display = [asdict(each) for each in display]
    project.save(update_fields=["display"])
