"""Signing in, and the pages behind secret links. Passwords never pass through the API."""

import unicodedata
from functools import partial
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.forms import (
    AuthenticationForm,
    PasswordChangeForm,
    SetPasswordForm,
    UserCreationForm,
)
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView, LogoutView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from annotation.access import Who
from annotation.errors import Invalid, NotFound
from annotation.models import Link
from annotation.web.core import visitors
from annotation.web.core.pages import open_to, paged, signed_in
from annotation.web.sign_on import views as sign_on
from annotation.web.sign_on.backend import PASSWORDLESS
from annotation.workflow.accounts import account_log, identities, user_accounts
from annotation.workflow.core.throttles import BY_ACCOUNT, BY_ADDRESS
from annotation.workflow.define import projects, team

BACKEND = "django.contrib.auth.backends.ModelBackend"
BY_SIGN_ON = (Link.Purpose.FIRST_ADMIN, Link.Purpose.INVITE, Link.Purpose.PASSWORD)
HELP = {
    "username": "Letters, digits and @ . + - _",
    "password1": "At least 8 characters, and not a common one.",
    "new_password1": "At least 8 characters, and not a common one.",
}


class AccountForm(forms.BaseForm):
    """Django's account forms, with shorter words."""

    template_name = "components/form.html"

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        for name, field in self.fields.items():
            field.help_text = HELP.get(name, "")


class SignInForm(AuthenticationForm):
    template_name = AccountForm.template_name
    error_messages = AuthenticationForm.error_messages | {
        "invalid_login": "That name and password do not match."
    }

    def clean_username(self) -> str:
        """Names differ by more than letter case, and phones capitalise the first letter."""
        typed = self.cleaned_data["username"]
        return user.username if (user := user_accounts.find_user(typed)) else typed


class SignUpForm(AccountForm, UserCreationForm):
    pass


class NewPasswordForm(AccountForm, SetPasswordForm):
    pass


class ChangePasswordForm(AccountForm, PasswordChangeForm):
    pass


class SignIn(LoginView):
    template_name = "accounts/sign_in.html"
    form_class = SignInForm
    extra_context = {"admin_exists": user_accounts.admin_exists}

    def get_context_data(self, **given: Any) -> dict[str, Any]:
        return super().get_context_data(**given) | sign_on.ways_in()

    def post(self, request: HttpRequest, *args: Any, **path: Any) -> HttpResponse:
        if sign_on.is_chosen(request):
            return sign_on.start(request, sign_on.Errand(next=self.get_redirect_url()))
        user_accounts.require_passwords()
        form = self.get_form()
        address = visitors.address(request) or ""
        name = _account_key(request.POST.get("username", ""))
        if BY_ADDRESS.is_reached(address) or BY_ACCOUNT.is_reached(name):
            return _too_many_tries(request)
        if form.is_valid():
            return self.form_valid(form)
        # Tries that django-axes has stopped tell nothing, and must not lock the owner out.
        if not getattr(request, "axes_locked_out", False):
            BY_ADDRESS.strike(address)
            BY_ACCOUNT.strike(name)
        return self.form_invalid(form)


class SignOut(LogoutView):
    def post(self, request: HttpRequest, *args: Any, **path: Any) -> HttpResponse:
        """The session at the provider is the person's own, and serves other sites, so it stays."""
        by_sign_on = request.user.is_authenticated and identities.connection_of(signed_in(request))
        response = super().post(request, *args, **path)
        if by_sign_on:
            advice = f"You may still be signed in with {settings.OIDC_NAME}."
            messages.info(request, f"{advice} On a shared computer, sign out there too.")
        return sign_on.ask_again(response)


def _account_key(typed: str) -> str:
    """The same for every spelling that signs in to one account."""
    return unicodedata.normalize("NFKC", typed).strip().upper().casefold()


def _too_many_tries(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/locked.html", status=429)


def _posted(request: HttpRequest) -> Any:
    """The data for a form that takes a password."""
    if request.method != "POST":
        return None
    user_accounts.require_passwords()
    return request.POST


def _enter(request: HttpRequest, user: User, link: Link) -> HttpResponse:
    if request.user != user or link.purpose == Link.Purpose.PASSWORD:
        has_password = link.purpose not in (Link.Purpose.DEMO, Link.Purpose.SIGN_IN)
        login(request, user, BACKEND if has_password else PASSWORDLESS)
    if link.purpose == Link.Purpose.DEMO and (first := projects.memberships(user).last()):
        return redirect("home", first.project.slug)
    return redirect("home", link.project.slug) if link.project else redirect("projects")


@open_to(Who.ANYONE)
@never_cache
def link(request: HttpRequest, secret: str) -> HttpResponse:
    """Looking never spends a link, as chat programs fetch those that pass through them."""
    address = visitors.address(request) or ""
    if BY_ADDRESS.is_reached(address):
        return _too_many_tries(request)
    try:
        found = user_accounts.open_link(secret)
    except NotFound:
        BY_ADDRESS.strike(address)
        raise
    if sign_on.is_chosen(request) and found.purpose in BY_SIGN_ON:
        return sign_on.start(request, sign_on.Errand(link=found.pk), afresh=not found.project)
    joining = found.purpose == Link.Purpose.INVITE and request.user.is_authenticated
    if found.user and found.purpose == Link.Purpose.PASSWORD:
        return _choose_password(request, found, found.user)
    if not joining and not found.user:
        return _sign_up(request, found)
    if request.method != "POST":
        is_member = joining and team.adds_nothing(found, signed_in(request))
        return render(request, "accounts/link.html", {"link": found, "is_member": is_member})
    user = found.user or signed_in(request)
    if joining:
        team.accept_invite(found, user)
    else:
        user_accounts.sign_in_by_link(found)
    return _enter(request, user, found)


def _choose_password(request: HttpRequest, link: Link, user: User) -> HttpResponse:
    form = NewPasswordForm(user, _posted(request))
    if form.is_valid():
        user_accounts.set_password(link, user, form.cleaned_data["new_password1"])
        BY_ACCOUNT.forgive(_account_key(user.username))
        return _enter(request, user, link)
    return render(request, "accounts/link.html", {"link": link, "form": form} | sign_on.ways_in())


def _sign_up(request: HttpRequest, link: Link) -> HttpResponse:
    form = SignUpForm(_posted(request))
    if form.is_valid():
        create = team.sign_up if link.project else user_accounts.create_first_admin
        try:
            user = create(link, form.cleaned_data["username"], form.cleaned_data["password1"])
            return _enter(request, user, link)
        except Invalid as error:
            form.add_error("username", str(error))
    return render(request, "accounts/link.html", {"link": link, "form": form} | sign_on.ways_in())


@open_to(Who.ACCOUNT)
@never_cache
def account(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    if sign_on.is_chosen(request):
        return sign_on.start(request, sign_on.Errand(account=user.pk), afresh=True)
    form = ChangePasswordForm(user, _posted(request))
    form.fields["old_password"].widget.attrs.pop("autofocus")
    if form.is_bound and BY_ACCOUNT.is_reached(_account_key(user.username)):
        return _too_many_tries(request)
    if form.has_error("old_password"):
        BY_ACCOUNT.strike(_account_key(user.username))
    if form.is_valid():
        user_accounts.change_password(user, form.cleaned_data["new_password1"])
        update_session_auth_hash(request, user)
        messages.success(request, "Your password is changed. Other browsers are signed out.")
        return redirect("account")
    context = {
        "form": form,
        "tokens": user_accounts.tokens_of(user),
        "connection": partial(identities.connection_of, user),
    }
    return render(request, "accounts/account.html", context | sign_on.ways_in())


@open_to(Who.ADMIN)
@never_cache
def people(request: HttpRequest) -> HttpResponse:
    context = {"people": identities.accounts(signed_in(request))}
    return render(request, "accounts/people.html", context | sign_on.ways_in())


@open_to(Who.ADMIN)
@never_cache
def activity(request: HttpRequest) -> HttpResponse:
    context = {"page": paged(request, account_log.events(signed_in(request)))}
    return render(request, "accounts/activity.html", context)
