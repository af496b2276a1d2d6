"""Brings Django up, for the commands that need a database."""

import os
from importlib import import_module

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.files import locks
from django.core.management import call_command
from django.db import DatabaseError
from kombu import Connection

from annotation.errors import Refusal


def setup() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "goldsmith.settings"
    django.setup()
    import_module("goldsmith.celery")


def migrate() -> None:
    try:
        setup()
        _check_broker()
        with (settings.DATA_DIR / "migrate.lock").open("w") as lock:
            locks.lock(lock, locks.LOCK_EX)  # a server and a worker may start together
            call_command("migrate", verbosity=0, interactive=False)
    except ImproperlyConfigured as error:
        raise Refusal(str(error)) from None
    except DatabaseError as error:
        advice = "Check GOLDSMITH_DATA_DIR and GOLDSMITH_DATABASE_URL."
        raise Refusal(f"The database cannot be used: {error}\n{advice}") from None


def _check_broker() -> None:
    """A broker that is away is tried again and again; an address that makes no sense is not."""
    try:
        Connection(settings.CELERY_BROKER_URL).get_transport_cls()
    except (KeyError, ValueError, ImportError):
        raise Refusal("GOLDSMITH_BROKER_URL must look like redis://host:6379/0.") from None
