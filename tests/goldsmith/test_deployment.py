"""No Docker runs in the tests. These keep its files in step with what they start."""

import json
import re
import shlex
import socket
import subprocess
import tomllib
from datetime import timedelta
from pathlib import Path

import psycopg
import pytest
import yaml
from click.testing import CliRunner
from django.core.exceptions import ImproperlyConfigured
from django.utils import timezone

from annotation.models import Worker
from goldsmith import boot
from goldsmith.cli import main
from goldsmith.settings import services
from tests.support.server import GOLDSMITH, environment, wait_for

ROOT = Path(__file__).parents[2]
DOCKERFILE = (ROOT / "Dockerfile").read_text()
COMPOSE = (ROOT / "docker-compose.yml").read_text()
SERVICES = yaml.safe_load(re.sub(r"\$\{\w+:-([\w.]+)\}", r"\1", COMPOSE))["services"]


def test_compose_names_only_settings_that_exist_and_are_documented():
    source = "".join(path.read_text() for path in (ROOT / "goldsmith/settings").glob("*.py"))
    docs = "".join((ROOT / f"docs/admins/{n}.md").read_text() for n in ("running", "sign-on"))
    for name in set(re.findall(r"GOLDSMITH_(\w+)", COMPOSE + DOCKERFILE)):
        assert f'("{name}"' in source
        assert f"`GOLDSMITH_{name}`" in docs


def test_the_containers_commands_exist():
    for words in (
        shlex.split(SERVICES["web"]["command"]),
        shlex.split(SERVICES["worker"]["command"]),
        SERVICES["worker"]["healthcheck"]["test"][1:],
        json.loads(DOCKERFILE.rpartition("\nCMD ")[2]),
    ):
        program, name, *options = words
        assert program == "goldsmith"
        main.get_command(None, name).make_context(name, options)  # raises on an unknown option


def test_the_web_container_is_told_the_address_at_which_it_is_published():
    web = yaml.safe_load(COMPOSE)["services"]["web"]
    (mapping,) = web["ports"]
    assert f"--published-at {mapping.removesuffix(':8000')}" in web["command"]
    assert web["environment"]["GOLDSMITH_URL"] is None  # a default would outrank that address


def test_every_service_has_a_health_check_and_no_secret_has_a_default():
    assert all(service["healthcheck"]["test"] for service in SERVICES.values())
    for service in SERVICES.values():
        for name, value in service.get("environment", {}).items():
            if re.search("PASSWORD|SECRET", name):
                assert value is None or re.fullmatch(r"\$\{\w+:\?.*\}", value)


def test_the_image_is_built_from_all_that_the_wheel_needs():
    pyproject = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wheel = pyproject["tool"]["hatch"]["build"]["targets"]["wheel"]
    let_in = set(re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE))
    assert let_in >= {*wheel["packages"], *wheel["force-include"], pyproject["project"]["readme"]}


@pytest.mark.parametrize(
    ("url", "options"),
    [
        ("s3://labels", {"bucket_name": "labels", "location": ""}),
        ("s3://our.labels/a/b/", {"bucket_name": "our.labels", "location": "a/b"}),
        ("file:///mnt/our%20files", {"location": "/mnt/our files"}),
    ],
)
def test_a_storage_url_names_a_bucket_or_a_folder(url, options):
    assert services._storage_at(url)["OPTIONS"] == options


@pytest.mark.parametrize("url", ["/mnt/files", "s3://", "s3://key:secret@labels", "s3://a/../b"])
def test_any_other_storage_url_is_refused(url):
    with pytest.raises(ImproperlyConfigured, match="must look like s3://bucket/prefix"):
        services._storage_at(url)


def test_a_worker_is_healthy_while_its_own_heart_beats_and_the_broker_answers(
    db, redis, settings, monkeypatch
):
    monkeypatch.setattr(boot, "setup", lambda: None)
    settings.CELERY_BROKER_URL = redis.url
    now = timezone.now()
    Worker.objects.create(name="elsewhere:1", seen_at=now)
    here = Worker.objects.create(name=f"{socket.gethostname()}:1", seen_at=now - timedelta(hours=1))

    def check():
        result = CliRunner().invoke(main, ["worker", "--check"], catch_exceptions=False)
        return result.exit_code, result.output[:30]

    assert check() == (1, "Error: No worker on this host ")
    here.seen_at = now + timedelta(hours=1)
    here.save()
    assert check() == (0, "ok\n")
    redis.stop()
    assert check() == (1, "Error: The broker does not ans")


def test_a_start_waits_while_another_host_migrates(postgres_url, tmp_path):
    env = environment(tmp_path, GOLDSMITH_DATABASE_URL=postgres_url)
    with psycopg.connect(postgres_url, autocommit=True) as other_host:
        other_host.execute("SELECT pg_advisory_lock(%s)", [boot.SCHEMA_LOCK])
        with subprocess.Popen([*GOLDSMITH, "user", "add", "ann"], env=env) as start:
            waiting = "SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
            try:
                wait_for(lambda: other_host.execute(waiting).fetchone(), "the start to wait")
            finally:
                start.kill()
        tables = other_host.execute("SELECT 1 FROM pg_tables WHERE schemaname = 'public'")
        assert tables.fetchall() == []
