"""How often a language model's verdict changed when the compared answers changed places."""

from collections import Counter
from dataclasses import dataclass

from django.db.models.fields.json import KT

from annotation.kinds import QuestionSpec, kind_of
from annotation.models import Project
from annotation.stats.estimate import Estimate
from annotation.stats.estimation.proportions import share_of
from annotation.stats.wording import count, percent
from annotation.workflow.core import groups
from classifier.learning.llm.both_orders import OrderEffect
from classifier.learning.llm.replies import Abstention
from classifier.models.llm import Prompt
from classifier.workflow.llm import prompts, stored_replies


@dataclass(frozen=True)
class FlipRate:
    question: str
    flipped: Estimate  # of the items with a valid answer in both orders
    toward_first: int
    toward_last: int
    unanswered: int  # flips that the question allows no tie for
    left_out: int  # items without a valid answer in both orders

    @property
    def sentence(self) -> str:
        found = self.flipped
        if found.value is None:
            return "No item has a valid answer in both orders yet."
        flips = f"{round(found.value * found.n):,} of {count(found.n, 'item')}"
        ends = " to ".join(percent(end or 0) for end in (found.low, found.high))
        return (
            f"Its verdict changed with the order on {flips}: {percent(found.value)} "
            f"(95% interval {ends})."
        )


def questions(project: Project, prompt: Prompt) -> list[QuestionSpec]:
    """Those whose answers say which field is better."""
    return [x for x in prompts.questions_today(project, prompt) if kind_of(x).has_preferences]


def of(project: Project, prompt: Prompt) -> list[FlipRate]:
    return [_rate(prompt, each) for each in questions(project, prompt)]


def _rate(prompt: Prompt, question: QuestionSpec) -> FlipRate:
    columns = (KT(f"readings__{question.id}__{name}") for name in ("order_effect", "abstention"))
    rows = list(stored_replies.of(prompt).values_list("item", *columns))
    effects = {item: effect for item, effect, _ in rows if effect}
    tally, flips = Counter(effects.values()), [x != OrderEffect.NONE for x in effects.values()]
    return FlipRate(
        question.name,
        share_of(flips, groups.of_keys(list(effects)) if effects else None),
        tally[OrderEffect.FIRST],
        tally[OrderEffect.LAST],
        sum(why == Abstention.FLIPPED for _, _, why in rows),
        len(rows) - len(effects),
    )
