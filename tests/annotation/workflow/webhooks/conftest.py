import pytest

from tests.support.people import Person
from tests.support.receiver import NOWHERE


@pytest.fixture
def admin(site):
    return Person("root", admin=True)


@pytest.fixture
def add_webhook(admin):
    """Gives the reply, with the `path` of the webhook's routes."""

    def add(address=NOWHERE, name="Pipeline", **settings):
        settings.setdefault("all_projects", "projects" not in settings)
        made = admin.post("/webhooks/", name=name, address=address, **settings)
        return made | {"path": f"/webhooks/{made['id']}/"}

    return add
