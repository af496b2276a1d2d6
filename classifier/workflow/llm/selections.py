"""Which items a run asks about, and what that is likely to cost."""

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from math import ceil, floor, log10

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from annotation.errors import Conflict, Invalid
from annotation.kinds import BadValue
from annotation.models import Annotation, Dispute, Entry, Gold, Item, Project, Round, Split
from annotation.workflow.agreement import pilots
from annotation.workflow.define import tokens
from classifier.learning.llm.prompts import ChatRequest
from classifier.models.llm import Prompt, PromptRun, Reply, ServiceModel
from classifier.workflow.llm import prompts

SCOPES = {
    "pilot": "The latest pilot’s items",
    "validation": "Validation items that people have labeled",
    "labeled": "Train and validation items that people have labeled",
    "train": "All train items",
    "test": "Test items that people have labeled",
    "all": "All items",
}
SAMPLE = 100  # items whose requests are measured for an estimate
HEADROOM = 1.5  # of the suggested budget over the estimate


@dataclass(frozen=True)
class RunScope:
    items: str = "validation"
    pilot: int | None = None  # a round's number; by default the latest pilot's
    retry: bool = False


@dataclass(frozen=True)
class RunSize:
    """The part of an estimate that has to go through the items."""

    items: int
    done: int
    test_items: int
    sample: list[int]  # the keys of those that would be asked first


@dataclass(frozen=True)
class RunEstimate:
    """What a lead is told before a run."""

    selection: RunScope
    served: ServiceModel
    items: int  # to be asked
    done: int  # that have a reply already
    test_items: int
    context_fields: list[str]
    input_tokens: int
    output_tokens: int
    cost: float
    budget: float  # suggested
    both_orders: bool  # each item is sent twice, which the tokens and the cost count


def checked(project: Project, selection: RunScope) -> RunScope:
    if selection.items != "pilot":
        if selection.pilot:
            raise Invalid("pilot", "This goes only with the items “pilot”.")
        return selection
    return replace(selection, pilot=access_pilot(project, selection.pilot).number)


def access_pilot(project: Project, number: int | None) -> Round:
    """With no number, the latest."""
    rounds = pilots.of(project)
    if pilot := (rounds.filter(number=number) if number else rounds).last():
        return pilot
    raise Invalid("pilot", "There is no such pilot in this project.")


def sendable(project: Project) -> QuerySet[Item]:
    return Item.objects.of(project).included().exclude(text_source__undone=True)


def chosen(project: Project, selection: RunScope) -> QuerySet[Item]:
    items, own = sendable(project), {"item": OuterRef("pk")}
    gold, answers, disputes = (Exists(x.objects.filter(**own)) for x in (Gold, Annotation, Dispute))
    labeled = items.filter(gold | answers | disputes)
    match selection.items:
        case "pilot":
            pilot = pilots.of(project).filter(number=selection.pilot or 0)
            return items.filter(pk__in=Entry.objects.filter(round__in=pilot).values("item"))
        case "validation" | "test":
            return labeled.filter(split=selection.items)
        case "labeled":
            return labeled.exclude(split=Split.TEST)
        case "train":
            return items.filter(split=Split.TRAIN)
    return items


def waiting(
    project: Project, prompt: Prompt, selection: RunScope, run: PromptRun | None = None
) -> QuerySet[Item]:
    """Those not answered yet. In random order, so a run that stops early has a fair sample."""
    done = Q(abstained=False) if selection.retry else Q(final=True)
    if run:
        done |= Q(run=run)
    same = {"item": OuterRef("pk"), "text_digest": OuterRef("digest")}
    replied = Exists(Reply.objects.filter(done, prompt=prompt.pk or 0, **same))
    return chosen(project, selection).filter(~replied).order_by("digest")


def size_of(project: Project, prompt: Prompt, selection: RunScope) -> RunSize:
    items = waiting(project, prompt, selection)
    found = items.aggregate(all=Count("pk"), test=Count("pk", filter=Q(split=Split.TEST)))
    sample = list(items.values_list("pk", flat=True)[:SAMPLE]) if found["all"] else []
    done = chosen(project, selection).count() - found["all"]
    return RunSize(found["all"], done, found["test"], sample)


def estimate(
    project: Project, prompt: Prompt, selection: RunScope, size: RunSize | None = None
) -> RunEstimate:
    """With today's prices and address, even if `size` was worked out earlier."""
    if (why := prompts.why_not_run(project, prompt)) or not (served := prompt.service_model):
        raise Conflict(why)
    selection, template = checked(project, selection), prompts.template(project, prompt)
    size, by_item = size or size_of(project, prompt, selection), []
    sample = list(Item.objects.filter(pk__in=size.sample))
    tokens.ensure(project, sample)
    for item in sample:
        with suppress(BadValue):  # it is not sent, and costs nothing
            by_item.append(template.requests(prompts.shown(item)))
    requests = list(chain.from_iterable(by_item))
    scale, thinking = size.items / max(len(sample), 1), served.reasoning_tokens
    tokens_in = round(scale * sum(each.likely_input for each in requests))
    tokens_out = round(scale * sum(each.likely_output + thinking // 4 for each in requests))
    likely = cost(served, tokens_in, tokens_out)
    dearest = max(
        (sum(cost(served, r.max_input, r.max_tokens + thinking) for r in each) for each in by_item),
        default=0,
    )
    return RunEstimate(
        selection,
        served,
        size.items,
        size.done,
        size.test_items,
        sorted({str(name) for item in sample for name, _ in item.context or ()}),
        tokens_in,
        tokens_out,
        likely,
        _rounded_up(HEADROOM * likely + dearest),
        len(requests) > len(by_item),
    )


def preview(project: Project, prompt: Prompt, item: str = "") -> ChatRequest:
    """What would be sent for an item; by default a train item that is no example."""
    items = sendable(project)
    if item:
        found = items.filter(uid=item).first()
    else:
        shown = Q(pk__in=[key for key, _ in prompt.examples])
        found = items.filter(~shown, split=Split.TRAIN).order_by("digest").first()
    if not found:
        raise Invalid("item", "There is no such item with a text.")
    tokens.ensure(project, [found])
    try:
        return prompts.template(project, prompt).request(prompts.shown(found))
    except BadValue as error:
        raise Conflict(f"This item would not be sent. {error}") from None


def cost(prices: ServiceModel | PromptRun, tokens_in: int, tokens_out: int) -> float:
    return (tokens_in * prices.input_price + tokens_out * prices.output_price) / 1e6


def money(amount: float, currency: str) -> str:
    return f"{amount:,.{4 if 0 < amount < 0.1 else 2}f} {currency}"


def _rounded_up(amount: float) -> float:
    """To two significant digits, and whole cents."""
    if not amount:
        return 0
    step = 10.0 ** max(floor(log10(amount)) - 1, -2)
    return round(ceil(amount / step) * step, 2)
