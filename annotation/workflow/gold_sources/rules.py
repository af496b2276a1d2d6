"""Rules that read a question's gold from hidden metadata."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import combinations
from typing import Any

from django.db.models import F, Max, Q
from django.utils import timezone

from annotation import jobs
from annotation.access import Can
from annotation.errors import Conflict, Invalid, NotFound
from annotation.formats.rules import RuleCase, as_number, case_for, value_of
from annotation.formats.tables.table import listed, quoted
from annotation.kinds import BadValue, Passage, QuestionSpec, Stored, kind_of
from annotation.models import Annotator, EventKind, Gold, GoldSource, Import, Item, Job, Project
from annotation.workflow.core import specs
from annotation.workflow.core.transactions import acting, key_batches, locked, record
from annotation.workflow.define.scheme.questions import access_question
from annotation.workflow.gold import imported_labels, settling

TASK = "apply_rules"
MAX_READ = 20_000  # items that a preview counts; it reruns as the lead types
MAX_VALUES = 100


@dataclass(frozen=True)
class MetadataSample:
    """The metadata of all items, or of some that are spread evenly through them."""

    items: int
    metadata: list[dict[str, Any] | None]

    @property
    def fields(self) -> list[str]:
        return list(dict.fromkeys(name for each in self.metadata for name in each or ()))


@dataclass(frozen=True)
class Value:
    value: str
    number: bool
    items: int
    case: int | None  # the index of the case that it matches


@dataclass(frozen=True)
class RulePreview:
    items: int
    counted: int
    by_case: list[int]
    unlabeled: int  # includes `lacking`
    lacking: int  # items with no value in the field
    distinct: int
    values: list[Value]  # the commonest, and all that a case names


def questions(project: Project) -> list[QuestionSpec]:
    """The questions that a rule can answer: those whose answers do not point into the text."""
    return [each for each in specs.with_gold(project) if not kind_of(each).reads_passage]


def access_spec(project: Project, question: str) -> QuestionSpec:
    found = specs.find(specs.questions(project), access_question(project, question).id)
    if found not in questions(project):
        raise Conflict(f"A rule cannot answer a question of the kind “{found.kind}”.")
    return found


def of(question: QuestionSpec) -> GoldSource | None:
    return GoldSource.objects.filter(question=question.id, removed=False).first()


def exported_cases(rule: GoldSource, question: QuestionSpec) -> list[RuleCase]:
    export = kind_of(question).export
    return [
        replace(each, answer=export(each.answer, question))
        for each in imported_labels.cases_of(rule)
    ]


def sample(project: Project) -> MetadataSample:
    items = Item.objects.of(project).filter(excluded=False)
    total = items.count()
    if total > MAX_READ:
        # Sample by a multiplicative hash. Every nth item would be biased if the file has a cycle.
        items = items.alias(draw=F("pk") * 40_503 % 65_521)
        items = items.filter(draw__lt=65_521 * MAX_READ // total)
    return MetadataSample(total, list(items.values_list("metadata", flat=True)))


def fields(project: Project) -> list[str]:
    return sample(project).fields


def preview(
    project: Project, question: str, field: str, cases: Sequence[dict[str, Any]] = ()
) -> RulePreview:
    """Count how a rule would label the items. Nothing is stored."""
    checked, seen = _checked(access_spec(project, question), cases), sample(project)
    counts = Counter(value_of(metadata, field) for metadata in seen.metadata)
    lacking = counts.pop("", 0)
    place = {id(case): n for n, case in enumerate(checked)}
    named = [value for case in checked for value in case.values]
    met = {value: place.get(id(case_for(checked, value))) for value in [*counts, *named]}
    by_case: Counter[int | None] = Counter()
    for value, count in counts.items():
        by_case[met[value]] += count
    numbers = {value: number for value in met if (number := as_number(value)) is not None}
    shown = dict.fromkeys([*(value for value, _ in counts.most_common(MAX_VALUES)), *named])
    in_order = sorted(shown, key=lambda value: (value not in numbers, numbers.get(value, 0)))
    return RulePreview(
        items=seen.items,
        counted=len(seen.metadata),
        by_case=[by_case[n] for n in range(len(checked))],
        unlabeled=by_case[None] + lacking,
        lacking=lacking,
        distinct=len(counts),
        values=[Value(value, value in numbers, counts[value], met[value]) for value in in_order],
    )


def _checked(question: QuestionSpec, given: Sequence[dict[str, Any]]) -> list[RuleCase]:
    """Validate the cases, and parse their answers into the stored form."""
    cases = [RuleCase(**fields) for fields in given]
    for case in cases:
        if not case.bounds and not case.values:
            raise Invalid("cases", f"Give {quoted(case.answer)} a range or some values.")
        if case.bounds and case.bounds[0] > case.bounds[1]:
            raise Invalid("cases", f"The range {case.words} ends before it starts.")
    for a, b in combinations(cases, 2):
        if a.answer != b.answer and a.overlaps(b):
            raise Invalid(
                "cases",
                f"{quoted(a.answer)} ({a.words}) and {quoted(b.answer)} ({b.words}) overlap. "
                "A value can have only one label.",
            )
    parse = kind_of(question).parse
    try:
        return [replace(case, answer=parse(case.answer, question, Passage())) for case in cases]
    except BadValue as error:
        raise Invalid("cases", str(error)) from None


def _revised(case: RuleCase, earlier: Sequence[RuleCase], question: QuestionSpec) -> list[RuleCase]:
    """Split an edited case so that its range and values keep their labels from before a merge.

    The editor shows those as the label that they are merged into, all in one case.
    """

    def answer(old: RuleCase | None) -> Stored:
        return kind_of(question).revised(case.answer, old.answer, question) if old else case.answer

    parts = []
    if case.bounds:
        same_range = next((old for old in earlier if old.bounds == case.bounds), None)
        parts.append(replace(case, answer=answer(same_range), values=()))
    for value in case.values:
        own = answer(case_for(earlier, value))
        if not any(part.answer == own for part in parts):
            parts.append(RuleCase(own))
        parts = [replace(p, values=(*p.values, value)) if p.answer == own else p for p in parts]
    return parts


def put(
    actor: Annotator,
    question: str,
    field: str,
    cases: Sequence[dict[str, Any]],
    ask_people: bool = False,
) -> Job:
    """Set a question's rule, in place of any that it has."""
    everything = Item.objects.of(actor.project).values_list("metadata", flat=True)
    known = any(field in (metadata or ()) for metadata in everything.iterator())
    with acting(actor, Can.MANAGE) as project:
        asked = access_spec(project, question)
        if not known:
            fields = listed(sample(project).fields) or "none"
            raise Invalid("field", f"No item has a field {quoted(field)}. They have: {fields}.")
        if not cases:
            raise Invalid("cases", "Say which values get a label.")
        rule = of(asked) or GoldSource(project=project, question_id=asked.id)
        earlier = imported_labels.cases_of(rule) if rule.name == field else []
        kept = [part for case in _checked(asked, cases) for part in _revised(case, earlier, asked)]
        stored = [asdict(case) | {"values": list(case.values)} for case in kept]
        if (rule.name, rule.cases) != (field, stored):
            rule.name, rule.cases = field, stored
            rule.author, rule.changed_at = actor, timezone.now()
            record(actor, EventKind.RULE_SET, field=rule.name, question=asked.name)
        rule.ask_people, rule.last_item = ask_people, 0
        rule.save()
        return jobs.enqueue(actor, TASK, f"Applying {rule.title}", lane="data")


def remove(actor: Annotator, question: str) -> Job:
    """Remove a rule with its gold and its spot checks. People's answers in those checks stay."""
    with acting(actor, Can.MANAGE) as project:
        asked = access_spec(project, question)
        if (rule := of(asked)) is None:
            raise NotFound(f"“{asked.name}” has no rule.")
        rule.removed, rule.last_item = True, 0
        rule.save()
        record(actor, EventKind.RULE_REMOVED, field=rule.name, question=asked.name)
        return jobs.enqueue(actor, TASK, f"Removing {rule.title}", lane="data")


def poll() -> None:
    """Apply the rules wherever an import has brought items since they were last applied."""
    ruled = GoldSource.objects.filter(question__isnull=False, removed=False)
    for project in Project.objects.filter(pk__in=ruled.values("project"), archived_at=None):
        if _behind(project):  # check without the lock first, since there is usually nothing to do
            with locked(project):
                catch_up(project)


def catch_up(project: Project) -> None:
    """Queue applying the rules to new items, ahead of any later job. The caller holds the lock."""
    ruled = project.gold_sources.filter(question__isnull=False, removed=False)
    if ruled.exists() and (imports := _behind(project)):
        actor, title = imports[0].job.actor, "Applying the rules to new items"
        jobs.enqueue(actor, TASK, title, lane="data", imports=[i.pk for i in imports])


def _behind(project: Project) -> list[Import]:
    """Imports since the rules last ran. A running one counts, as the job will queue behind it."""
    last = project.jobs.filter(task=TASK).aggregate(last=Max("pk", default=0))["last"]
    imports = project.imports.filter(Q(finished=True) | Q(job__state__in=Job.ACTIVE), job__gt=last)
    return list(imports.exclude(kind=Import.Kind.PREDICTIONS))


def run(attempt: jobs.JobRun) -> jobs.Result:
    project = attempt.job.actor.project
    # Items that were known by id alone get their metadata along with their text.
    filled = Item.objects.filter(text_source__in=attempt.job.arguments.get("imports", ()))
    for keys in key_batches(filled, settling.OUTSIDE_BATCH):
        with locked(project):
            attempt.report(0)
            settling.settle(project, keys)
    settling.settle_by_rules(attempt)
    return {"gold": Gold.objects.filter(source__project=project, method=Gold.Method.RULE).count()}
