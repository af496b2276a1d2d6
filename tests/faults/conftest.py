import pytest


@pytest.fixture
def site(running_site):
    """The module's site, with one worker."""
    logged = len(running_site.log)
    if not running_site.workers:
        running_site.start_worker()
    yield running_site
    print(running_site.log[logged:], end="")  # pytest shows it beside a failure
