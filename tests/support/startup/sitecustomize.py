"""Every Python that a test starts runs this first: `conftest.py` puts the folder on PYTHONPATH."""

import atexit
import gc
import os

# These processes load much and live briefly. Collecting garbage as often as usual, and once more
# at the end, would take a fifth of their time or more.
gc.set_threshold(50_000)
atexit.register(gc.freeze)

if os.environ.get("TEST_QUICK_PASSWORDS"):
    from django.conf import global_settings

    global_settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]

if os.environ.get("TEST_CACHED_FILES"):
    from django.conf import global_settings

    # Browsers then keep scripts and styles, and do not ask after each of them on every page.
    global_settings.WHITENOISE_IMMUTABLE_FILE_TEST = "."
