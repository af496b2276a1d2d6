"""Puts new items in train, validation or test, so that nothing leaks from one to another.

Items are tied by a shared text or a shared group, and ties chain. A family of tied items takes
the split of its stored members; failing that the file's word; failing that a random one.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from random import Random

from django.db.models import Q
from scipy.cluster.hierarchy import DisjointSet

from annotation.models import Import, Item, Project, Split
from annotation.workflow.draws import even_draws
from annotation.workflow.transactions import batched

Tie = int | str  # a text's digest or a group's name


@dataclass
class Newcomer:
    digest: int
    group: str
    wanted: str | None  # by the file
    split: str = ""
    bridge: bool = False
    duplicate: bool = False

    @property
    def ties(self) -> list[Tie]:
        return [self.digest, self.group] if self.group else [self.digest]


def place(newcomers: Sequence[Newcomer], source: Import, rng: Random) -> None:
    """Fill in `split`, `bridge` and `duplicate` for one batch of an import."""
    settled: dict[Tie, set[str]] = defaultdict(set)  # splits of items that people may have seen
    staged: dict[Tie, set[str]] = defaultdict(set)  # splits of this import's earlier batches
    seen: set[Tie] = set()
    items = Item.objects.filter(project=source.project_id)
    for field, found in (
        ("digest", items.filter(digest__in={n.digest for n in newcomers})),
        ("group", items.exclude(group="").filter(group__in={n.group for n in newcomers} - {""})),
    ):
        for tie, split, bridge, origin in found.values_list(
            field, "split", "bridge", "source"
        ).distinct():
            seen.add(tie)
            if not bridge:
                (staged if origin == source.pk else settled)[tie].add(split)

    for newcomer in newcomers:
        newcomer.duplicate = newcomer.digest in seen
        seen.add(newcomer.digest)

    families = _families(newcomers)
    for family, draw in zip(families, even_draws(len(families), rng), strict=True):
        ties = {tie for member in family for tie in member.ties}
        fixed, loose = _splits_of(ties, settled), _splits_of(ties, staged)
        wanted = {member.wanted for member in family if member.wanted}
        options = fixed or loose or wanted or {_by_chance(source.project, draw)}
        split = next(iter(options)) if len(options) == 1 else Split.TRAIN
        bridge = len(fixed) > 1
        if not bridge and loose - {split}:
            bridge = not _move_staged(ties, split, source)
        for member in family:
            member.split, member.bridge = (Split.TRAIN if bridge else split), bridge


def _splits_of(ties: set[Tie], splits: dict[Tie, set[str]]) -> set[str]:
    return {split for tie in ties if tie in splits for split in splits[tie]}


def _families(newcomers: Sequence[Newcomer]) -> list[list[Newcomer]]:
    ties = DisjointSet(tie for newcomer in newcomers for tie in newcomer.ties)
    for newcomer in newcomers:
        if newcomer.group:
            ties.merge(newcomer.digest, newcomer.group)
    families = defaultdict(list)
    for newcomer in newcomers:
        families[ties[newcomer.digest]].append(newcomer)
    return list(families.values())


def _by_chance(project: Project, draw: float) -> str:
    if draw < project.test_share:
        return Split.TEST
    return Split.VALIDATION if draw < project.test_share + project.validation_share else Split.TRAIN


def _move_staged(ties: set[Tie], split: str, source: Import) -> bool:
    """Move the staged items on these ties to `split`, unless a settled item holds them back."""
    elsewhere = Item.objects.filter(project=source.project_id, bridge=False).exclude(split=split)
    moving: set[int] = set()
    followed, frontier = set(ties), set(ties)
    while frontier:
        reached: set[Tie] = set()
        for some in batched(frontier):
            rows = elsewhere.filter(_tied_to(some)).values_list("pk", "source", "digest", "group")
            for key, origin, digest, group in rows:
                if origin != source.pk:
                    return False
                moving.add(key)
                reached |= {digest, group} - {""}
        frontier = reached - followed
        followed |= frontier
    for keys in batched(moving):
        Item.objects.filter(pk__in=keys).update(split=split)
    return True


def _tied_to(ties: Iterable[Tie]) -> Q:
    digests = [tie for tie in ties if isinstance(tie, int)]
    groups = [tie for tie in ties if isinstance(tie, str)]
    return Q(digest__in=digests) | Q(group__in=groups) & ~Q(group="")
