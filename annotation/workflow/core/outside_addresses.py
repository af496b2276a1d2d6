"""Checks an address that an admin names for Goldsmith to send requests to."""

from urllib.parse import SplitResult, urlsplit

from annotation.errors import Invalid


def parse(address: str, example: str) -> SplitResult:
    """Refuses all but an http or https address of printable ASCII, with a host."""
    try:
        parts = urlsplit(address)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        (parts.hostname or "").encode("idna")
    except ValueError:
        sound = False
    if not sound or not all("!" <= character <= "~" for character in address):
        raise Invalid("address", f"Give an address such as {example}.")
    return parts
