import pytest

from annotation.stats import scores
from classifier.learning.workbench import comparison
from tests.classifier.bench import Bench


@pytest.fixture
def bench(team, unassessed, monkeypatch):
    monkeypatch.setattr(scores, "RESAMPLES", 50)
    monkeypatch.setattr(comparison, "RESAMPLES", 50)
    return Bench(team)
