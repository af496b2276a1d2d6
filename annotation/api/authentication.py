"""Knox's tokens, found with one query."""

from typing import Any

from django.db.models import Q, QuerySet
from django.db.models.functions import Now
from knox import auth
from knox.crypto import hash_token
from knox.models import AuthToken
from rest_framework.exceptions import AuthenticationFailed

from annotation.models.prepared import prepared


@prepared
def _tokens(digest: str) -> QuerySet[AuthToken]:
    valid = AuthToken.objects.filter(Q(expiry=None) | Q(expiry__gt=Now()), digest=digest)
    return valid.select_related("user")


class TokenAuthentication(auth.TokenAuthentication):
    def authenticate_credentials(self, token: bytes) -> tuple[Any, AuthToken]:
        # How long the search for a hash takes says nothing about any token.
        for found in _tokens(hash_token(token.decode("latin-1"))):
            return self.validate_user(found)
        raise AuthenticationFailed("Invalid token.")
