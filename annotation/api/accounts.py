from typing import Any

from django.contrib.auth.models import User
from django.urls import reverse
from rest_framework import serializers as s

from annotation.access import Who
from annotation.api.core.endpoints import Call, endpoint
from annotation.api.core.shapes import Shape
from annotation.workflow.accounts import account_log, identities, user_accounts


class UserIn(Shape):
    username = s.CharField(max_length=150)


class UserFlags(Shape):
    admin = s.BooleanField(source="is_superuser")
    active = s.BooleanField(source="is_active")


class UserOut(UserFlags):
    username = s.CharField()


class ListedUser(UserOut):
    sign_on = s.BooleanField(source="is_connected", help_text="Whether single sign-on reaches it.")
    address = s.CharField(
        allow_null=True, help_text="The verified mail address at its last sign-on, if any."
    )


class LinkOut(Shape):
    link = s.URLField(help_text="Shown only this once.")


class TokenIn(Shape):
    name = s.CharField(max_length=80)


class TokenOut(TokenIn):
    key = s.CharField(source="token_key")
    created_at = s.DateTimeField(source="created")


class NewToken(Shape):
    key = s.CharField()
    token = s.CharField(help_text="Shown only this once.")


class AccountEventOut(Shape):
    actor = s.CharField()
    kind = s.CharField(help_text="Such as `member_added`. Version 0.1.0 recorded only a `note`.")
    facts = s.DictField(source="fields", help_text="What `text` puts in words.")
    text = s.CharField()
    created_at = s.DateTimeField()


def address(call: Call, secret: str) -> str:
    return call.request.build_absolute_uri(reverse("link", args=[secret]))


@endpoint(Who.ACCOUNT, gives=UserOut)
def me(call: Call) -> User:
    """Your own account."""
    return call.user


@endpoint(Who.ADMIN, gives=ListedUser, listed=True)
def users(call: Call) -> Any:
    """All accounts. Admins only."""
    return identities.accounts(call.user)


@endpoint(Who.ADMIN, takes=UserIn, gives=LinkOut, status=201)
def create_user(call: Call) -> Any:
    """Create an account. Admins only. The new user chooses a password at the link."""
    return {"link": address(call, user_accounts.create_user(call.user, **call.data)[1])}


@endpoint(Who.ADMIN, takes=UserFlags, gives=UserOut)
def update_user(call: Call, username: str) -> User:
    """Change an account's rights, or switch it off. Admins only."""
    return user_accounts.update_user(call.user, username, **call.data)


@endpoint(Who.ADMIN, gives=LinkOut, status=201)
def reset_password(call: Call, username: str) -> Any:
    """Make a link that sets a new password, or connects the account to single sign-on.

    Admins only. The old password works until the link is used. With passwords turned off, the link
    only connects.
    """
    return {"link": address(call, user_accounts.reset_password(call.user, username))}


@endpoint(Who.ADMIN)
def revoke_all_tokens(call: Call, username: str) -> None:
    """Revoke all of an account's tokens. Admins only."""
    user_accounts.revoke_all_tokens(call.user, username)


@endpoint(Who.ADMIN)
def disconnect(call: Call, username: str) -> None:
    """Disconnect an account from single sign-on, and end its sessions. Admins only."""
    identities.disconnect(call.user, username)


@endpoint(Who.ADMIN, gives=AccountEventOut, listed=True)
def events(call: Call) -> Any:
    """What was done to accounts, newest first. Admins only."""
    return account_log.events(call.user)


@endpoint(Who.ACCOUNT, gives=TokenOut, listed=True)
def tokens(call: Call) -> Any:
    """Your API tokens."""
    return user_accounts.tokens_of(call.user)


@endpoint(Who.ACCOUNT, takes=TokenIn, gives=NewToken, status=201)
def create_token(call: Call) -> Any:
    """Create an API token."""
    row, secret = user_accounts.create_token(call.user, **call.data)
    return {"key": row.token_key, "token": secret}


@endpoint(Who.OWNER)
def revoke_token(call: Call, key: str) -> None:
    """Revoke one of your tokens."""
    user_accounts.revoke_token(call.user, key)
