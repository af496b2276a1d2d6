"""What a tagger sees of a token: its spelling, its shape and its neighbours, as hashes."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from zlib import crc32

import numpy as np
import regex
from numpy.typing import NDArray

from annotation.kinds import Passage
from classifier.learning.learners.chain import Chains, Places

VERSION = 1  # raise it whenever the same token would get other clues
LONGEST_WORD = 40  # characters; of a longer token, the two ends are read
TRAITS: tuple[str, ...] = ("word", "lower", "plain", "skeleton", "shape", "form", "length")
TRAITS += ("p1", "p2", "p3", "p4", "p5", "s1", "s2", "s3", "s4", "s5", "gap")
# A clue joins one or more traits, each of the token so many places on.
CLUES: tuple[tuple[tuple[str, int], ...], ...] = (
    (),
    *(((trait, 0),) for trait in TRAITS),
    *(((trait, side),) for trait in ("plain", "shape", "s3", "s1") for side in (-1, 1)),
    (("plain", -2),),
    (("plain", 2),),
    (("gap", 1),),
    (("plain", -1), ("plain", 0)),
    (("plain", 0), ("plain", 1)),
    (("shape", -1), ("shape", 0)),
    (("shape", 0), ("shape", 1)),
    (("shape", -1), ("shape", 0), ("shape", 1)),
    (("plain", -1), ("shape", 0)),
)
_MIX = np.uint64(0x9E3779B97F4A7C15)
_REPEATS, _DIGITS = regex.compile(r"(.)\1+"), regex.compile(r"\d")
_VOWELS = regex.compile(r"(?<=.)[aeiouy'’]")


@dataclass(frozen=True, eq=False)
class Tokens:
    """The tokens of several passages, end to end."""

    chains: Chains
    words: list[str]  # each once
    places: Places  # of each token in `words`
    clues: NDArray[np.uint64]  # tokens × `CLUES`


def read_tokens(passages: Sequence[Passage]) -> Tokens:
    known: dict[str, int] = {}
    places, gaps = [], []
    for passage in passages:
        text = passage.text
        for start, end in passage.tokens:
            places.append(known.setdefault(_clipped(text[start:end]), len(known)))
            before = text[start - 1] if start else "\n"
            gaps.append(1 if before in "\r\n" else 2 if before.isspace() else 3)
    chains = Chains(np.array([len(passage.tokens) for passage in passages], np.intp))
    table = np.array(list(map(_traits, known)), np.uint64).reshape(len(known), len(TRAITS) - 1)
    traits = np.vstack([table[places].T, np.array(gaps, np.uint64)])
    owners = np.pad(chains.owners, 2, constant_values=-1)
    clues = np.empty((len(CLUES), len(places)), np.uint64)
    for number, (clue, parts) in enumerate(zip(clues, CLUES, strict=True)):
        clue[:] = number + 1
        for trait, side in parts:
            inside = owners[2 + side : 2 + side + len(places)] == chains.owners
            clue *= _MIX
            clue += np.roll(traits[TRAITS.index(trait)], -side) * inside
    return Tokens(chains, list(known), np.array(places, np.intp), clues.T)


def _clipped(word: str) -> str:
    half = LONGEST_WORD // 2
    return word if len(word) <= LONGEST_WORD else word[:half] + word[-half:]


@lru_cache(maxsize=50_000)
def _traits(given: str) -> tuple[int, ...]:
    word = unicodedata.normalize("NFKC", given)
    lower = word.casefold()
    # "Sooo" meets "so" as a plain word, and "tmrw" meets "tomorrow" as a skeleton.
    plain = _REPEATS.sub(r"\1\1", _DIGITS.sub("0", lower))
    skeleton = _REPEATS.sub(r"\1", _VOWELS.sub("", plain))
    form = "".join(map(_class_of, word))
    shape = "".join(each for each, _ in groupby(form))[:6]
    # An affix as long as its word would count the word once more, and drown the neighbours.
    sizes = [n if n < len(lower) else 0 for n in range(1, 6)]
    affixes = [*(lower[:n] for n in sizes), *(lower[len(lower) - n :] for n in sizes)]
    traits = (word, lower, plain, skeleton, shape, form[:2] + form[-2:], str(min(len(word), 8)))
    return tuple(crc32(each.encode(errors="replace")) + 1 for each in (*traits, *affixes))


def _class_of(character: str) -> str:
    category = unicodedata.category(character)
    classes = {"Lu": "X", "Ll": "x", "Lo": "o", "Nd": "0", "So": "☺"}
    return classes.get(category, character)
