"""Brings Django up, for the commands that need a database."""

import os
from importlib import import_module

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import DatabaseError

from annotation.errors import Refusal


def setup() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "goldsmith.settings"
    # Our apps load here, before Celery can put the working folder first on the path, where a
    # user's own classifier.py would shadow ours.
    django.setup()
    import_module("goldsmith.celery")


def migrate() -> None:
    try:
        setup()
        call_command("migrate", verbosity=0, interactive=False)
    except (DatabaseError, ImproperlyConfigured) as error:
        advice = "Check GOLDSMITH_DATA_DIR and GOLDSMITH_DATABASE_URL."
        raise Refusal(f"The database cannot be used: {error}\n{advice}") from None
