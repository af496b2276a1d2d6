"""Finds e-mail addresses, phone numbers and known names in a text, and masks words."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from annotation.formats.text import chat_values

MASK = "█"
NAME_MASK = MASK * 4  # of fixed length, since a name's length could identify it

# Letters of scripts that put spaces between words. In the others a word has no visible edge.
LETTER = r"0-9A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u052f\u1e00-\u1fff"
_WORD = re.compile(rf"[{LETTER}]+|[^\W_]")
_EMAIL = re.compile(
    rf"(?<![{LETTER}_])[{LETTER}_][{LETTER}_.%+'-]{{0,63}}"
    rf"@(?:[{LETTER}-]{{1,63}}\.){{1,8}}[A-Za-z]{{2,24}}"
)
_DIGITS = re.compile(r"\d{2}\D{0,2}\d{2}")
# Every phone number has this, and it is quick to look for.
_SEVEN_DIGITS = re.compile(r"\d(?:[ ./()-]{0,2}\d){6}")
# Matches only the usual layouts of phone numbers, so that ids and amounts are not flagged.
_PHONE = re.compile(
    r"""(?<![0-9A-Za-z_/+=$€£#-])(?<!\d[.,])(?:
        (?:\+|00(?=\d{1,3}[ -]))[1-9](?:[ .-]?\(\d{1,4}\))?(?:[ .-]?\d){6,14}  # +44 20 …
      | (?:1[ .-])?(?:\(\d{3}\)[ ]?|[2-9]\d\d[ .-])\d{3}[ .-]\d{4}  # (202) 555-0143
      | (?:\(0[1-9]\d{0,3}\)|0[1-9]\d{0,3})(?:[ /.-]?\d){7,9}  # 020 7946 0958
      | 1[3-9]\d[ -]?\d{4}[ -]?\d{4}  # a Chinese mobile
    )(?![0-9A-Za-z_]|[.,:/-]\d)""",
    re.VERBOSE,
)
_DATE = re.compile(r"\d\d[./-]\d\d[./-]\d\d(?:\d\d)?(?![./-]?\d)")
MIN_NAME_LENGTH, MIN_NUMBER_LENGTH = 3, 6


class Contact(NamedTuple):
    kind: str  # email or phone
    words: str


def contacts(text: str) -> Iterator[Contact]:
    for value in chat_values.of(text) if _may_have_contact(text) else ():
        yield from _contacts(value.text)


def has_contact(text: str) -> bool:
    return _may_have_contact(text) and any(contacts(text))


def _may_have_contact(text: str) -> bool:
    """False for most texts. In a chat's JSON, an escape could stand for any character."""
    return "@" in text or "\\u" in text or "\\/" in text or bool(_SEVEN_DIGITS.search(text))


def _contacts(text: str) -> Iterator[Contact]:
    if "@" in text:
        yield from (Contact("email", found) for found in _EMAIL.findall(text))
    if _DIGITS.search(text):
        for found in _PHONE.findall(text):
            if not _DATE.match(found):
                yield Contact("phone", found)


def without_phones(text: str) -> str:
    phones = {found.words for found in contacts(text) if found.kind == "phone"}
    hidden = text
    for words in sorted(phones, key=len, reverse=True):
        hidden = hidden.replace(words, re.sub(r"\S", MASK, words))
    return chat_values.mended(text, hidden)


class Names:
    """Masks the names of a team, and any e-mail address, in what the team itself wrote."""

    def __init__(self, names: Iterable[str], keep: Iterable[str] = ()) -> None:
        self.keep = {word.casefold() for word in keep}
        self.by_first_word: dict[str, set[tuple[str, ...]]] = defaultdict(set)
        for name in names:
            words = tuple(_WORD.findall(name.lower()))
            if words and self._identifies(name) and name.casefold() not in self.keep:
                self.by_first_word[words[0]].add(words)

    @staticmethod
    def _identifies(name: str) -> bool:
        """Whether a name is worth masking. One such as “A” or “12” would only hide common words."""
        if name.isdigit():
            return len(name) >= MIN_NUMBER_LENGTH
        return len(name) >= (MIN_NAME_LENGTH if name.isascii() else 2)

    def found(self, text: str) -> list[tuple[int, int]]:
        emails = list(_EMAIL.finditer(text)) if "@" in text else []
        places = [email.span() for email in emails if email[0].casefold() not in self.keep]
        words = list(_WORD.finditer(text))
        plain = [word[0].lower() for word in words]
        for first, word in enumerate(plain):
            for name in self.by_first_word.get(word, ()):
                start = words[first].start()
                within = any(email.start() <= start < email.end() for email in emails)
                if tuple(plain[first : first + len(name)]) == name and not within:
                    places.append((start, words[first + len(name) - 1].end()))
        return sorted(places)

    def mask(self, text: str) -> str:
        parts, done = [], 0
        for start, end in self.found(text):
            if start >= done:
                parts += [text[done:start], NAME_MASK]
            done = max(done, end)
        return "".join([*parts, text[done:]])
