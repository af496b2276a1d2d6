"""The database of the tests that run Django in their own process."""

import os
from contextlib import ExitStack

import pytest
from django.apps import apps
from django.contrib.contenttypes.models import ContentType
from django.db import connection, transaction

from tests.support import schemas
from tests.support.services import Postgres


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    for item in items:
        if "django_db_setup" in item.fixturenames:
            item.add_marker("database")


@pytest.fixture(scope="session")
def django_db_setup(request, django_test_environment, django_db_blocker):
    place = connection.settings_dict
    with ExitStack() as stack:
        if connection.vendor == "sqlite":
            schemas.copy_sqlite(place["NAME"])
        elif os.environ.get("TEST_POSTGRES"):
            server = stack.enter_context(Postgres())  # not the shared one, which tests may stop
            place.update(PORT=server.port, NAME=server.migrated_database().rpartition("/")[2])
        else:  # the developer's own server, where pytest-django makes and drops a database
            request.getfixturevalue("django_db_setup")
        with django_db_blocker.unblock():
            delete_every_row()
        yield


@pytest.fixture
def transactional_db(django_db_setup, django_db_blocker):
    """In place of pytest-django's, whose TRUNCATE and new connection outlast most of our tests."""
    with django_db_blocker.unblock():
        yield
        connection.close_if_unusable_or_obsolete()
        delete_every_row()


def delete_every_row():
    with transaction.atomic(), connection.cursor() as cursor:  # keys are checked at the end
        for model in apps.get_models(include_auto_created=True):
            if model is not ContentType:
                cursor.execute(f'DELETE FROM "{model._meta.db_table}"')
