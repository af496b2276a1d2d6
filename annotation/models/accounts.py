"""API tokens, secret links, and the counts behind rate limits."""

from django.conf import settings
from django.db import models
from knox.models import AuthToken

from annotation.models.projects import Project, Role


class ApiToken(AuthToken):
    """Knox keeps the hash; this adds a name, so that people know which token to revoke."""

    name = models.CharField(max_length=80)


class Link(models.Model):
    """A secret address that lets its holder in. Only its hash is kept."""

    class Purpose(models.TextChoices):
        FIRST_ADMIN = "first_admin"
        INVITE = "invite"
        PASSWORD = "password"
        DEMO = "demo"
        SIGN_IN = "sign_in"

    digest = models.CharField(max_length=64, unique=True)
    purpose = models.CharField(max_length=16, choices=Purpose)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+")
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="invites")
    role = models.CharField(max_length=16, choices=Role, blank=True)
    # Whoever made or used it, and so could still open it after losing their rights.
    known_to = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="+")
    uses_left = models.PositiveIntegerField(default=1)
    expires_at = models.DateTimeField()
    created_at = models.DateTimeField(auto_now_add=True)


class Strike(models.Model):
    """One attempt that counts against a rate limit. It is stored, so that processes share it."""

    key = models.CharField(max_length=64, db_index=True)  # a keyed hash, as it identifies a person
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)
