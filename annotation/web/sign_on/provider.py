"""The OpenID Connect exchange, by django-allauth's client. None of its views is served.

allauth keeps the state, makes the PKCE pair and redeems the code. It sends no nonce, skips the
signature of an ID token that it fetched itself, and does not compare the issuer with the one that
was asked for, nor userinfo's subject with the token's. Those checks are added here.
"""

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any
from urllib.parse import quote, urlsplit

import jwt
import requests
from allauth.socialaccount.adapter import get_adapter
from allauth.socialaccount.models import SocialApp
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.utils.functional import cached_property

from annotation.web.sign_on.failures import BadReply, Cancelled, Expired, ProviderDown
from annotation.workflow.accounts import admission, identities
from annotation.workflow.accounts.admission import Claims

CLOCK_SKEW = 120  # seconds
ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)]
ALGORITHMS += ["EdDSA"]
ENDPOINTS = ("authorization_endpoint", "token_endpoint", "jwks_uri")


class SignOnProvider(OpenIDConnectProvider):
    """The site's one provider, for the length of a request."""

    def __init__(self, request: HttpRequest, redirect_address: str) -> None:
        app = SocialApp(
            provider=self.id,
            provider_id=identities.provider_key(),
            client_id=settings.OIDC_CLIENT_ID,
            secret=settings.OIDC_CLIENT_SECRET,
            settings={"scope": settings.OIDC_SCOPES, "oauth_pkce_enabled": True},
        )
        super().__init__(request, app)
        self._exchange = CodeExchange(request, app, redirect_address)

    def get_oauth2_adapter(self, request: HttpRequest) -> "CodeExchange":
        return self._exchange

    def begin(self, errand: dict[str, Any], *, afresh: bool) -> str:
        """The address to send the browser to. The errand waits in the session for its return.

        With `afresh`, the provider is asked not to take whoever is still signed in there.
        """
        with _talking(self.request):
            self._exchange.openid_config  # noqa: B018 (fetched now, while no turn is held)
        nonce = secrets.token_urlsafe(24)
        asked = {"nonce": nonce}
        if afresh:  # Google does not document `login`
            asked["prompt"] = "select_account" if admission.is_google() else "login"
        sent = self.redirect(self.request, "login", data=errand, auth_params=asked, nonce=nonce)
        return str(sent.url)

    def take_state(self) -> dict[str, Any]:
        """What `begin` left in this browser's session, once. Its errand is under "data"."""
        try:
            return dict(
                self.unstash_redirect_state(self.request, self.request.GET.get("state", ""))
            )
        except PermissionDenied:
            # Some providers leave the state out when they send an error.
            raise (Cancelled if _is_denied(self.request) else Expired)("No such state.") from None

    def finish(self, state: dict[str, Any]) -> admission.Identity:
        query = self.request.GET
        if "error" in query or not query.get("code"):
            said = f"{query.get('error', 'no code')[:60]!r} {query.get('error_description', '')!r}"
            failure = Cancelled if _is_denied(self.request) else BadReply
            raise failure(f"The provider said {said[:500]}.")
        with _talking(self.request):
            return self._exchange.identity(state["pkce_code_verifier"], state["nonce"])


class CodeExchange(OpenIDConnectOAuth2Adapter):
    """The requests to the provider. Nothing here may use the database: see `_talking`."""

    def __init__(self, request: HttpRequest, app: SocialApp, redirect_address: str) -> None:
        super().__init__(request, app.provider_id)
        self._app, self._redirect_address = app, redirect_address

    def get_callback_url(self, request: HttpRequest, app: SocialApp) -> str:
        return self._redirect_address

    @cached_property  # Django's: before Python 3.12, that of functools locks all instances at once
    def openid_config(self) -> dict[str, Any]:
        config = _fetch(f"{settings.OIDC_ISSUER}/.well-known/openid-configuration")
        if str(config.get("issuer")).rstrip("/") != settings.OIDC_ISSUER:
            raise BadReply(
                f"The provider calls itself {config.get('issuer')!r}, "
                "which is not GOLDSMITH_OIDC_ISSUER."
            )
        schemes = ("https", urlsplit(settings.OIDC_ISSUER).scheme)
        for name in {*ENDPOINTS, *config.keys() & {"userinfo_endpoint"}}:
            if urlsplit(str(config.get(name))).scheme not in schemes:
                raise BadReply(f"The provider's {name} is missing, or is not https.")
        return config

    @property
    def basic_auth(self) -> bool:
        """The standard's default, and so what a client is usually registered with."""
        methods = self.openid_config.get("token_endpoint_auth_methods_supported")
        return not methods or "client_secret_basic" in methods

    def identity(self, verifier: str, nonce: str) -> admission.Identity:
        client = self.get_client(self.request, self._app)
        if self.basic_auth:  # RFC 6749, 2.3.1
            client.consumer_key = quote(client.consumer_key, safe="")
            client.consumer_secret = quote(client.consumer_secret, safe="")
        tokens = self.get_access_token_data(self.request, self._app, client, verifier)
        claims = self._verified(tokens.get("id_token"), nonce)
        userinfo: Claims = {}
        if address := self.openid_config.get("userinfo_endpoint"):
            userinfo = _fetch(address, Authorization=f"Bearer {tokens['access_token']}")
            if userinfo.get("sub") != claims["sub"]:
                raise BadReply("Userinfo is about someone else than the ID token.")
        return admission.identity_in(claims, userinfo)

    def _verified(self, id_token: str | None, nonce: str) -> Claims:
        if not id_token:
            raise BadReply("The provider sent no ID token.")
        issuers = [self.openid_config["issuer"]]
        if admission.is_google():
            issuers.append("accounts.google.com")
        claims = jwt.decode(
            id_token,
            self._signing_key(id_token),
            ALGORITHMS,
            {"require": ["iss", "sub", "aud", "exp", "iat", "nonce"]},
            audience=settings.OIDC_CLIENT_ID,
            issuer=issuers,
            leeway=CLOCK_SKEW,
        )
        if claims["nonce"] != nonce:
            raise BadReply("The ID token has the nonce of another sign-in.")
        if claims.get("azp", settings.OIDC_CLIENT_ID) != settings.OIDC_CLIENT_ID:
            raise BadReply("The ID token was given to another client.")
        if not (claims["sub"] and claims["sub"].isprintable()):
            raise BadReply("The ID token's subject is empty or not text.")
        return claims

    def _signing_key(self, id_token: str) -> Any:
        """A token need not name its key if the provider has only one."""
        named = jwt.get_unverified_header(id_token).get("kid")
        keys = [
            each.key
            for each in jwt.PyJWKSet.from_dict(_fetch(self.openid_config["jwks_uri"])).keys
            if each.public_key_use != "enc" and named in (None, each.key_id)
        ]
        if not keys:
            raise BadReply("The ID token is signed with none of the provider's keys.")
        return keys[0]


def _is_denied(request: HttpRequest) -> bool:
    return request.GET.get("error") == "access_denied"


def _fetch(address: str, **headers: str) -> dict[str, Any]:
    with get_adapter().get_requests_session() as session:
        reply = session.get(address, headers={"Accept": "application/json", **headers})
    if reply.status_code != 200:
        failure = ProviderDown if reply.status_code >= 500 else BadReply
        raise failure(f"{address} gave status {reply.status_code}.")
    with suppress(ValueError):
        if isinstance(content := reply.json(), dict):
            return content
    raise BadReply(f"{address} gave no JSON object.")


@contextmanager
def _talking(request: HttpRequest) -> Iterator[None]:
    """Gives up the request's turn at the database, so that a provider that hangs delays nobody.

    What goes wrong becomes a failure whose cause is safe to log: it quotes no token and no secret.
    """
    with request.META.get("goldsmith.waiting", nullcontext)():
        try:
            yield
        except (requests.ConnectionError, requests.Timeout) as error:
            raise ProviderDown(str(error)) from None
        except OAuth2Error as error:  # its message holds the provider's whole reply
            if code := re.search(r'"error":\s*"(\w{1,40})"', str(error)):
                raise BadReply(f"The token endpoint said {code[1]}.") from None
            raise ProviderDown("The token endpoint gave no token.") from None
        except jwt.PyJWTError as error:
            raise BadReply(f"The ID token is not valid: {error}") from None
        except (requests.RequestException, LookupError, TypeError, ValueError) as error:
            raise BadReply(f"The reply cannot be read ({type(error).__name__}).") from None
