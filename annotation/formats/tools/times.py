"""Times as tools write them. One with no zone is taken as UTC."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from annotation.formats.values import as_text

_ZONES = {" PDT": " -0700", " PST": " -0800", " UTC": " +0000", " GMT": " +0000"}
_FORMS = ("%a %b %d %H:%M:%S %z %Y", "%Y-%m-%d %H:%M:%S %z")
US_FORMS = ("%m/%d/%Y %H:%M:%S", "%m/%d/%Y %H:%M", "%m/%d/%y %H:%M:%S", "%m/%d/%y %H:%M")


def moment(cell: Any, forms: tuple[str, ...] = _FORMS) -> datetime | None:
    """None if it cannot be read. 3/4/2016 can only where the tool fixes which is the month."""
    if not (text := as_text(cell).strip()):
        return None
    with suppress(ValueError, OverflowError):
        whole = text.partition(".")[0]
        if whole.isdecimal() and len(whole) in (10, 13):
            return datetime.fromtimestamp(float(text) / (1000 if len(whole) == 13 else 1), UTC)
        return _in_utc(datetime.fromisoformat(text))
    for zone, offset in _ZONES.items():
        text = text.replace(zone, offset)
    for form in forms:
        with suppress(ValueError, OverflowError):
            return _in_utc(datetime.strptime(text, form))
    return None


def _in_utc(time: datetime) -> datetime | None:
    time = time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    return time if 1970 < time.year < 9000 else None
