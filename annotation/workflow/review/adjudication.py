"""Disputes, and the rulings that settle them."""

from typing import Any

from django.db.models import Prefetch, QuerySet

from annotation.access import Can
from annotation.errors import Conflict, Invalid, NotFound
from annotation.models import Annotation, Annotator, Dispute, Flag, Item, Project, Standing
from annotation.workflow import specs
from annotation.workflow.define.items import access_item
from annotation.workflow.review import gold
from annotation.workflow.transactions import acting, record


def disputed(project: Project) -> QuerySet[Item]:
    open_disputes = Dispute.objects.filter(question__project=project)
    return Item.objects.filter(pk__in=open_disputes.values("item")).order_by("pk")


def with_evidence(items: QuerySet[Item]) -> QuerySet[Item]:
    """Adds `votes`, the answers that count, and loads gold, disputes and flags."""
    votes = Annotation.objects.filter(standing=Standing.COUNTED).select_related("annotator")
    return items.prefetch_related(
        "gold",
        "disputes",
        Prefetch("annotations", votes.order_by("annotator__name"), to_attr="votes"),
        Prefetch("flags", Flag.objects.select_related("annotator")),
    )


def case(project: Project, item: int) -> Item:
    return with_evidence(Item.objects.of(project)).get(pk=item)


def adjudicate(
    actor: Annotator,
    item: str,
    answers: dict[str, Any],
    note: str = "",
    if_disputed: bool = False,
) -> Item:
    """Rule on some of an item's questions.

    With `if_disputed`, a ruling is refused once someone else has settled the item.
    """
    with acting(actor, Can.ADJUDICATE) as project:
        row = _item(project, item)
        questions = specs.with_gold(project)
        rulings = specs.parse_some(questions, answers, row.passage)
        if not rulings:
            raise Invalid("answers", "Give the right answer to at least one question.")
        if row.excluded:
            raise Conflict("This item is excluded. Bring it back first.")
        if if_disputed and not row.disputes.exists():
            last = row.adjudications.filter(stands=True).order_by("pk").last()
            if last is None or last.reviewer != actor:
                who = last.reviewer.name if last else "A changed answer"
                raise Conflict(f"{who} has just settled this item, so your ruling was not taken.")
        for question_id, value in rulings.items():
            question = specs.find(questions, question_id)
            if value is None and question.required:
                raise Invalid("answers", f"“{question.name}” needs an answer.")
            standing = row.adjudications.filter(question=question_id, stands=True)
            if not any((r.value, r.note, r.reviewer) == (value, note, actor) for r in standing):
                standing.update(stands=False)
                row.adjudications.create(
                    question_id=question_id, value=value, note=note, reviewer=actor
                )
        gold.settle(project, [row.pk])
        settled = gold.by_item(row.gold.all())[row.pk]
        for question in questions:
            if rulings.get(question.id) is not None and question.id not in settled:
                raise Invalid("answers", f"“{question.name}” is not asked after these answers.")
        return row


def undo(actor: Annotator, item: str) -> Item:
    """Withdraw the rulings on an item, so that its votes decide again."""
    with acting(actor, Can.ADJUDICATE) as project:
        row = access_item(project, uid=item)
        if row.adjudications.filter(stands=True).update(stands=False):
            gold.settle(project, [row.pk])
            record(actor, "withdrew the adjudication", row)
        return row


def _item(project: Project, uid: str) -> Item:
    try:
        return access_item(project, uid=uid)
    except NotFound as error:
        raise Invalid("item", str(error)) from None
