"""The site's settings, on a scratch data folder. GOLDSMITH_DATABASE_URL still picks the engine."""

import atexit
import os
import shutil
import tempfile

os.environ["GOLDSMITH_DATA_DIR"] = _scratch = tempfile.mkdtemp(prefix="goldsmith-tests-")
os.environ["CELERY_SKIP_CHECKS"] = "1"  # or every test with a broker would run Django's checks
os.environ.pop("GOLDSMITH_URL", None)
os.environ.pop("GOLDSMITH_STORAGE_URL", None)
for _name in list(os.environ):
    if _name.startswith(("GOLDSMITH_OIDC_", "GOLDSMITH_PASSWORDS")):
        del os.environ[_name]
if os.environ.get("TEST_POSTGRES"):  # `databases.py` starts it, and fills in the port
    os.environ["GOLDSMITH_DATABASE_URL"] = "postgres://goldsmith@127.0.0.1/not_started"
atexit.register(shutil.rmtree, _scratch, ignore_errors=True)

from goldsmith.settings import *  # noqa: E402, F403
from goldsmith.settings import DATA_DIR, DATABASES  # noqa: E402

CELERY_BROKER_URL = "memory://"
ENCODER = "none"  # no test downloads a model
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # or every test client would list all static files

_database = DATABASES["default"]
if "sqlite" in _database["ENGINE"]:
    # A file, as threads that share a database in memory do not lock it as processes do.
    _database["NAME"] = DATA_DIR / "test.sqlite3"
    _database["OPTIONS"]["init_command"] = "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF"
