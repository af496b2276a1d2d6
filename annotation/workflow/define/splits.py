"""Assigns new items to train, validation or test, so that nothing leaks between splits.

Items are tied by a shared text or a shared group, and ties chain. A family of tied items takes
the split of its stored members; failing that the one that the file names; failing that a random
one. A bridge is an item that is tied to two splits. It is kept out of training, scores and
releases.

A segment is tied by the text of its whole document, and not by its own.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from random import Random

from django.db.models import QuerySet
from scipy.cluster.hierarchy import DisjointSet

from annotation.models import Import, Item, Project, Split
from annotation.workflow.core.draws import even_draws
from annotation.workflow.core.groups import TYING
from annotation.workflow.core.transactions import BATCH, bare, batched

Tie = int | str  # a text's or a document's digest, or a group's name
_TIES_AT_ONCE = 5 * BATCH
_TRAIN, _VALIDATION, _TEST = Split.values  # plain strings, which are quicker to reach and to store


@dataclass(slots=True)
class Newcomer:
    digest: int
    group: str
    wanted: str | None  # the split that the file asks for
    split: str = ""
    bridge: bool = False
    duplicate: bool = False

    @property
    def ties(self) -> list[Tie]:
        return [self.digest, self.group] if self.group else [self.digest]


class KnownSplits:
    """The splits of stored items, by the texts and groups that they share with new ones."""

    def __init__(self, source: Import) -> None:
        self.source = source
        self.items = Item.objects.filter(project=source.project_id)
        self.seen: set[Tie] = set()
        self.settled: dict[Tie, set[str]] = defaultdict(set)  # fixed: people may have seen these
        self.staged: dict[Tie, set[str]] = defaultdict(set)  # this import's earlier batches
        self.movable: dict[int, Newcomer] = {}  # staged items whose split is in doubt, by key

    def look_up(self, ties: Set[Tie]) -> None:
        for field, items in self._tied_to(ties):
            rows = items.values_list(field, "split", "bridge", "source").distinct()
            for tie, split, bridge, origin in rows:
                self.seen.add(tie)
                if not bridge:
                    (self.staged if origin == self.source.pk else self.settled)[tie].add(split)

    def trace(self, newcomers: Sequence[Newcomer]) -> None:
        """Find the staged items that may have to move, because their family spans two splits."""
        followed: set[Tie] = set()
        tied = [each for each in newcomers if each.group or each.duplicate] if self.staged else []
        while self.staged:
            families = _joined([*tied, *self.movable.values()]).subsets()
            torn = (f for f in families if len(_splits_of(f, self.settled, self.staged)) > 1)
            frontier = {tie for family in torn for tie in family} - followed
            if not frontier:
                return
            followed |= frontier
            for _, items in self._tied_to(frontier):
                rows = items.filter(source=self.source, bridge=False)
                for key, digest, group, split in rows.values_list("pk", TYING, "group", "split"):
                    self.movable[key] = Newcomer(digest, group, None, split)
            self.look_up({tie for item in self.movable.values() for tie in item.ties} - followed)

    def _tied_to(self, ties: Set[Tie]) -> Iterator[tuple[str, QuerySet[Item]]]:
        whole, grouped = self.items.filter(document=""), self.items.exclude(group="")
        cut = self.items.filter(document_digest__isnull=False)
        has_segments = cut.exists()
        for digests in batched([tie for tie in ties if isinstance(tie, int)], _TIES_AT_ONCE):
            yield "digest", whole.filter(digest__in=bare(digests))
            if has_segments:
                yield "document_digest", cut.filter(document_digest__in=bare(digests))
        for groups in batched([tie for tie in ties if isinstance(tie, str)], _TIES_AT_ONCE):
            yield "group", grouped.filter(group__in=bare(groups))


def place(newcomers: Sequence[Newcomer], source: Import, rng: Random) -> None:
    """Fill in `split`, `bridge` and `duplicate` for one batch of an import."""
    known = KnownSplits(source)
    groups: set[Tie] = {each.group for each in newcomers if each.group}
    known.look_up(groups | {each.digest for each in newcomers})
    for newcomer in newcomers:
        newcomer.duplicate = newcomer.digest in known.seen
        known.seen.add(newcomer.digest)
    known.trace(newcomers)

    before = {key: item.split for key, item in known.movable.items()}
    project = source.project
    families = _families([*known.movable.values(), *newcomers], known.settled)
    for family, draw in zip(families, even_draws(len(families), rng), strict=True):
        first = family[0]
        if len(family) == 1 and not (first.group or first.duplicate or first.split):
            first.split = first.wanted or _by_chance(project, draw)  # it is tied to nothing
            continue
        ties = {tie for member in family for tie in member.ties}
        options = _splits_of(ties, known.settled) or _splits_of(ties, known.staged)
        options = options or {member.wanted for member in family if member.wanted}
        options = options or {_by_chance(project, draw)}
        for member in family:
            member.split = next(iter(options)) if len(options) == 1 else _TRAIN
    for split in Split.values:
        now_here = (key for key, item in known.movable.items() if item.split == split)
        moved = (key for key in now_here if before[key] != split)
        for keys in batched(moved):
            Item.objects.filter(pk__in=keys).update(split=split)


def _splits_of(ties: Iterable[Tie], *tables: dict[Tie, set[str]]) -> set[str]:
    return {split for tie in ties for table in tables for split in table.get(tie, ())}


def _joined(members: Sequence[Newcomer]) -> DisjointSet:
    ties = DisjointSet(tie for member in members for tie in member.ties)
    for member in members:
        if member.group and not member.bridge:
            ties.merge(member.digest, member.group)
    return ties


def _families(members: Sequence[Newcomer], settled: dict[Tie, set[str]]) -> list[list[Newcomer]]:
    """Group items into families, leaving out the bridges, which would link two fixed splits."""
    ties = DisjointSet(tie for member in members if member.group for tie in member.ties)
    fixed = dict(settled)  # up to date for the root of each family
    for member in members:
        if member.bridge:  # already a bridge in the project that it was exported from
            member.split = _TRAIN
        elif member.group:
            splits = _splits_of((ties[member.digest], ties[member.group]), fixed)
            if len(splits) > 1:
                member.bridge, member.split = True, _TRAIN
            else:
                ties.merge(member.digest, member.group)
                fixed[ties[member.digest]] = splits
    roots = {tie: ties[tie] for tie in ties}
    families: dict[Tie, list[Newcomer]] = {}
    for member in members:
        if not member.bridge:
            families.setdefault(roots.get(member.digest, member.digest), []).append(member)
    return list(families.values())


def _by_chance(project: Project, draw: float) -> str:
    if draw < project.test_share:
        return _TEST
    return _VALIDATION if draw < project.test_share + project.validation_share else _TRAIN
