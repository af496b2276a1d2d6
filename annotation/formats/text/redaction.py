"""Finds and masks any of a large set of phrases, however a text happens to write them.

Texts are compared by their skeletons: without letter case, spaces and punctuation, and with
accents decomposed. So “Jo Doe” is found in `jo_doe`, and across the lines of a Markdown quotation.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

import ahocorasick

from annotation.formats.text import chat_values, chats, masking

Stretch = tuple[int, int]

_KEY_LENGTH = 12  # the automaton holds only the start of each phrase, so long ones cost little
_EXCERPT_WORDS = 6
_JOINS_A_WORD = re.compile(rf"[{masking.LETTER}\u0300-\u036f]")
_WORD = re.compile(rf"[{masking.LETTER}\u0300-\u036f]+|[^\W_]")
_QUOTED = re.compile(r'^[ \t]*>[ \t>]*(.+)$|"([^"\n]+)"|“([^“”]+)”|‘([^‘’]+)’', re.MULTILINE)
_QUOTE_MARKS = re.compile(r"^[ \t>]*>", re.MULTILINE)


class _Skeletons(dict[int, str]):
    """A table for `str.translate` that fills itself."""

    def __missing__(self, code: int) -> str:
        folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", chr(code)).casefold())
        self[code] = "".join(filter(self._counts, folded))
        return self[code]

    @staticmethod
    def _counts(character: str) -> bool:
        """Whether a character stays in a skeleton. @ and # do, as a handle is no plain word."""
        category = unicodedata.category(character)
        return character in "@#" or not (
            character in ">`" or category[0] in "PZ" or category in ("Cc", "Cf")
        )


_SKELETONS = _Skeletons()
_DROPPED_ASCII = bytes(code for code in range(128) if not _SKELETONS[code])


def skeleton(text: str) -> str:
    if text.isascii():  # the same, ten times quicker
        return text.encode().translate(None, _DROPPED_ASCII).decode().lower()
    return text.translate(_SKELETONS)


class Phrases:
    def __init__(self, phrases: Iterable[str]) -> None:
        by_key: dict[str, dict[str, str]] = defaultdict(dict)
        for phrase in phrases:
            # An id or a note may give an international number without its plus sign.
            plain = skeleton(phrase)
            for form in {plain, plain.removeprefix("+") if plain[1:].isdigit() else plain} - {""}:
                by_key[form[:_KEY_LENGTH]].setdefault(form, phrase.strip())
        self._automaton = ahocorasick.Automaton()
        for key, forms in by_key.items():
            self._automaton.add_word(key, (len(key), forms))
        self._automaton.make_automaton()

    def __bool__(self) -> bool:
        return len(self._automaton) > 0

    def found(self, text: str) -> Iterator[Stretch]:
        """Where a phrase stands as whole words. A contact detail counts inside a word too."""
        for value in chat_values.of(text) if self.may_occur_in(text) else ():
            yield from (value.written_at(*stretch) for stretch in self._found(value.text))

    def may_occur_in(self, text: str) -> bool:
        """A quick test that most texts fail. In a chat's JSON, an escape may hide a phrase."""
        if not len(self._automaton):
            return False
        return "\\" in text or next(self._automaton.iter(skeleton(text)), None) is not None

    def _found(self, text: str) -> Iterator[Stretch]:
        plain, places = skeleton(text), None
        for last, (length, forms) in self._automaton.iter(plain):
            first = last - length + 1
            for form, phrase in forms.items():
                if not plain.startswith(form, first):
                    continue
                places = places or [n for n, each in enumerate(text) for _ in skeleton(each)]
                start, end = places[first], places[first + len(form) - 1] + 1
                is_whole = not (_within_word(text, start) or _within_word(text, end))
                if is_whole or _is_contact(phrase):
                    yield _with_punctuation(text, start, end, phrase)

    def occur_in(self, text: str) -> bool:
        return any(self.found(text))

    def mask(self, text: str) -> str:
        return masked(text, self.found(text)) if self.may_occur_in(text) else text


def masked(text: str, stretches: Iterable[Stretch]) -> str:
    """One █ for each code point but spaces and quotation signs, so that offsets still hold."""
    hidden = {place for start, end in stretches for place in range(start, end)}
    if not hidden:
        return text
    hidden -= {place for marks in _QUOTE_MARKS.finditer(text) for place in range(*marks.span())}
    characters = (
        masking.MASK if place in hidden and not character.isspace() else character
        for place, character in enumerate(text)
    )
    return chat_values.mended(text, "".join(characters))


def _within_word(text: str, place: int) -> bool:
    sides = (place - 1, place)
    return place > 0 and all(_JOINS_A_WORD.match(text, side) for side in sides)


@lru_cache(maxsize=1024)
def _is_contact(phrase: str) -> bool:
    return any(contact.words == phrase for contact in masking.contacts(phrase))


def _with_punctuation(text: str, start: int, end: int, phrase: str) -> Stretch:
    """Extend a match over the phrase's leading and trailing punctuation, if the text has it too."""
    counted = [place for place, character in enumerate(phrase) if skeleton(character)]
    head, tail = phrase[: counted[0]], phrase[counted[-1] + 1 :]
    start -= len(head) if text.endswith(head, 0, start) else 0
    end += len(tail) if text.startswith(tail, end) else 0
    return start, end


def quotations(text: str, skeletons: set[str]) -> Iterator[Stretch]:
    """Lines of block quotes, and words in quotation marks, whose skeleton is among `skeletons`."""
    for found in _QUOTED.finditer(text):
        if skeleton(found[found.lastindex or 0]) in skeletons:
            yield found.span(found.lastindex or 0)


def excerpts(text: str) -> Iterator[str]:
    """The skeleton of each run of six words, to recognise partial quotations."""
    words = [skeleton(word) for word in _WORD.findall(chats.transcript(text))]
    for start in range(len(words) - _EXCERPT_WORDS + 1):
        yield "".join(words[start : start + _EXCERPT_WORDS])
