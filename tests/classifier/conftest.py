import pytest

from tests.classifier.corpus import Corpus


@pytest.fixture(autouse=True)
def no_download(settings):
    settings.ENCODER = "none"


@pytest.fixture
def corpus(team):
    return Corpus(team)
