"""Likely errors in the train gold, and sending them back to adjudication."""

from collections.abc import Sequence
from dataclasses import dataclass

from annotation.access import Can
from annotation.errors import Conflict, Invalid
from annotation.kinds import Stored
from annotation.models import Adjudication, Annotator, Gold, Item
from annotation.workflow.adjudication import adjudicating, rechecks
from annotation.workflow.core.transactions import acting, batched
from classifier.workflow.evaluation import run_reports
from classifier.workflow.evaluation.run_reports import RunReport

MAX_KEPT = 2000  # of a run
MAX_AT_ONCE = 500


@dataclass(frozen=True)
class DoubtfulGold:
    key: int
    gold: Stored
    likelier: Stored
    doubt: float
    method: Gold.Method


@dataclass(frozen=True)
class Suspects:
    open: list[DoubtfulGold]  # the most doubtful first
    ruled: int  # further ones, which a reviewer has already ruled on


def of(found: RunReport) -> Suspects:
    """As the gold stands now: an item drops out once it is sent back, ruled on or changed."""
    question, listed, ruled = found.question, [], 0
    for some in batched(found.row.suspects or ()):
        about = {"question": question.id, "item__in": [key for key, *_ in some]}
        gold = Gold.objects.filter(**about).values_list("item", "value", "method")
        now = {key: (value, method) for key, value, method in gold}
        rulings = set(Adjudication.objects.filter(**about, stands=True).values_list("item"))
        for key, then, likelier, doubt in some:
            if key not in now:
                continue
            given = (then, likelier) if now[key][0] == then else (then, likelier, now[key][0])
            try:  # each answer is read once, as one may have hundreds of spans
                then, likelier, *changed = run_reports.current(question, *given)
            except KeyError:  # a label has been deleted since
                continue
            value = changed[0] if changed else then
            if (key,) in rulings:
                ruled += value == then
            elif value == then != likelier:
                listed.append(DoubtfulGold(key, value, likelier, doubt, Gold.Method(now[key][1])))
    return Suspects(listed, ruled)


def with_items(some: Sequence[DoubtfulGold]) -> list[tuple[Item, DoubtfulGold]]:
    items = Item.objects.in_bulk([each.key for each in some])
    return [(items[each.key], each) for each in some if each.key in items]


def send_back(actor: Annotator, name: str, items: Sequence[str] = (), top: int = 0) -> int:
    """The named items, or else the `top` most doubtful. Returns how many were sent."""
    if bool(items) == bool(top):
        raise Invalid("items", "Give either `items` or `top`.")
    with acting(actor, Can.ADJUDICATE) as project:
        found = run_reports.required(run_reports.access_question(project, name))
        listed = {each.key: each for each in of(found).open}
        wanted = list(listed)[:top]
        for uid in dict.fromkeys(items):
            if (key := adjudicating.named_item(project, uid).pk) not in listed:
                raise Conflict(
                    f"“{uid[:60]}” is not a likely label error. It may have been sent back, "
                    "ruled on or changed just now."
                )
            wanted.append(key)
        doubts = [rechecks.Doubt(key, listed[key].gold, listed[key].likelier) for key in wanted]
        rechecks.send_back(actor, found.question, doubts)
        return len(doubts)
