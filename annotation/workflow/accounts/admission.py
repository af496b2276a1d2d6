"""What a sign-on provider says of a person, and whether the admin's rules let them in."""

from dataclasses import dataclass
from typing import Any

from django.conf import settings

Claims = dict[str, Any]
ANY_DOMAIN = "*"


@dataclass(frozen=True)
class Identity:
    """A person at the site's provider. Only `subject` says who; the rest can change."""

    subject: str
    name: str  # a hint for a username, which the person may have chosen freely
    address: str  # empty unless the provider vouches for it
    groups: frozenset[str] | None  # None if the provider said nothing of groups

    def __str__(self) -> str:
        """For the server's log, from which an admin learns how the provider spells a group."""
        groups = "no groups" if self.groups is None else f"groups {sorted(self.groups)!r}"
        address = f"address {self.address!r}" if self.address else "no verified address"
        return f"subject {self.subject!r}, name {self.name[:100]!r}, {address}, {groups[:2000]}"


def identity_in(id_token: Claims, userinfo: Claims) -> Identity:
    """Providers differ in which of the two holds a claim."""
    both = (id_token, userinfo)
    names = (each.get(key) for key in ("preferred_username", "email", "name") for each in both)
    groups = [found for each in both if (found := _groups(each)) is not None]
    return Identity(
        subject=id_token["sub"],
        name=next((name for name in names if name and isinstance(name, str)), ""),
        address=_verified_address(id_token) or _verified_address(userinfo),
        groups=frozenset().union(*groups) if groups else None,
    )


def is_google() -> bool:
    return bool(settings.OIDC_ISSUER == "https://accounts.google.com")


def _verified_address(claims: Claims) -> str:
    """The address and its flag come from one set of claims, as the two sets may differ."""
    address = claims.get("email")
    if not (isinstance(address, str) and address.isprintable() and address.count("@") == 1):
        return ""
    # Entra ID sends `xms_edov` in place of `email_verified`. Some providers send "true" as text.
    flag = claims.get("email_verified", claims.get("xms_edov"))
    if str(flag).lower() not in ("true", "1"):
        return ""
    # A private Google account can be opened under a work address, and outlives the job. One that
    # the organisation manages has a hosted domain.
    if is_google() and not claims.get("hd") and _domain(address) != "gmail.com":
        return ""
    return address


def _domain(address: str) -> str:
    domain = address.partition("@")[2]
    return domain.lower() if domain.isascii() else ""  # the Kelvin sign would lower to "k"


def _groups(claims: Claims) -> set[str] | None:
    """The claim's name may have dots in it, or be a path such as `realm_access.roles`."""
    name = settings.OIDC_GROUPS_CLAIM
    found: Any = claims
    for step in [name] if name in claims else name.split("."):
        found = found.get(step) if isinstance(found, dict) else None
    if isinstance(found, str):
        return {found}
    return {each for each in found if isinstance(each, str)} if isinstance(found, list) else None


def has_rules() -> bool:
    """Without any, the provider's word is not enough for an account: that takes a link."""
    return bool(settings.OIDC_DOMAINS or settings.OIDC_GROUPS)


def required_domains() -> list[str]:
    return [] if ANY_DOMAIN in settings.OIDC_DOMAINS else settings.OIDC_DOMAINS


def obstacle(identity: Identity) -> str:
    """Why the rules keep this person out, if they do."""
    if domains := required_domains():
        if not identity.address:
            return "the sign-on service sent no verified mail address"
        if _domain(identity.address) not in domains:
            return f"{identity.address} is not in an allowed domain"
    if settings.OIDC_GROUPS:
        if identity.groups is None:
            return "the sign-on service sent no groups"
        if identity.groups.isdisjoint(settings.OIDC_GROUPS):
            return "the sign-on service sent none of the allowed groups"
    return ""
