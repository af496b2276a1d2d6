"""How hard the fuzzing tests try. FUZZ_DEPTH=50 tries 50 times as much, and with new examples."""

import os

from hypothesis import HealthCheck, settings

DEPTH = int(os.environ.get("FUZZ_DEPTH", "1"))


def fuzz(examples, **more):
    return settings(
        max_examples=examples * DEPTH,
        derandomize=DEPTH == 1,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
        **more,
    )
