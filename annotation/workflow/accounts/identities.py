"""Which account belongs to which person at the sign-on provider.

An account is found by issuer and subject, and by nothing else. Callers pass each identity through
`admit` first.
"""

import hashlib
import re
import unicodedata
from itertools import chain, count

from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import Exists, OuterRef, QuerySet, Subquery, TextField, Value
from django.db.models.fields.json import KT
from django.db.models.functions import NullIf

from annotation.errors import Conflict, Forbidden
from annotation.models import Annotator, EventKind, Link
from annotation.workflow.accounts import admission, user_accounts
from annotation.workflow.accounts.account_log import record
from annotation.workflow.accounts.admission import Identity

NAME_LENGTH = 40
LOCK = int.from_bytes(b"sign-on")  # any number that no other program uses
NO_ACCOUNT = (
    "No account here is connected to you. Ask a project’s lead for an invite link. If you have an "
    "account, connect it on its account page, or ask an admin for a link to it."
)


def provider_key() -> str:
    """allauth keys a connection on this and the subject, so it must change with the issuer."""
    return "oidc-" + hashlib.sha256(settings.OIDC_ISSUER.encode()).hexdigest()


def _uid(identity: Identity) -> str:
    """A subject may have 255 characters, and allauth's column holds 191."""
    return hashlib.sha256(identity.subject.encode()).hexdigest()


def _connections() -> QuerySet[SocialAccount]:
    return SocialAccount.objects.filter(provider=provider_key())


def connection_of(user: User) -> SocialAccount | None:
    return _connections().filter(user=user).first()


def accounts(admin: User) -> QuerySet[User]:
    """All accounts, each with `is_connected` and the `address` of its last sign-on, or None."""
    own = _connections().filter(user=OuterRef("pk"))
    stored = NullIf(KT("extra_data__address"), Value(""), output_field=TextField())
    address = Subquery(own.values(text=stored))
    return user_accounts.all_users(admin).annotate(is_connected=Exists(own), address=address)


def unconnected(admin: User) -> QuerySet[User]:
    """The accounts that sign-on does not reach, less the blocked."""
    return user_accounts.all_users(admin).filter(pk__in=_unconnected())


def any_unconnected() -> bool:
    """Whether a newcomer may be the owner of an account that sign-on does not reach."""
    return _unconnected().exists()


def _unconnected() -> QuerySet[User]:
    return User.objects.filter(is_active=True).exclude(pk__in=_connections().values("user"))


def _owner(identity: Identity) -> User | None:
    found = _connections().filter(uid=_uid(identity)).select_related("user").first()
    return found.user if found else None


def admit(identity: Identity) -> None:
    """Refuses whom the rules keep out, and whose account is blocked. No link gets round either.

    Call it outside a transaction, or the refusal would undo its entry in the log. Strangers get no
    entry, since with a public provider anyone could then fill the log.
    """
    owner = _owner(identity)
    reason = "the account is blocked" if owner and not owner.is_active else ""
    if reason := reason or admission.obstacle(identity):
        if owner:
            record(owner, EventKind.SIGN_ON_REFUSED, reason=reason)
        raise Forbidden(f"You may not enter: {reason}. If that is a mistake, tell an admin.")


@transaction.atomic
def sign_in(identity: Identity, *, invited: bool = False) -> User:
    """The person's account. A newcomer gets one if they are invited, or if rules name them."""
    _lock()
    if user := _owner(identity):
        _store(user, identity)
        record(user, EventKind.SIGNED_ON)
        return user
    if not (invited or admission.has_rules()):
        raise Forbidden(NO_ACCOUNT)
    user = User.objects.create_user(_free_name(identity.name))
    _store(user, identity)
    record(user, EventKind.SIGN_ON_ACCOUNT_MADE, issuer=settings.OIDC_ISSUER)
    return user


@transaction.atomic
def create_first_admin(link: Link, identity: Identity) -> User:
    user_accounts.spend(link)
    user = sign_in(identity, invited=True)
    user.is_superuser = True
    user.save(update_fields=["is_superuser"])
    record(None, EventKind.ADMIN_MADE, account=user.username)  # the command line printed the link
    return user


@transaction.atomic
def connect(user: User, identity: Identity) -> None:
    """For someone who is signed in to the account."""
    _lock()
    if (present := connection_of(user)) and present.uid != _uid(identity):
        raise Conflict("Your account is connected to someone else. An admin can disconnect it.")
    _attach(user, identity)


@transaction.atomic
def connect_by_link(link: Link, identity: Identity) -> User:
    """Like a new password, this ends the account's earlier ways in, and with them its sessions."""
    assert link.user is not None
    _lock()
    user_accounts.spend(link)
    _attach(link.user, identity)
    _drop_password(link.user)
    return link.user


def _attach(user: User, identity: Identity) -> None:
    if (other := _owner(identity)) and other != user:
        # Someone who signs on before connecting gets a second account, which may be left behind.
        if _is_in_use(other):
            raise Conflict(
                f"You sign on as “{other.username}” already. An admin can disconnect that account."
            )
        _retire(other, by=user)
    _store(user, identity)
    Link.objects.filter(purpose=Link.Purpose.PASSWORD, user=user).delete()  # it could undo this
    record(user, EventKind.SIGN_ON_CONNECTED, issuer=settings.OIDC_ISSUER)


def _retire(second: User, by: User) -> None:
    """Blocks it too: its API tokens would outlast a block of the account that its owner keeps."""
    _connections().filter(user=second).delete()
    second.is_active = False
    second.save(update_fields=["is_active"])
    _drop_password(second)
    record(by, EventKind.SIGN_ON_DISCONNECTED, account=second.username)
    record(by, EventKind.ACCOUNT_BLOCKED, account=second.username)


def _is_in_use(user: User) -> bool:
    has_work = Annotator.objects.filter(user=user).exists()
    return has_work or user.is_superuser or user.has_usable_password() or not user.is_active


def _drop_password(user: User) -> None:
    """Sessions hold a hash of the password field, so this also ends them."""
    user.set_unusable_password()
    user.save(update_fields=["password"])


@transaction.atomic
def disconnect(admin: User, username: str) -> None:
    user = user_accounts.user_named(admin, username)
    if not connection_of(user):
        raise Conflict(f"“{user.username}” is not connected to the sign-on service.")
    if not user.is_active:
        raise Conflict("A blocked account stays connected, or its owner could make a new one.")
    if user == admin and not (settings.PASSWORDS_ALLOWED and user.has_usable_password()):
        raise Conflict("That would lock you out. Ask another admin.")
    _connections().filter(user=user).delete()
    user_accounts.end_sessions(user)
    record(admin, EventKind.SIGN_ON_DISCONNECTED, account=user.username)


def _store(user: User, identity: Identity) -> None:
    """No token is kept, and of the claims only the address, by which people know the connection."""
    facts = {"uid": _uid(identity), "extra_data": {"address": identity.address}}
    SocialAccount.objects.update_or_create(facts, provider=provider_key(), user=user)


def _free_name(hint: str) -> str:
    """Without a domain, which would pass off an address that nobody has checked as a fact."""
    local = unicodedata.normalize("NFKC", hint).partition("@")[0]
    stem = re.sub(r"[^\w.+-]+", "-", local)[:NAME_LENGTH].strip(".-") or "user"
    names = chain([stem], (f"{stem}-{n}" for n in count(2)))
    return next(name for name in names if not user_accounts.find_user(name))


def _lock() -> None:
    """Lets one sign-on write at a time, until the transaction ends. SQLite does so by itself."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [LOCK])
