"""Brings Django up, for the commands that need a database."""

import gc
import logging
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib import import_module

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.files import locks
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import DatabaseError, connection
from kombu import Connection

from annotation import disk_space
from annotation.errors import Refusal

log = logging.getLogger(__name__)

SCHEMA_LOCK = int.from_bytes(b"goldsmth")  # any number that no other program uses


def setup() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "goldsmith.settings"
    # Arrow's own allocator would add 20 MB to a release. It reads this when pyarrow is imported.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    django.setup()
    import_module("goldsmith.celery")
    # A job makes rows by the million. By default, Python would look for cycles after every 700.
    gc.set_threshold(20_000)


@contextmanager
def database() -> Iterator[None]:
    """Set up, and turn bad settings or a failing database into a refusal."""
    try:
        setup()
        yield
    except ImproperlyConfigured as error:
        raise Refusal(str(error)) from None
    except DatabaseError as error:
        advice = "Check GOLDSMITH_DATA_DIR and GOLDSMITH_DATABASE_URL."
        raise Refusal(f"The database cannot be used: {error}\n{advice}") from None


def migrate() -> None:
    with database():
        _check_broker()
        with schema_lock():
            disk_space.prepare_database()
            call_command("migrate", verbosity=0, interactive=False)


@contextmanager
def schema_lock() -> Iterator[None]:
    """Lets one process migrate at a time, as several may start at once, even on other hosts."""
    if connection.vendor == "postgresql":
        # The lock gets its own connection, so that it is released even if the main one fails.
        with closing(connection.copy()) as holder, holder.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [SCHEMA_LOCK])
            yield
    else:
        path = settings.DATA_DIR / "migrate.lock"
        path.touch(0o600)
        with path.open("w") as lock:
            locks.lock(lock, locks.LOCK_EX)
            yield


def warn_of_storage() -> None:
    """Only warn if the file storage fails, since labeling works without it."""
    try:
        default_storage.listdir("releases")
    except FileNotFoundError:
        pass
    except OSError as error:
        log.warning("Files cannot be stored, so imports will fail. %s", error)


def _check_broker() -> None:
    """Refuse a malformed address. A broker that is only down is fine: the worker retries it."""
    try:
        Connection(settings.CELERY_BROKER_URL).get_transport_cls()
    except (KeyError, ValueError, ImportError):
        raise Refusal("GOLDSMITH_BROKER_URL must look like redis://host:6379/0.") from None
