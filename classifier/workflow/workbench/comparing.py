"""Whether one model is better than another, and what stands in the way of saying so."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from annotation.errors import Conflict, Invalid
from annotation.models import Item, Model, Project, Split
from annotation.stats.wording import count
from classifier.learning.evaluation.comparison import PairedTest, compare, corrected
from classifier.models.workbench import Experiment
from classifier.workflow.evaluation import run_reports
from classifier.workflow.workbench import leaderboard
from classifier.workflow.workbench.leaderboard import Leaderboard

MAX_MODELS = 6  # fifteen pairs, each with a row of its own
SPLITS = (Split.VALIDATION.value, Split.TEST.value)


@dataclass(frozen=True)
class Disagreement:
    item: Item
    gold: str
    first: str
    second: str


@dataclass(frozen=True)
class ModelPair:
    first: Model
    second: Model
    found: PairedTest[int]
    caveats: list[str]
    labels: tuple[list[str], ...]  # of the differing items: the gold, and what each has said
    worded: str = ""  # `found.sentence`, if a job has worked it out

    @property
    def differing(self) -> list[int]:
        return _differing(self.found)

    def with_texts(self, start: int, stop: int) -> list[Disagreement]:
        """A stretch of the differing items."""
        keys = self.differing[start:stop]
        items = Item.objects.defer("metadata").in_bulk(keys)
        return [
            Disagreement(items[key], *(each[place] for each in self.labels))
            for place, key in enumerate(keys, start)
            if key in items
        ]


def _differing(found: PairedTest[int]) -> list[int]:
    """Where only the first is right, then only the second, then neither."""
    return [*found.only_first, *found.only_second, *found.both_wrong]


def access_models(board: Leaderboard, keys: Sequence[str], split: str) -> list[Model]:
    chosen = [board.find(key, "models") for key in dict.fromkeys(keys)]
    if not 2 <= len(chosen) <= MAX_MODELS:
        raise Invalid("models", f"Choose 2 to {MAX_MODELS} models to compare.")
    for each in chosen if split == Split.TEST else ():
        if not board.scoring(each):
            raise Conflict(
                f"There is no test score for {each.called} yet. Compare on validation, "
                "or first score it on test, which is counted."
            )
    return chosen


def pairs_of(project: Project, question: str, keys: list[str], split: str) -> list[ModelPair]:
    """For a job. A sentence may tell how many items a test would need, which is slow to find."""
    found = pairs(leaderboard.of(project, question), keys, split)
    return [replace(each, worded=each.found.sentence) for each in found]


def pairs(
    board: Leaderboard, keys: Sequence[str], split: str = Split.VALIDATION
) -> list[ModelPair]:
    """Every pair, with Holm's correction among them. The same request gives the same intervals."""
    chosen = access_models(board, keys, split)
    gold, said = board.gold(split), {each: board.answers(each, split) for each in chosen}
    matched = list(combinations(chosen, 2))
    tied = board.groups(split)
    found = corrected(
        [compare(gold, said[a], said[b], (a.called, b.called), tied) for a, b in matched]
    )
    about_gold = run_reports.about_gold(board.question, split)
    return [
        ModelPair(
            a,
            b,
            each,
            _caveats(board, split, a, b, each) + about_gold,
            tuple([labels[key] for key in _differing(each)] for labels in (gold, said[a], said[b])),
        )
        for (a, b), each in zip(matched, found, strict=True)
    ]


def _caveats(
    board: Leaderboard, split: str, a: Model, b: Model, found: PairedTest[int]
) -> list[str]:
    notes, noun = [], f"{split} item"
    if found.left_out:
        notes.append(
            f"Left out: {count(found.left_out, noun)} with gold that one of the two has not "
            "answered. A run answers those that its source had at the time."
        )
    if relabeled := board.relabeled(a, split) | board.relabeled(b, split):
        notes.append(
            f"The gold of {count(len(relabeled), noun)} has changed since one of the two was "
            "first scored. Both are judged by today’s."
        )
    if a.train_digest and b.train_digest and a.train_digest != b.train_digest:
        notes.append(
            f"They learned from different gold, of {a.train_items:,} and {b.train_items:,} "
            "items, so a difference may come from the data and not from the model."
        )
    notes += [
        f"What {each.called} learned from is not known. If it saw these items, it looks too good."
        for each in (a, b)
        if not each.train_digest
    ]
    if split == Split.TEST:
        notes.append(f"The test items have been used for scoring {count(board.test_uses, 'time')}.")
    elif guided := [each.called for each in (a, b) if _guided(board.experiment(each))]:
        notes.append(
            f"These items guided the stopping or the search of {' and '.join(guided)}, "
            "which flatters a score a little."
        )
    return notes


def _guided(run: Experiment | None) -> bool:
    return bool(run and (run.search or run.recipe["patience"]))
