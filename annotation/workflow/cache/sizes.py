"""Decides whether a computation is too big for a request. No check reads beyond its limit."""

from typing import Any

from django.db.models import QuerySet, TextField, Value
from django.db.models.functions import Cast, Length

from annotation.kinds import QuestionSpec, kind_of
from annotation.models import Annotation, Gold, Item, Project, Release, Round
from annotation.workflow.core import specs

MAX_READ = 10_000  # rows of one short answer that Python goes through, or as much work
MAX_COUNTED = 100_000  # rows that the database only counts or adds up
MAX_UNZIPPED = 1_000_000  # bytes of zip files
# So many characters cost as much to read as one such row.
ANSWER_CHARACTERS = 25  # of stored answers, which grow with the questions, labels and spans
TEXT_CHARACTERS = 200  # of a text, if a question's answers are placed in it
# What each of these costs, counted in such rows.
PASSAGE_WEIGHT = 5  # an answer on tokens or spans, however short
QUESTION_WEIGHT = 100  # a figure on one more question
LABEL_WEIGHT = 30  # the figures on one label
LONG_ROW = 15  # an item and answer too long for a full page of them
SAMPLED = 10
FEW_ROWS = 10

ANSWERS = {Annotation: "answers", Gold: "value"}


def many_to_read(rows: QuerySet[Any], project: Project) -> bool:
    """Whether figures on these items, annotations or gold answers would cost over `MAX_READ`."""
    questions = specs.with_gold(project)
    intricate = any(kind_of(each).reads_passage for each in questions)
    weight = PASSAGE_WEIGHT if intricate else 1
    if _more_than(MAX_READ // weight, rows):
        return True
    answer, text = ANSWERS.get(rows.model), "text" if rows.model is Item else "item__text"
    lengths = rows.order_by().values_list(
        Length(Cast(answer, TextField())) if answer else Value(0),
        Length(text) if intricate else Value(0),
    )
    labels = max((len(each.labels) for each in questions), default=0)
    passes = max((1 + len(each.each_level) for each in questions), default=1)
    cost: float = QUESTION_WEIGHT * max(len(questions) - 1, 0)
    for number, (written, characters) in enumerate(lengths.iterator(100)):
        cost += max(written / ANSWER_CHARACTERS, weight) + characters / TEXT_CHARACTERS
        cost += LABEL_WEIGHT * (number < labels)  # few answers cannot use many labels
        if cost * passes > MAX_READ:
            return True
    return False


def rows_per_page(project: Project, usual: int) -> int:
    """How many items a page can list with their answers: fewer if the first ones are long."""
    rounds = Round.with_staged.filter(project=project)
    first = Annotation.with_staged.filter(round__in=rounds).order_by("round_id", "pk")[:SAMPLED]
    rows = first.values_list(Length(Cast("answers", TextField())), Length("item__text"))
    costs = [written / ANSWER_CHARACTERS + text / TEXT_CHARACTERS for written, text in rows]
    return min(usual, FEW_ROWS) if sum(costs) > LONG_ROW * len(costs) else usual


def many_to_count(rows: QuerySet[Any]) -> bool:
    return _more_than(MAX_COUNTED, rows)


def many_answers(project: Project, round: Round | None = None) -> bool:
    # Including staged rows lets the database answer from an index alone.
    rounds = [round] if round else Round.with_staged.filter(project=project)
    return many_to_read(Annotation.with_staged.filter(round__in=rounds), project)


def many_pilot_answers(project: Project) -> bool:
    pilots = project.rounds.filter(kind=Round.Kind.PILOT)
    return many_to_read(Annotation.with_staged.filter(round__in=pilots), project)


def much_gold(project: Project, question: QuestionSpec) -> bool:
    return many_to_read(Gold.objects.filter(question=question.id), project)


def is_large(project: Project) -> bool:
    """Whether merely counting its items or answers is slow."""
    answers = Annotation.with_staged.filter(round__in=Round.with_staged.filter(project=project))
    return many_to_count(Item.objects.filter(project=project)) or many_to_count(answers)


def is_large_round(round: Round) -> bool:
    answers = Annotation.with_staged.filter(round=round)
    return many_to_count(round.entries.all()) or many_to_count(answers)


def many_released(*releases: Release) -> bool:
    return sum(each.size for each in releases) > MAX_UNZIPPED


def _more_than(limit: int, rows: QuerySet[Any]) -> bool:
    return rows.order_by()[limit:].exists()
