"""Labels as people type them: which spellings are one label, and which number one stands for."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from annotation.formats.table import FormatError, listed, quoted

_WHOLE = re.compile(r"(-?\d+)[.,]00?")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


def join_spellings(counts: Counter[str], notes: list[str]) -> dict[str, str]:
    """For each spelling, the most used one that differs only by case, outer spaces or `.0`."""
    families: dict[str, list[str]] = {}
    for spelling, _ in counts.most_common():
        families.setdefault(label_key(spelling), []).append(spelling)
    joined = [family for family in families.values() if len(family) > 1]
    notes.extend(
        f"The labels {listed(family)} were joined as {quoted(family[0].strip())}."
        for family in joined[:10]
    )
    if len(joined) > 10:
        notes.append(f"The spellings of {len(joined) - 10:,} more labels were joined likewise.")
    return {spelling: family[0].strip() for family in families.values() for spelling in family}


def label_key(label: str) -> str:
    key = unicodedata.normalize("NFKC", label.strip().casefold())
    # A data frame writes 4 as 4.0 in just those columns that have a gap.
    return whole[1] if (whole := _WHOLE.fullmatch(key)) else key


def is_number(label: str) -> bool:
    return bool(_NUMBER.fullmatch(label))


def label_numbers(labels: Iterable[str]) -> dict[str, float]:
    """The number that each label stands for, for the ordinal, interval and ratio levels."""
    written = {
        label: unicodedata.normalize("NFKC", label).strip().replace("−", "-")
        for label in dict.fromkeys(labels)
    }
    for label, text in written.items():
        if not is_number(text) or not math.isfinite(float(text.replace(",", "."))):
            raise FormatError(
                f"The label {quoted(label)} is not a number, which an ordered level needs. Write "
                "it as one, leave the cell empty if it means no answer, or use the nominal level."
            )
    # 1,250 may be a thousand and more. Another label, such as 1,5, can settle what a comma means.
    clear = [text for text in written.values() if not _THOUSANDS.fullmatch(text)]
    decimal_marks = {mark for mark in ".," if any(mark in text for text in clear)} or {"."}
    for label, text in written.items():
        if _THOUSANDS.fullmatch(text) and {text[-4]} != decimal_marks:
            raise FormatError(
                f"The label {quoted(label)} could be a decimal or a number in the thousands. "
                "Write all numbers with a decimal point and with no mark between thousands."
            )
    return {label: float(text.replace(",", ".")) for label, text in written.items()}
