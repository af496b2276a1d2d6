"""The pages of single sign-on. The sign-in page, a link or the account page calls `start`."""

import logging
from dataclasses import asdict, dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from annotation.access import Who
from annotation.errors import Conflict, Forbidden, Refusal
from annotation.models import Link
from annotation.web.core.pages import open_to, signed_in
from annotation.web.sign_on.backend import PASSWORDLESS
from annotation.web.sign_on.failures import Expired, SignOnFailure
from annotation.workflow.accounts import admission, identities, user_accounts
from annotation.workflow.accounts.admission import Identity
from annotation.workflow.define import team

if TYPE_CHECKING:
    from annotation.web.sign_on.provider import SignOnProvider

log = logging.getLogger(__name__)

# The rules are checked only at a sign-in, so this is how long someone outlasts their place there.
SESSION_LENGTH = timedelta(hours=12)
# Marks a browser in which the provider may still know someone who is no longer at the keyboard.
ASK_AGAIN_COOKIE = "goldsmith_ask_again"


@dataclass(frozen=True)
class Errand:
    """Why someone goes to the provider. It stays on the server meanwhile."""

    next: str = ""  # a checked address on this site
    link: int | None = None  # the key of the link that they opened
    account: int | None = None  # the key of the account to connect


def ways_in() -> dict[str, Any]:
    """For templates: the provider's name, if there is one, and whether passwords work."""
    name = settings.OIDC_NAME if settings.OIDC_ISSUER else ""
    return {"provider": name, "passwords": settings.PASSWORDS_ALLOWED}


def is_chosen(request: HttpRequest) -> bool:
    """Whether the button in accounts/ways_in.html for the provider was pressed."""
    return "sign_on" in request.POST


def start(request: HttpRequest, errand: Errand, *, afresh: bool = False) -> HttpResponse:
    """Replies with a page that moves on by itself.

    A redirect would fall under the `form-action` of the page with the button, as would every
    further redirect by the provider, to hosts that cannot be known here.

    `afresh` is for connecting an account, which must be done with whoever is at the keyboard.
    """
    if not settings.OIDC_ISSUER:
        raise Conflict("This site has no single sign-on.")
    afresh = afresh or ASK_AGAIN_COOKIE in request.COOKIES
    try:
        address = _provider(request).begin(asdict(errand), afresh=afresh)
    except SignOnFailure as failure:
        return _failed(request, failure, errand)
    return render(request, "accounts/sign_on_leaving.html", ways_in() | {"address": address})


@open_to(Who.ANYONE)
@require_GET
@never_cache
def callback(request: HttpRequest) -> HttpResponse:
    if not settings.OIDC_ISSUER:
        return redirect("sign-in")
    errand, provider = Errand(), _provider(request)
    try:
        state = provider.take_state()
        errand = Errand(**state["data"])
        identity = provider.finish(state)
    except SignOnFailure as failure:
        return _failed(request, failure, errand)
    try:
        user, destination = _carry_out(request, errand, identity)
    except Refusal as refusal:
        log.warning("Sign-on refused (%s). %s", identity, refusal)
        page = _notice(request, errand, "You cannot sign in this way", str(refusal), refusal.status)
        return ask_again(page)
    is_new = user.last_login is None
    login(request, user, PASSWORDLESS)
    request.session.set_expiry(SESSION_LENGTH)
    if errand.account:
        messages.success(request, f"Your account is connected to {settings.OIDC_NAME}.")
    elif is_new and destination == reverse("projects"):  # a project's pages show no messages
        messages.success(request, f"Welcome. Your username here is {user.username}.")
        if not errand.link and identities.any_unconnected():
            messages.info(request, _about_an_earlier_account())
    response = redirect(destination)
    response.delete_cookie(ASK_AGAIN_COOKIE, samesite="Lax")
    return response


def _about_an_earlier_account() -> str:
    """Said at once, as only a second account that has been in no project gives way by itself."""
    if settings.PASSWORDS_ALLOWED:
        remedy = "sign out, sign in with its password, and press Connect on its account page"
    else:
        remedy = "ask an admin for a link to it"
    return f"This account is new. If you had one here before, {remedy}."


def _carry_out(request: HttpRequest, errand: Errand, identity: Identity) -> tuple[User, str]:
    """The account to sign in to, and where to go then."""
    identities.admit(identity)
    if errand.account:
        if request.user.pk != errand.account:
            raise Forbidden("The account that you began to connect is no longer signed in here.")
        identities.connect(signed_in(request), identity)
        return signed_in(request), reverse("account")
    if not errand.link:
        return identities.sign_in(identity), errand.next or reverse("projects")
    link = user_accounts.reopen_link(errand.link)
    if link.project:
        return team.sign_on(link, identity), reverse("home", args=[link.project.slug])
    if link.purpose == Link.Purpose.FIRST_ADMIN:
        return identities.create_first_admin(link, identity), reverse("projects")
    return identities.connect_by_link(link, identity), reverse("projects")


def ask_again(response: HttpResponse) -> HttpResponse:
    """Makes this browser's next sign-on ask who is there."""
    if settings.OIDC_ISSUER:
        secure = bool(settings.SESSION_COOKIE_SECURE)
        response.set_cookie(
            ASK_AGAIN_COOKIE, "1", timedelta(days=365), secure=secure, httponly=True, samesite="Lax"
        )
    return response


@open_to(Who.ADMIN)
@never_cache
def set_up(request: HttpRequest) -> HttpResponse:
    context = {
        "unconnected": identities.unconnected(signed_in(request)),
        "redirect_address": _redirect_address(request),
        "issuer": settings.OIDC_ISSUER,
        "client_id": settings.OIDC_CLIENT_ID,
        "scopes": settings.OIDC_SCOPES,
        "has_rules": admission.has_rules(),
        "domains": admission.required_domains(),
        "groups": settings.OIDC_GROUPS,
        "groups_claim": settings.OIDC_GROUPS_CLAIM,
    }
    return render(request, "accounts/sign_on.html", ways_in() | context)


def _redirect_address(request: HttpRequest) -> str:
    path = reverse("sign-on-callback")
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)


def _provider(request: HttpRequest) -> "SignOnProvider":
    # Imported at first use, so that a site without sign-on never loads the client's libraries.
    from annotation.web.sign_on.provider import SignOnProvider

    return SignOnProvider(request, _redirect_address(request))


def _failed(request: HttpRequest, failure: SignOnFailure, errand: Errand) -> HttpResponse:
    if not isinstance(failure, Expired):
        log.warning("Sign-on failed. %s", failure)
    return _notice(request, errand, failure.title, failure.advice, failure.status)


def _notice(
    request: HttpRequest, errand: Errand, title: str, advice: str, status: int
) -> HttpResponse:
    again = reverse("account" if errand.account else "sign-in")
    if errand.next:
        again += "?" + urlencode({"next": errand.next})
    context = {"title": title, "advice": advice, "errand": errand, "again": again}
    return render(request, "accounts/sign_on_failed.html", context, status=status)
