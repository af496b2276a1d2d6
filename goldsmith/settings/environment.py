"""The GOLDSMITH_* variables, and the data folder."""

import tempfile
from pathlib import Path

import environ
from django.core.exceptions import ImproperlyConfigured
from platformdirs import user_data_path

env = environ.Env()
env.prefix = "GOLDSMITH_"

DATA_DIR = Path(env.str("DATA_DIR", "") or user_data_path("goldsmith")).expanduser().resolve()
try:
    DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=DATA_DIR).close()
except OSError as error:
    raise ImproperlyConfigured(
        f"Cannot keep data in {DATA_DIR}: {error.strerror}. "
        "Set GOLDSMITH_DATA_DIR to a folder that you may write to."
    ) from None
