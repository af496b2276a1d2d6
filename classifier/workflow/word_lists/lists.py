"""What a lead does with a word list, and how each stands."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from django.db.models import Exists, OuterRef, QuerySet

from annotation.access import Can
from annotation.errors import Conflict, Invalid, NotFound
from annotation.formats.text.patterns import BadPattern
from annotation.formats.text.terms import Term
from annotation.kinds import BadValue, LabelSpec, QuestionSpec
from annotation.models import (
    Annotator,
    Entry,
    EventKind,
    Item,
    Job,
    Look,
    Model,
    Prediction,
    PredictionBatch,
    Project,
    Split,
)
from annotation.workflow.annotate import assistance
from annotation.workflow.core.transactions import acting, key_batches, locked, record
from annotation.workflow.gold import uses_of_test
from classifier.models.word_lists import WordList
from classifier.workflow.word_lists import applying, matching, seeking

MAX_LISTS, MAX_NAME_LENGTH = 50, 60


@dataclass(frozen=True)
class RareLabelSearch:
    """How active learning from a list is going."""

    label: LabelSpec
    hand_over: bool
    handed_over: bool
    waiting: int  # matches at the head of the queue
    examples: int  # train items whose gold has the label, up to `needed`
    needed: int = seeking.ENOUGH


@dataclass(frozen=True)
class WordListStatus:
    word_list: WordList
    question: QuestionSpec
    words: dict[str, list[str]]
    job: Job | None  # the latest that applies it
    predictions: int | None  # None while they are hidden
    suggesting: bool
    search: RareLabelSearch | None


def of(project: Project) -> QuerySet[WordList]:
    found = WordList.objects.filter(model__project=project)
    return found.select_related("model__project", "lead__project").order_by("-pk")


def access_list(project: Project, word_list: int) -> WordList:
    if found := of(project).filter(pk=word_list).first():
        return found
    raise NotFound("There is no such word list in this project.")


def status(word_list: WordList) -> WordListStatus:
    question, search = matching.question_of(word_list), None
    batches = list(word_list.model.batches.values_list("pk", flat=True))
    said = Prediction.objects.filter(batch__in=batches, question=question.id)
    excluded = Item.objects.filter(project=word_list.model.project_id, excluded=True)
    if label := seeking.label_of(word_list):
        ahead = Entry.objects.filter(priority__gte=assistance.AHEAD, free__gt=0, ticket=None)
        ahead = ahead.filter(round__project=word_list.model.project_id)
        waiting = said.filter(item__in=ahead.values("item"), item__excluded=False).count()
        having, _ = seeking.examples(question, label)
        search = RareLabelSearch(label, word_list.hand_over, word_list.handed_over, waiting, having)
    # Two indexes tell this, where asking each prediction's item would read them all.
    included = said.count() - excluded.filter(Exists(said.filter(item=OuterRef("pk")))).count()
    return WordListStatus(
        word_list,
        question,
        matching.words_of(word_list),
        applying.latest_job(word_list),
        included if applying.is_ready(word_list) else None,
        word_list.model.advisers.exists(),
        search,
    )


def add(
    actor: Annotator,
    words: matching.Words,
    question: str = "",
    name: str = "",
    match_case: bool = False,
    ignore_accents: bool = False,
) -> WordList:
    with acting(actor, Can.MANAGE) as project:
        asked = matching.access_question(project, question)
        if of(project).count() >= MAX_LISTS:
            raise Conflict(f"A project can have {MAX_LISTS} word lists. Delete one first.")
        taken = set(Model.objects.filter(project=project).values_list("name", flat=True))
        if name in taken:
            raise Invalid("name", "Another model in this project has this name.")
        name = name or next(each for n in count(1) if (each := f"Word list {n}") not in taken)
        model = Model.objects.create(
            project=project, kind=Model.Kind.WORDS, name=name, question_id=asked.id, hides_test=True
        )
        PredictionBatch.objects.create(model=model, staged=True)
        made = WordList(model=model, question_id=asked.id, lead=actor)
        made.terms = _checked(words, asked, [])
        made.match_case, made.ignore_accents = match_case, ignore_accents
        _save(made, asked)
        record(actor, EventKind.WORD_LIST_ADDED, name=name, question=asked.name)
        applying.enqueue(made, edited=True)
        return made


def edit(
    actor: Annotator, word_list: int, words: matching.Words | None = None, **options: bool
) -> WordList:
    """`words`, if given, is the whole new list. Saving it unchanged tries a failed job again."""
    with acting(actor, Can.MANAGE) as project:
        found = access_list(project, word_list)
        question = matching.question_of(found)
        earlier = matching.stored_terms(found, question)
        terms = earlier if words is None else _checked(words, question, earlier)
        flipped = [name for name, value in options.items() if getattr(found, name) != value]
        for name in flipped:
            setattr(found, name, options[name])
        found.terms, found.lead = terms, actor
        _save(found, question)
        job = applying.latest_job(found)
        state = job.state if job else ""
        broken = state == Job.State.FAILED or not (state in Job.ACTIVE or applying.is_ready(found))
        if flipped or set(terms) != set(earlier) or broken:
            record(actor, EventKind.WORD_LIST_EDITED, name=found.model.name)
            applying.hide(found)
            Model.objects.filter(pk=found.pk).update(hides_test=True)
            applying.enqueue(found, edited=True)
            if found.sought and not found.handed_over:
                seeking.withdraw(found)
        return access_list(project, word_list)


def _checked(words: matching.Words, question: QuestionSpec, earlier: Sequence[Term]) -> list[Term]:
    """Words keep the label that they had before a merge, so that undoing it restores them.

    Those of retired labels stay too, as the editor does not show them.
    """
    if not (given := matching.parse(words, question)):
        raise Invalid("words", "Give at least one word or pattern.")
    was: dict[Term, list[Term]] = {}
    for term in earlier:
        was.setdefault(term._replace(label=question.label(term.label).id), []).append(term)
    resting = [term for term in earlier if not question.label(term.label).is_offered]
    return [each for term in given for each in was.get(term, [term])] + resting


def _save(word_list: WordList, question: QuestionSpec) -> None:
    try:
        matching.matcher_of(word_list, question)
    except BadPattern as error:
        raise Invalid("words", str(error)) from None
    word_list.save()


def delete(actor: Annotator, word_list: int) -> None:
    """Its predictions go a batch at a time. Broken off, it leaves a list that is out of use."""
    with acting(actor, Can.MANAGE) as project:
        found = access_list(project, word_list)
        assistance.release(matching.question_of(found), found.model)
        applying.hide(found)
        _end_search(found)
    for keys in key_batches(Prediction.objects.filter(batch__model=word_list)):
        with locked(project):
            Prediction.objects.filter(pk__in=keys).delete()
    with acting(actor, Can.MANAGE):
        record(actor, EventKind.WORD_LIST_DELETED, name=access_list(project, word_list).model.name)
        found.model.delete()


def start_search(actor: Annotator, word_list: int, label: str, hand_over: bool = True) -> WordList:
    with acting(actor, Can.MANAGE) as project:
        found = access_list(project, word_list)
        try:
            wanted = matching.question_of(found).find(label)
        except BadValue as error:
            raise Invalid("label", str(error)) from None
        if not matching.words_of(found).get(wanted.name):
            raise Invalid("label", f"The list has no words for “{wanted.name}”. Add some first.")
        found.sought, found.hand_over, found.handed_over = wanted.id, hand_over, False
        found.lead = actor
        found.save()
        record(actor, EventKind.WORD_LIST_SEEKING, name=found.model.name, label=wanted.name)
        seeking.withdraw(found)
        return found


def stop_search(actor: Annotator, word_list: int) -> WordList:
    """A model that has taken over stays as it is."""
    with acting(actor, Can.MANAGE) as project:
        if (found := access_list(project, word_list)).sought:
            _end_search(found)
            record(actor, EventKind.WORD_LIST_STOPPED, name=found.model.name)
        return found


def _end_search(word_list: WordList) -> None:
    if word_list.sought:
        word_list.sought, word_list.handed_over = "", False
        word_list.save(update_fields=["sought", "handed_over"])
        seeking.withdraw(word_list)


def score_on_test(actor: Annotator, word_list: int) -> WordList:
    """Let its scores cover the test items, until it is edited. That counts as a use of them."""
    with acting(actor, Can.MANAGE) as project:
        found = access_list(project, word_list)
        model, question = found.model, matching.question_of(found)
        if not applying.is_ready(found):
            raise Conflict("The list has not been applied to all items yet.")
        if not assistance.gold_of(question, Split.TEST).exists():
            raise Conflict("There is no test gold to score on. Label some test items first.")
        if model.hides_test:
            model.hides_test = False
            model.save(update_fields=["hides_test"])
            uses_of_test.record(question.id, Look.Origin.WORDS)
            record(actor, EventKind.TEST_SCORED, model=model.called, question=question.name)
        return found


def poll() -> None:
    """Each check is made first without the lock, as most ticks find nothing to do."""
    lists = WordList.objects.filter(model__project__archived_at=None)
    for each in lists.select_related("model__project").defer("terms"):
        project = each.model.project
        is_seeking = bool(each.sought) and not each.handed_over
        if applying.is_behind(each):
            with locked(project):
                if (fresh := of(project).filter(pk=each.pk).first()) and applying.is_behind(fresh):
                    applying.enqueue(fresh)
        elif is_seeking and seeking.is_due(each):
            with locked(project):
                seeking.enqueue(each)
