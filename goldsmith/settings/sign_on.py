"""Single sign-on by OpenID Connect. It is off unless an issuer is named."""

import difflib
import json
import re
from contextlib import suppress

from django.core.exceptions import ImproperlyConfigured

from goldsmith.settings.environment import env

_DOMAIN = r"\*|[a-z0-9-]+(\.[a-z0-9-]+)+"
# Plain HTTP would show the client secret to the network, so it is for loopback alone.
_ISSUER = r"(https://[\w.-]+|http://(localhost|127\.0\.0\.1|\[::1\]))(:\d{1,5})?(/[^\s?#]*)?"
_QUOTED = r"'[^']*'|\"[^\"]*\""
_VARIABLES = (
    *("OIDC_ISSUER", "OIDC_CLIENT_ID", "OIDC_CLIENT_SECRET", "OIDC_NAME", "OIDC_DOMAINS"),
    *("OIDC_GROUPS", "OIDC_GROUPS_CLAIM", "OIDC_SCOPES", "PASSWORDS"),
)


def _refuse_misspellings() -> None:
    """A rule under a name that nothing reads would let in the people it was to keep out.

    Only near misses are refused, as Kubernetes makes up variables from the names of services.
    """
    for variable, value in env.ENVIRON.items():
        name = variable.removeprefix(env.prefix)
        if name == variable or name in _VARIABLES or not value:
            continue
        if meant := difflib.get_close_matches(name.upper(), _VARIABLES, cutoff=0.85):
            raise ImproperlyConfigured(
                f"{variable} is not a setting. Did you mean {env.prefix}{meant[0]}?"
            )


def _text(name: str) -> str:
    # Not `env.str`, which takes a secret that starts with "$" for the name of another variable.
    given = str(env.ENVIRON.get(env.prefix + name, "")).strip()
    # A shell and Compose take the quotes off a value, but `docker run --env-file` leaves them on.
    quoted = re.fullmatch(_QUOTED, given)
    return given[1:-1].strip() if quoted else given


def _names(name: str) -> list[str]:
    """Names with commas between, or a JSON list, for names that have commas in them."""
    given = _text(name)
    names = given.split(",")
    if given.startswith("["):
        names = []
        with suppress(ValueError):
            names = json.loads(given)
    names = [each.strip() if isinstance(each, str) else "" for each in names]
    # A rule that is there but cannot be read must not count as no rule.
    if given and not any(names):
        raise ImproperlyConfigured(f'GOLDSMITH_{name} must look like a,b or ["a", "b"].')
    return list(filter(None, names))


OIDC_ISSUER = _text("OIDC_ISSUER").removesuffix("/.well-known/openid-configuration").rstrip("/")
OIDC_CLIENT_ID = _text("OIDC_CLIENT_ID")
OIDC_CLIENT_SECRET = _text("OIDC_CLIENT_SECRET")
OIDC_NAME = _text("OIDC_NAME") or "your organisation"
OIDC_DOMAINS = [each.lower().removeprefix("@") for each in _names("OIDC_DOMAINS")]
OIDC_GROUPS = _names("OIDC_GROUPS")
OIDC_GROUPS_CLAIM = _text("OIDC_GROUPS_CLAIM") or "groups"
_more_scopes = _text("OIDC_SCOPES").replace(",", " ").split()
OIDC_SCOPES = list(dict.fromkeys(["openid", "profile", "email", *_more_scopes]))

if (_passwords := _text("PASSWORDS").lower() or "on") not in ("on", "off"):
    raise ImproperlyConfigured("GOLDSMITH_PASSWORDS must be on or off.")
PASSWORDS_ALLOWED = _passwords == "on"

if OIDC_ISSUER or OIDC_CLIENT_ID or OIDC_CLIENT_SECRET:
    _refuse_misspellings()
    if not re.fullmatch(_ISSUER, OIDC_ISSUER):
        raise ImproperlyConfigured("GOLDSMITH_OIDC_ISSUER must look like https://host/path.")
    if not (OIDC_CLIENT_ID and OIDC_CLIENT_SECRET):
        raise ImproperlyConfigured(
            "Sign-on needs GOLDSMITH_OIDC_CLIENT_ID and GOLDSMITH_OIDC_CLIENT_SECRET."
        )
elif not PASSWORDS_ALLOWED:
    raise ImproperlyConfigured(
        "With GOLDSMITH_PASSWORDS=off and no GOLDSMITH_OIDC_ISSUER, nobody could sign in."
    )
if not all(re.fullmatch(_DOMAIN, each) for each in OIDC_DOMAINS):
    raise ImproperlyConfigured(
        "GOLDSMITH_OIDC_DOMAINS must look like example.org,cs.example.org. Name each subdomain."
    )

# A session ends when the backend that began it leaves this list.
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    *(["django.contrib.auth.backends.ModelBackend"] if PASSWORDS_ALLOWED else []),
    "annotation.web.sign_on.backend.PasswordlessBackend",
]
SOCIALACCOUNT_REQUESTS_TIMEOUT = 10  # seconds, for each request to the provider
