import socket
import zipfile
from types import SimpleNamespace

import pytest

from tests.support.releases import of_every_kind

_built = []


@pytest.fixture
def sample(request, tmp_path_factory):
    """The release of every kind, built by the first test that asks. No test may change it."""
    if not _built:
        request.getfixturevalue("site")
        archive, alphas = of_every_kind()
        home = tmp_path_factory.mktemp("release")
        (home / "release.zip").write_bytes(archive)
        with zipfile.ZipFile(home / "release.zip") as opened:
            opened.extractall(home / "reviews")
        _built.append(
            SimpleNamespace(
                bytes=archive, zip=home / "release.zip", folder=home / "reviews", alphas=alphas
            )
        )
    return _built[0]


@pytest.fixture
def offline(monkeypatch):
    """Fails the test if anything looks up a host, even if the error is swallowed."""
    asked = []

    def refuse(host, *_, **__):
        asked.append(host)
        raise OSError("Tests have no network.")

    for name in ("HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE"):
        monkeypatch.setenv(name, "1")
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    yield
    assert asked == []
