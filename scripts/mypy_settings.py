"""The settings that mypy's Django plugin loads: ours, without touching a real data folder."""

import os
import tempfile

_scratch = tempfile.TemporaryDirectory(prefix="goldsmith-mypy-")
os.environ["GOLDSMITH_DATA_DIR"] = _scratch.name

from goldsmith.settings import *  # noqa: E402, F403
