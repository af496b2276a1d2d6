"""Labels that no annotator gave: imported gold, rules and predictions, and how good each is."""

from dataclasses import asdict

from django.http import HttpRequest

from annotation.access import Can
from annotation.errors import Invalid
from annotation.kinds import Passage, QuestionSpec, kind_of
from annotation.models import Annotator, Split
from annotation.web.core.pages import Context, choice, paged, project_page, stored_results
from annotation.web.importing import scorecards
from annotation.workflow.cache import fingerprints, sizes
from annotation.workflow.core import specs
from annotation.workflow.gold import imported_labels
from annotation.workflow.gold_sources import rules, sources, spot_checks
from annotation.workflow.predictions import model_scores, prediction_sets, verdicts

DIFFERENCES_PER_PAGE = 20


@project_page(Can.MANAGE, "label_sources/index.html", "define")
def index(request: HttpRequest, actor: Annotator) -> Context:
    project = actor.project
    summaries, outcomes = sources.summaries(project), spot_checks.outcomes(project)
    questions = {each.id: each for each in specs.questions(project)}
    listed = [
        {
            "source": each.source,
            "gold": each.gold,
            "size": min([spot_checks.USUAL_SIZE, *(items for _, items in each.gold)]),
            "checks": [found for found in outcomes if found.check.source_id == each.source.pk],
            "question": (question := questions.get(each.source.question_id or "")),
            "cases": [
                (case.words, kind_of(question).show(case.answer, question, Passage()))
                for case in imported_labels.cases_of(each.source)
                if question
            ],
        }
        for each in summaries
    ]
    ruled = {each.source.question_id for each in summaries}
    return {
        "files": [each for each in listed if not each["question"]],
        "rules": [each for each in listed if each["question"]],
        "unruled": [each for each in rules.questions(project) if each.id not in ruled],
        "sets": prediction_sets.summaries(project),
        "max_size": spot_checks.MAX_SIZE,
    }


@project_page(Can.MANAGE, "label_sources/rule.html", "define")
def rule_editor(request: HttpRequest, actor: Annotator, question: str) -> Context:
    project = actor.project
    asked = rules.access_spec(project, question)
    rule, slow, basis = rules.of(asked), sizes.is_large(project), fingerprints.of_items(project)
    fields = stored_results(request).need(
        rules.fields, project, slow=slow, lasting=True, basis=basis
    )
    if rule and rule.name not in fields:
        fields.append(rule.name)
    field = choice(request, "field", fields) or (rule.name if rule else next(iter(fields), ""))
    cases = rules.exported_cases(rule, asked) if rule and rule.name == field else []
    answers = kind_of(asked).plain_answers(asked)
    answers += [case.answer for case in cases if case.answer not in answers]
    return {
        "question": asked,
        "rule": rule,
        "fields": fields,
        "field": field,
        "editor": {
            "field": field,
            "answers": [_answer(each, asked) for each in answers],
            "cases": [asdict(case) for case in cases],
        },
    }


def _answer(answer: object, question: QuestionSpec) -> Context:
    kind = kind_of(question)
    # Without labels an answer is stored as it is given, and the settings may no longer allow it.
    value = kind.parse(answer, question, Passage()) if kind.has_labels else answer
    pieces = kind.show(value, question, Passage())
    name = ", ".join(piece.label for piece in pieces)
    return {"answer": answer, "name": name, "colour": pieces[0].colour}


@project_page(Can.MANAGE, "label_sources/spot_check.html", "define")
def check_page(request: HttpRequest, actor: Annotator, check: int) -> Context:
    outcome = spot_checks.access_outcome(actor.project, check)
    return {
        "outcome": outcome,
        "question": outcome.question,
        "truth": "People",
        "giver": "The rule" if outcome.check.source.is_rule else "The file",
        **scorecards.context(outcome.card),
        **_differences(request, outcome.differences),
    }


@project_page(Can.MANAGE, "label_sources/scores.html", "define")
def scores_page(request: HttpRequest, actor: Annotator, prediction_set: int) -> Context:
    summary = prediction_sets.access_summary(actor.project, prediction_set)
    try:
        coverage = summary.covering(request.GET.get("question", ""))
    except Invalid:
        coverage = summary.covering()
    split = choice(request, "split", Split.values)
    origin = choice(request, "origin", model_scores.ORIGINS)
    about = (summary.set, coverage.question, split, origin)
    slow = coverage.items > sizes.MAX_READ or sizes.much_gold(actor.project, coverage.question)
    found = stored_results(request).need(model_scores.digest, *about, slow=slow)
    return {
        "summary": summary,
        "coverage": coverage,
        "question": coverage.question,
        "found": found,
        "split": split,
        "splits": Split.values,
        "origin": origin,
        "origins": model_scores.ORIGINS.items(),
        "truth": "Gold",
        "giver": "Predicted",
        **scorecards.context(found.card),
        **_differences(request, found.differences),
    }


def _differences(request: HttpRequest, differences: list[verdicts.Mismatch]) -> Context:
    page = paged(request, differences, DIFFERENCES_PER_PAGE)
    return {"page": page, "differences": verdicts.with_items(list(page))}
