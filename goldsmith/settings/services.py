"""Where things are kept: the database, the broker and files."""

from contextlib import suppress
from typing import Any
from urllib.parse import quote, urlsplit

from django.core.exceptions import ImproperlyConfigured

from goldsmith.settings.environment import DATA_DIR, env


def _database_at(url: str) -> dict[str, Any]:
    with suppress(ValueError):
        if urlsplit(url).scheme in ("postgres", "postgresql", "sqlite"):
            database = env.db_url_config(url)
            if database["NAME"] != ":memory:":  # each process would have its own
                return database
    # The URL may hold a password, so it is not repeated.
    raise ImproperlyConfigured(
        "GOLDSMITH_DATABASE_URL must look like postgres://user:password@host/name "
        "or sqlite:////path/to/file."
    )


_database: dict[str, Any] = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": DATA_DIR / "goldsmith.sqlite3",
}
if _url := env.str("DATABASE_URL", ""):
    _database = _database_at(_url)
if "sqlite" in _database["ENGINE"]:
    _database["OPTIONS"] = {
        # FULL puts each commit on disk before it is acknowledged. IMMEDIATE takes the write lock
        # at the start, since a transaction that asks for it later fails without waiting.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
    }
else:
    _database.setdefault("OPTIONS", {}).setdefault("connect_timeout", 10)
DATABASES = {"default": _database | {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

_embedded_broker = "sqla+sqlite:///" + quote(str(DATA_DIR / "broker.sqlite3"))
CELERY_BROKER_URL = env.str("BROKER_URL", "") or _embedded_broker
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False

MEDIA_ROOT = DATA_DIR / "files"
