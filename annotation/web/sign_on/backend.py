from typing import Any

from django.contrib.auth.backends import ModelBackend

PASSWORDLESS = "annotation.web.sign_on.backend.PasswordlessBackend"


class PasswordlessBackend(ModelBackend):
    """Keeps up the sessions that began at the provider or at a link, and accepts no password."""

    def authenticate(self, *args: Any, **credentials: Any) -> None:
        return None
