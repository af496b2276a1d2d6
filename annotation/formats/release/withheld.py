"""Masks what a lead redacted or excluded, wherever it occurs in a release."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

from annotation.formats.release import json_strings
from annotation.formats.release.layout import Manifest
from annotation.formats.text import masking, redaction
from annotation.formats.text.redaction import Phrases, skeleton

# A shorter text, such as “Yes”, is withheld only where it is quoted: elsewhere it is just words.
MIN_TEXT_LENGTH = 12
ALIAS = re.compile(r"redacted-\w+")
# Under these keys, a release's tables and manifest hold only Goldsmith's own terms and codes.
# Any other string is taken for something that a person wrote.
OWN_KEYS = frozenset(
    {
        *("annotator", "as_of", "consensus", "counted", "decision", "departure", "family"),
        *("group", "kind", "languages", "left_out", "level", "measures", "method", "origin"),
        *("picked", "reason", "recipe", "release", "settings", "sha256", "spdx", "split"),
        *("standing", "task", "tokens", "unit", "url", "values", "version"),
    }
)
# An example in the guidelines: the quotation, and below it the answer in bold.
_EXAMPLE = re.compile(rf"^(>.*{masking.MASK}.*\n(?:>.*\n)*\s*\n)(.*)", re.MULTILINE)


class Withheld:
    """The masks for one release. `excluded` has the texts that no released item shares.

    `quoted` has the answers and turns of excluded items that are examples in the guidelines.
    """

    def __init__(
        self, redacted: Iterable[str], excluded: Sequence[str], quoted: Sequence[str] = ()
    ) -> None:
        self.redacted, self._excluded, self._quoted = Phrases(redacted), excluded, quoted
        self.texts = Phrases(text for text in excluded if len(skeleton(text)) >= MIN_TEXT_LENGTH)
        self._short = {
            bones for bones in map(skeleton, excluded) if 0 < len(bones) < MIN_TEXT_LENGTH
        }
        self.aliases: dict[str, str] = {}  # by the name of a label or of a field
        self.fields: dict[str, str] = {}  # those of `aliases` that are for fields
        self.terms: set[str] = set()  # answers in Goldsmith's own words, such as “tie”
        self.names: set[str] = set()  # of questions and other labels, which are never masked
        self._lemmas: dict[str, str] = {}

    def __bool__(self) -> bool:
        return bool(self.redacted or self._excluded or self._quoted)

    def mask(self, text: str) -> str:
        """Mask redactions and excluded texts. An item's own text gets only the redactions."""
        if not self.may_occur_in(text):
            return text
        return redaction.masked(text, [*self.texts.found(text), *self.redacted.found(text)])

    def may_occur_in(self, text: str) -> bool:
        return self.redacted.may_occur_in(text) or self.texts.may_occur_in(text)

    def mask_answer(self, text: str) -> str:
        """Mask an annotator's free text, which may quote part of an excluded item."""
        if not self._excluded:
            return self.mask(text)
        quoted = Phrases(run for run in redaction.excerpts(text) if run in self._excerpts)
        found = [*self.texts.found(text), *quoted.found(text), *self.redacted.found(text)]
        return redaction.masked(text, found)

    @cached_property
    def _excerpts(self) -> frozenset[str]:
        return frozenset(run for text in self._excluded for run in redaction.excerpts(text))

    def mask_within(self, value: Any) -> Any:
        return json_strings.replace(value, lambda _, text: self.mask(text))

    def withhold_lemma(self, lemma: str) -> None:
        self._lemmas.setdefault(lemma.strip().lower(), f"redacted-{len(self._lemmas) + 1}")

    def lemma(self, lemma: str) -> str:
        """The lemma or its alias. A mask would not do, as alpha must tell lemmas apart."""
        if self.redacted.occur_in(lemma):
            self.withhold_lemma(lemma)
        return self._lemmas.get(lemma.strip().lower(), lemma)

    def prose_mask(self, prose: Iterable[str]) -> Callable[[str], str]:
        """A mask for these texts by the team, which may quote an excluded item in part."""
        written = {each for text in prose for each in redaction.excerpts(text)}
        runs = (x for text in (*self._excluded, *self._quoted) for x in redaction.excerpts(text))
        whole = [text for text in self._quoted if len(skeleton(text)) >= MIN_TEXT_LENGTH]
        excerpts = Phrases([*whole, *(run for run in runs if run in written)])

        def mask(text: str) -> str:
            short = redaction.quotations(text, self._short)
            hidden = redaction.masked(
                text, [*self.texts.found(text), *excerpts.found(text), *short]
            )
            if hidden != text:  # the answer to an example of spans quotes words of its text
                hidden = _EXAMPLE.sub(lambda found: found[1] + _without_bold(found[2]), hidden)
            return redaction.masked(hidden, self.redacted.found(text))

        return mask

    def manifest(self, facts: Manifest) -> Manifest:
        """Mask the manifest, but for column names: `leaks` refuses a redacted one instead."""
        columns = {*facts["metadata"], *self.names, *self.terms}
        mask = self.prose_mask(text for _, text in json_strings.find(facts, OWN_KEYS))

        def cleaned(key: str, text: str) -> str:
            if key == "lemma":
                return self.lemma(text)
            if key == "id" or text in columns or ALIAS.fullmatch(text):
                return text
            if text in self.aliases:
                return self.aliases[text]
            hidden = mask(text)
            return {"slug": "redacted", "homepage": ""}.get(key, hidden) if hidden != text else text

        if not self:
            return facts
        facts = json_strings.replace(facts, cleaned, OWN_KEYS)
        for question in facts["questions"]:
            for key in {"settings", "values"} & question.keys():
                question[key] = json_strings.rename(question[key], self.fields)
        return facts


def _without_bold(line: str) -> str:
    parts = line.split("**")
    parts[1::2] = [redaction.masked(part, [(0, len(part))]) for part in parts[1::2]]
    return "**".join(parts)
