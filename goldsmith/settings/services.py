"""Where things are kept: the database, the broker and files."""

import re
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from django.core.exceptions import ImproperlyConfigured

from goldsmith.settings import privacy
from goldsmith.settings.environment import DATA_DIR, env

_LOCAL = "django.core.files.storage.FileSystemStorage"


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


def _storage_at(url: str) -> dict[str, Any]:
    if url.startswith("file:///"):
        return {"BACKEND": _LOCAL, "OPTIONS": {"location": unquote(url.removeprefix("file://"))}}
    if not (place := re.fullmatch(r"s3://([\w.-]+)((?:/[\w-][\w.-]*)*)/?", url)):
        raise ImproperlyConfigured(
            "GOLDSMITH_STORAGE_URL must look like s3://bucket/prefix or file:///path/to/folder."
        )
    if not find_spec("storages"):
        raise ImproperlyConfigured("S3 needs the `s3` extra: pip install 'goldsmith[s3]'.")
    options = {"bucket_name": place[1], "location": place[2].lstrip("/")}
    return {"BACKEND": "goldsmith.s3.Storage", "OPTIONS": options}


_database: dict[str, Any] = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": DATA_DIR / "goldsmith.sqlite3",
}
if _url := env.str("DATABASE_URL", ""):
    _database = _database_at(_url)
if "sqlite" in _database["ENGINE"]:
    privacy.keep_database_private(Path(_database["NAME"]))
    _database["OPTIONS"] = {
        # FULL puts each commit on disk before it is acknowledged. IMMEDIATE takes the write lock
        # at the start, since a transaction that asks for it later fails without waiting.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
    }
else:
    _database["OPTIONS"] = {"connect_timeout": 10} | _database.get("OPTIONS", {})
DATABASES = {"default": _database | {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

_embedded_broker = "embedded+sqlite:///" + quote(str(DATA_DIR / "broker.sqlite3"))
CELERY_BROKER_URL = env.str("BROKER_URL", "") or _embedded_broker
if _embedded_broker == CELERY_BROKER_URL:
    privacy.keep_file_private(DATA_DIR / "broker.sqlite3")
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False

MEDIA_ROOT = DATA_DIR / "files"
_storage_url = env.str("STORAGE_URL", "")
STORAGES = {
    "default": _storage_at(_storage_url) if _storage_url else {"BACKEND": _LOCAL},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700
privacy.keep_folder_private(MEDIA_ROOT)
if _storage_url.startswith("file:"):
    for _folder in privacy.STORAGE_FOLDERS:
        privacy.keep_folder_private(Path(_storage_at(_storage_url)["OPTIONS"]["location"], _folder))
for _name in ("secret-key", "address", "migrate.lock"):
    privacy.close_to_others(DATA_DIR / _name)
