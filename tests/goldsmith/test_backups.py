import hashlib
import io
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from zipfile import ZipFile

import pytest
from click.testing import CliRunner
from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import connection

from annotation.models import Annotation, Entry, Upload
from annotation.workflow.core import search_index
from annotation.workflow.webhooks import sending
from goldsmith import boot
from goldsmith.backups import making, tables
from goldsmith.cli import main
from tests.support import holdings, schemas
from tests.support.people import PASSWORD, Person
from tests.support.receiver import Receiver
from tests.support.server import GOLDSMITH, PATIENCE, environment

MADE_BY_MIGRATING = ("contenttypes.ContentType", "auth.Permission")


@pytest.fixture
def goldsmith(site, monkeypatch):
    """Runs a command in this process, and returns what it says."""
    monkeypatch.setattr(boot, "setup", lambda: None)
    monkeypatch.setattr(making, "PAUSE_SECONDS", 0)

    def run(*words, fails=False):
        result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
        assert result.exit_code == fails, result.output
        return result.output

    return run


@pytest.fixture
def empty(settings, tmp_path):
    def empty_the_site():
        call_command("flush", interactive=False, inhibit_post_migrate=True)
        with connection.cursor() as cursor:  # PostgreSQL's TRUNCATE fires no trigger
            cursor.execute("DELETE FROM search_terms")
            cursor.execute("DELETE FROM search_queue")
        settings.MEDIA_ROOT = tmp_path / "new-files"

    return empty_the_site


@pytest.fixture
def file(tmp_path):
    return tmp_path / "site.zip"


def meanwhile(action):
    """On a connection of its own. It would time out if the backup held a lock."""

    def run():
        try:
            action()
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        pool.submit(run).result(PATIENCE)


def test_a_site_moves_to_the_other_engine_and_back_unchanged(
    team, goldsmith, empty, file, tmp_path, postgres
):
    holdings.fill(team)
    rows, files = holdings.all_rows(MADE_BY_MIGRATING), holdings.all_files()
    assert "1 project, 9 items, 6 annotations, 3 accounts" in goldsmith("backup", file)
    assert file.stat().st_mode & 0o777 == 0o600

    if connection.vendor == "sqlite":
        url = postgres.migrated_database()
    else:
        schemas.copy_sqlite(tmp_path / "other.sqlite3")
        url = f"sqlite:///{tmp_path}/other.sqlite3"
    other = {"env": environment(tmp_path / "other", GOLDSMITH_DATABASE_URL=url), "check": True}
    subprocess.run([*GOLDSMITH, "restore", "-"], input=file.read_bytes(), **other)
    subprocess.run([*GOLDSMITH, "user", "add", "newcomer"], **other)  # with a key of its own
    file.write_bytes(subprocess.check_output([*GOLDSMITH, "backup", "-"], env=other["env"]))
    empty()
    goldsmith("restore", file)

    restored = holdings.all_rows(MADE_BY_MIGRATING)
    assert restored["auth.User"][-1]["username"] == "newcomer"
    for label in ("auth.User", "annotation.Link", "annotation.AccountEvent"):
        del restored[label][len(rows[label]) :]
    assert restored == rows
    assert holdings.all_files() == files
    assert User.objects.get(username="ann").check_password(PASSWORD)
    search_index.poll()
    assert [row["id"] for row in team.lead.rows("items/", words="number")] == ["i0", "i1"]
    team.add_items(1)  # by the lead's old token
    assert len(team.export("items")) == 10


def test_a_restored_site_keeps_its_webhooks_and_sends_nothing_until_they_are_resumed(
    team, goldsmith, empty, file
):
    admin = Person("root", admin=True)
    with Receiver() as receiver:
        hook = admin.post("/webhooks/", name="A", address=receiver.address, projects=["reviews"])
        path = f"/webhooks/{hook['id']}/"
        admin.post(f"{path}test/")
        goldsmith("backup", file)
        empty()
        assert "Webhooks are paused" in goldsmith("restore", file)
        assert (admin.get(path)["paused_by"], sending.poll()) == ("restored", [])
        assert admin.patch(path, paused=False)["projects"] == ["reviews"]
        (thread,) = sending.poll()
        thread.join(PATIENCE)
    assert [each.verified(hook["secret"])["type"] for each in receiver.messages] == ["webhook.test"]


def test_a_backup_shows_one_moment_while_people_go_on_labeling(
    team, goldsmith, empty, file, monkeypatch
):
    team.add_items(4)
    team.open_main()
    team.ann.label(count=1)
    read = tables.read

    def read_while_ann_answers(table):
        if table.__name__ in ("Annotation", "Entry", "Gold"):
            meanwhile(lambda: team.ann.label(count=1))
        return read(table)

    monkeypatch.setattr(tables, "read", read_while_ann_answers)
    goldsmith("backup", file)
    assert Annotation.objects.count() == 4
    empty()
    goldsmith("restore", file)

    assert Annotation.objects.count() == Entry.objects.filter(answered=1).count() == 1
    assert len(team.gold()) == 1
    assert len(team.ann.label()) == 3


def test_a_file_that_goes_during_a_backup_takes_its_row_along_and_a_lost_one_is_named(
    team, goldsmith, file, monkeypatch
):
    for name in "abc":
        team.store("text\nHello.\n", f"{name}.csv")
    tidied, lost, kept = Upload.objects.order_by("pk")
    default_storage.delete(lost.file.name)
    file_names = tables.file_names

    def list_then_tidy(present):
        names = file_names(present)
        meanwhile(Upload.objects.filter(pk=tidied.pk).delete)
        default_storage.delete(tidied.file.name)
        return names

    monkeypatch.setattr(tables, "file_names", list_then_tidy)
    assert f"has lost {lost.file.name}" in goldsmith("backup", file)

    manifest = json.loads(ZipFile(file).read("manifest.json"))
    assert manifest["rows"]["annotation_upload"] == 2
    assert (manifest["files"], manifest["lost_files"]) == ([kept.file.name], [lost.file.name])


def test_a_backup_replaces_only_a_backup_and_only_by_a_whole_one(
    team, goldsmith, file, monkeypatch
):
    file.write_text("My thesis.")
    assert "is no backup" in goldsmith("backup", file, fails=True)
    file.unlink()
    goldsmith("backup", file)
    before = file.read_bytes()

    def full_disk(table):
        raise OSError("No space left on device")

    monkeypatch.setattr(tables, "read", full_disk)
    assert "No space left" in goldsmith("backup", file, fails=True)
    assert {each: each.read_bytes() for each in file.parent.glob("site*")} == {file: before}


def test_a_backup_from_an_older_schema_is_migrated(team, goldsmith, empty, file):
    team.add_items(2)
    today = tables.applied()
    call_command("migrate", "axes", "0001", verbosity=0)
    try:
        goldsmith("backup", file)
    finally:
        call_command("migrate", verbosity=0)
    empty()
    goldsmith("restore", file)

    assert tables.applied() == today
    assert len(team.export("items")) == 2


def altered(content, *, members=(), sign=False, **fields):
    """With `sign`, the checksums are made to match."""
    with ZipFile(io.BytesIO(content)) as original:
        all_members = {name: original.read(name) for name in original.namelist()} | dict(members)
    manifest = json.loads(all_members["manifest.json"]) | fields
    if sign:
        manifest["sha256"] = {k: hashlib.sha256(v).hexdigest() for k, v in all_members.items()}
    with ZipFile(out := io.BytesIO(), "w") as copy:
        for name, member in (all_members | {"manifest.json": json.dumps(manifest)}).items():
            copy.writestr(name, member)
    return out.getvalue()


def test_a_restore_that_is_refused_says_why_and_leaves_nothing(team, goldsmith, empty, file):
    team.add_items(2)
    goldsmith("backup", file)
    assert "has accounts or projects" in goldsmith("restore", file, fails=True)
    good, items = file.read_bytes(), "tables/annotation_item.jsonl"
    manifest = json.loads(ZipFile(file).read("manifest.json"))
    no_imports = {"tables/annotation_import.jsonl": b""}
    cases = [
        ("cut short", good[: len(good) // 2]),
        ("not a Goldsmith backup", altered(good, kind="release")),
        ("newer Goldsmith", altered(good, format=2)),
        ("newer Goldsmith", altered(good, migrations=[["annotation", "9999_later"]])),
        ("manifest is incomplete", altered(good, rows=None)),
        ("outside the storage", altered(good, files=["../secret-key"])),
        ("its tables are not", altered(good, columns={"x; DROP TABLE y": ["id"]})),
        ("does not match its checksum", altered(good, members={items: b"[]\n"})),
        ("wrong columns", altered(good, members={items: b"[]\n"}, sign=True)),
        (
            "refuses its rows",
            altered(
                good,
                members=no_imports,
                sign=True,
                rows=manifest["rows"] | {"annotation_import": 0},
            ),
        ),
    ]
    empty()
    for reason, content in cases:
        file.write_bytes(content)
        assert reason in goldsmith("restore", file, fails=True)
        assert (User.objects.count(), holdings.all_files()) == (0, {})
