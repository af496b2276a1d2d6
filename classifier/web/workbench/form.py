"""The form for a new run. Its fields come from `OPTIONS`, and a script fills them."""

from itertools import groupby
from typing import Any

from django.http import HttpRequest

from annotation.access import Can
from annotation.errors import Invalid
from annotation.kinds import QuestionSpec, kind_of
from annotation.web.core.pages import Context, stored_results
from annotation.workflow.cache import sizes
from classifier.learning.workbench.options import FAMILIES, OPTIONS
from classifier.learning.workbench.presets import PRESETS, STANDARD, make_recipe
from classifier.learning.workbench.search import MAX_TRIALS, USUAL_TRIALS
from classifier.learning.workbench.text import MAX_PREVIEWED
from classifier.learning.workbench.training import check_available
from classifier.models.workbench import Experiment
from classifier.web.frame import workbench_page
from classifier.workflow.data import encoders
from classifier.workflow.workbench import experiments, sources
from classifier.workflow.workbench.leaderboard import Leaderboard

MAX_IN_GRID = 12  # labels; the costs of more are typed as JSON
ABOUT = {
    "linear": "Weighs words and word pairs. Quick, and easy to read.",
    "mlp": "A hidden layer combines the words, in any order.",
    "cnn": "Finds short phrases, wherever they stand.",
    "rnn": "Reads the words in their order.",
    "transformer": "Adapts a pretrained model. Slow, and often the best.",
}


@workbench_page(Can.MANAGE, "form")
def page(request: HttpRequest, board: Leaderboard) -> Context:
    project, question = board.project, board.question
    like = {str(each.number): each for each in experiments.of(question)}.get(
        request.GET.get("like", "")
    )
    releases = [e for e in project.releases.order_by("-pk") if sources.described(e, question)]
    versions = [None, *(each.version for each in releases)]
    offered = [sources.access_source(project, question, each) for each in versions]
    hub = [each.recipe.encoder for each in PRESETS["transformer"].values()]
    return {
        "like": like,
        "start": _start(like, question),
        "families": [(name, title, ABOUT[name]) for name, title in FAMILIES.items()],
        "presets": [
            (family, name, preset, _lack(family, name))
            for family, presets in PRESETS.items()
            for name, preset in presets.items()
        ],
        "groups": [(g, list(each)) for g, each in groupby(OPTIONS.values(), lambda o: o.group)],
        "searchable": [
            e for e in OPTIONS.values() if e.type not in ("costs", "text") and e.name != "seed"
        ],
        "sources": [(each.release, _sizes(request, each)) for each in offered],
        "labels": question.offered if len(question.offered) <= MAX_IN_GRID else None,
        "encoders": [*hub, *encoders.folders()],
        "trials": like.search["trials"] if like and like.search else USUAL_TRIALS,
        "most_trials": MAX_TRIALS,
        "most_previewed": MAX_PREVIEWED,
    }


def _sizes(request: HttpRequest, source: sources.GoldOrRelease) -> tuple[int, int] | None:
    slow = not source.release and sizes.is_large(source.project)
    about = (source.project, source.question, source.release)
    return stored_results(request).get(sources.sizes, *about, slow=slow)


def _start(like: Experiment | None, question: QuestionSpec) -> dict[str, Any]:
    """After a search, the winner's settings."""
    if not like:
        preset = "ordered" if kind_of(question).is_numeric else STANDARD
        return {"family": "linear", "preset": preset, "options": {}}
    family = like.recipe["family"]
    asked = make_recipe(family, like.preset, like.options).as_json()
    won = {name: value for name, value in like.recipe.items() if asked.get(name) != value}
    kept = {name: value for name, value in like.options.items() if name in like.recipe}
    return {"family": family, "preset": like.preset, "options": kept | won}


def _lack(family: str, preset: str) -> str:
    try:
        check_available(PRESETS[family][preset].recipe)
    except Invalid:
        return "Needs Goldsmith’s “neural” extra."
    return ""
