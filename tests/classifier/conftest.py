import pytest

from tests.classifier.corpus import Corpus


@pytest.fixture
def corpus(team):
    return Corpus(team)
