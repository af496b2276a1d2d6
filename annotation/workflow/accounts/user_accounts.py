"""Accounts, their API tokens, and the secret links that stand in for a mail server."""

import hashlib
import secrets
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from annotation.access import require_admin
from annotation.errors import Conflict, Forbidden, Invalid, NotFound
from annotation.models import ApiToken, EventKind, Link
from annotation.workflow.accounts.account_log import record

LINK_DAYS = 2
SIGN_IN_LINK_DAYS = 1 / 24
DEAD_LINK = "This link has been used or has expired. Ask whoever sent it for a new one."
FLAG_CHANGES = {
    ("is_superuser", True): EventKind.ADMIN_MADE,
    ("is_superuser", False): EventKind.ADMIN_REMOVED,
    ("is_active", True): EventKind.ACCOUNT_UNBLOCKED,
    ("is_active", False): EventKind.ACCOUNT_BLOCKED,
}


def find_user(username: str) -> User | None:
    return User.objects.filter(username__iexact=username.strip()).first()


def require_passwords() -> None:
    if not settings.PASSWORDS_ALLOWED:
        raise Forbidden(f"Passwords are turned off here. Sign in with {settings.OIDC_NAME}.")


def add_user(
    username: str, *, admin: bool = False, password: str | None = None, by: User | None = None
) -> User:
    """Make an account, with no permission check: callers check for an admin or a valid link."""
    if password:
        require_passwords()
    if find_user(username):
        raise Invalid("username", f"The name “{username}” is taken. Choose another.")
    user = User(username=username.strip(), is_superuser=admin)
    user.set_password(password)
    try:
        user.full_clean()
    except ValidationError as error:
        raise Invalid("username", f"“{username}”: {' '.join(error.messages)}") from None
    user.save()
    role = "admin" if admin else ""
    if password:
        record(user, EventKind.ACCOUNT_MADE, role=role)
    else:
        record(by, EventKind.ACCOUNT_ADDED, account=user.username, role=role)
    return user


def all_users(admin: User) -> QuerySet[User]:
    require_admin(admin)
    return User.objects.order_by("username")


def user_named(admin: User, username: str) -> User:
    require_admin(admin)
    if user := find_user(username):
        return user
    raise NotFound(f"There is no account named “{username}”.")


@transaction.atomic
def create_user(admin: User, username: str) -> tuple[User, str]:
    """A new account, and the secret of the link at which its owner chooses a password."""
    require_admin(admin)
    user = add_user(username, by=admin)
    return user, password_link(user, admin)


@transaction.atomic
def update_user(admin: User, username: str, **flags: bool) -> User:
    user = user_named(admin, username)
    if user == admin:
        raise Conflict("Ask another admin to change your own account, so that one always remains.")
    for flag, value in flags.items():
        if getattr(user, flag) != value:
            setattr(user, flag, value)
            record(admin, FLAG_CHANGES[flag, value], account=user.username)
    user.save()
    # A blocked or demoted user could regain access by a link they hold, so delete those.
    known = Link.objects.filter(known_to=user)
    if not user.is_active:
        known.delete()
        end_sessions(user)  # they stop working anyway, but unblocking would bring them back
    elif not user.is_superuser:
        known.filter(purpose=Link.Purpose.PASSWORD).delete()
    return user


def end_sessions(user: User) -> None:
    """After the commit, since every session must be decoded to learn whose it is."""

    def delete() -> None:
        live = Session.objects.filter(expire_date__gt=timezone.now()).iterator()
        for key in [s.pk for s in live if s.get_decoded().get(SESSION_KEY) == str(user.pk)]:
            Session.objects.filter(pk=key).delete()

    transaction.on_commit(delete)


def reset_password(admin: User, username: str) -> str:
    return reset_link(user_named(admin, username), by=admin)


@transaction.atomic
def reset_link(user: User, by: User | None = None) -> str:
    record(by, EventKind.PASSWORD_LINK_MADE, account=user.username)
    return password_link(user, by)


def password_link(user: User, by: User | None = None) -> str:
    return _only_link(Link.Purpose.PASSWORD, user, by)


@transaction.atomic
def sign_in_link(user: User) -> str:
    """The way in that needs neither a password nor the provider. For the command line alone."""
    if not user.is_active:
        raise Conflict(f"“{user.username}” is blocked.")
    record(None, EventKind.SIGN_IN_LINK_MADE, account=user.username)
    return _only_link(Link.Purpose.SIGN_IN, user, days=SIGN_IN_LINK_DAYS)


@transaction.atomic
def sign_in_by_link(link: Link) -> None:
    spend(link)
    if link.purpose == Link.Purpose.SIGN_IN:
        record(link.user, EventKind.SIGNED_IN_BY_LINK)


def demo_link(visitor: User) -> str:
    return _only_link(Link.Purpose.DEMO, visitor)


def first_admin_link() -> str | None:
    return None if admin_exists() else _only_link(Link.Purpose.FIRST_ADMIN, None)


def admin_exists() -> bool:
    return User.objects.filter(is_superuser=True).exists()


@transaction.atomic
def _only_link(
    purpose: str, user: User | None, by: User | None = None, days: float = LINK_DAYS
) -> str:
    Link.objects.filter(purpose=purpose, user=user).delete()
    return make_link(purpose, days, by, user=user)[1]


def make_link(purpose: str, days: float, by: User | None = None, **fields: Any) -> tuple[Link, str]:
    secret = secrets.token_urlsafe(24)
    expiry = timezone.now() + timedelta(days=days)
    link = Link.objects.create(purpose=purpose, digest=_digest(secret), expires_at=expiry, **fields)
    if by:
        link.known_to.add(by)
    return link, secret


def live_links() -> QuerySet[Link]:
    return Link.objects.filter(uses_left__gt=0, expires_at__gt=timezone.now())


def open_link(secret: str) -> Link:
    return _usable(live_links().filter(digest=_digest(secret)))


def reopen_link(key: int) -> Link:
    """A link that its holder opened a moment ago, and that may have ended since."""
    return _usable(live_links().filter(pk=key))


def _usable(links: QuerySet[Link]) -> Link:
    link = links.select_related("project", "user").first()
    if link is None or (link.purpose == Link.Purpose.FIRST_ADMIN and admin_exists()):
        raise NotFound(DEAD_LINK)
    if link.user and not link.user.is_active:
        raise NotFound(DEAD_LINK)
    return link


def spend(link: Link) -> None:
    if not live_links().filter(pk=link.pk).update(uses_left=F("uses_left") - 1):
        raise NotFound(DEAD_LINK)


@transaction.atomic
def create_first_admin(link: Link, username: str, password: str) -> User:
    spend(link)
    return add_user(username, admin=True, password=password)


@transaction.atomic
def set_password(link: Link, user: User, password: str) -> None:
    require_passwords()
    spend(link)
    user.set_password(password)
    user.save(update_fields=["password"])
    record(user, EventKind.PASSWORD_CHOSEN)


@transaction.atomic
def change_password(user: User, password: str) -> None:
    """Set the password, and delete any open reset link, which could be used to override it."""
    require_passwords()
    user.set_password(password)
    user.save(update_fields=["password"])
    Link.objects.filter(purpose=Link.Purpose.PASSWORD, user=user).delete()
    record(user, EventKind.PASSWORD_CHANGED)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def tokens_of(user: User) -> QuerySet[ApiToken]:
    return ApiToken.objects.filter(user=user).order_by("created")


@transaction.atomic
def create_token(user: User, name: str) -> tuple[ApiToken, str]:
    """Return the new token and its secret. Only a hash is stored, so it is shown just once."""
    record(user, EventKind.TOKEN_MADE, token=name)
    return ApiToken.objects.create(user=user, name=name)


@transaction.atomic
def revoke_token(user: User, key: str) -> None:
    token = tokens_of(user).filter(token_key=key).first()
    if token is None:
        raise NotFound
    token.delete()
    record(user, EventKind.TOKEN_REVOKED, token=token.name)


@transaction.atomic
def revoke_all_tokens(admin: User, username: str) -> None:
    """Revoke a compromised account's tokens, which a new password would leave working."""
    user = user_named(admin, username)
    tokens_of(user).delete()
    record(admin, EventKind.TOKENS_REVOKED, account=user.username)
