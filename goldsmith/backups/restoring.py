"""Fills an empty site from a backup: with all of it, or with nothing."""

from contextlib import ExitStack
from typing import IO

from django.core.exceptions import ValidationError
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import DataError, IntegrityError, ProgrammingError, connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import F

from annotation.errors import Refusal
from annotation.models import Delivery, Webhook
from goldsmith import boot
from goldsmith.backups import archive, tables
from goldsmith.backups.archive import BackupReader, Damaged, Manifest

SIGNS_OF_USE = ("auth_user", "annotation_project")
BAD_VALUES = (
    DataError,
    IntegrityError,
    ProgrammingError,
    ValidationError,
    TypeError,
    OverflowError,
)


def restore(file: IO[bytes]) -> Manifest:
    """The tables are made as they were at the backup, filled, and then migrated to today's."""
    backup = BackupReader(file)
    migrations = [(app, name) for app, name in backup.manifest.migrations]
    if tables.unknown(migrations):
        raise Refusal(archive.NEWER)
    then = tables.after(migrations)
    kept = {name: table for name, table in then.items() if name not in tables.LEFT_OUT}
    expected = {name: tables.columns(table) for name, table in kept.items()}
    if backup.manifest.columns != expected or not kept.keys() >= set(SIGNS_OF_USE):
        raise Damaged("its tables are not those of the Goldsmith that it names")
    with boot.schema_lock():
        _require_empty()
        backup.verify()
        _make_tables(migrations)
        with ExitStack() as undo:
            for name in backup.manifest.files:
                _store(backup, name, undo)
            _require_empty()  # a server that was left running may have let someone in meanwhile
            try:
                with tables.replacing(list(then.values())):
                    for name, table in kept.items():
                        tables.write(table, backup.rows(name))
                    _pause_webhooks(kept)
            except BAD_VALUES as error:
                raise Damaged(f"the database refuses its rows ({error})") from None
            undo.pop_all()
        call_command("migrate", verbosity=0, interactive=False)
    return backup.manifest


def _pause_webhooks(kept: dict[str, tables.Table]) -> None:
    """The site may be a copy for trying things out, which the real receivers must not hear from."""
    if webhooks := kept.get(Webhook._meta.db_table):
        webhooks._base_manager.filter(paused_by="").update(paused_by=Webhook.Pause.RESTORED)
        urgent = kept[Delivery._meta.db_table]._base_manager.filter(due_at=Delivery.AT_ONCE)
        urgent.update(due_at=F("created_at"))  # or they would pass the pause


def _require_empty() -> None:
    with connection.cursor() as cursor:
        for table in set(SIGNS_OF_USE) & set(connection.introspection.table_names()):
            cursor.execute(f"SELECT 1 FROM {table} LIMIT 1")
            if cursor.fetchone():
                raise Refusal(
                    "This site has accounts or projects, and a restore replaces nothing. Point "
                    "GOLDSMITH_DATA_DIR or GOLDSMITH_DATABASE_URL at a new folder or database."
                )


def _make_tables(migrations: list[tables.Migration]) -> None:
    """An empty site that has been started has today's tables, which may be too new."""
    applied = tables.applied()
    if tables.unknown(applied):
        raise Refusal("This database belongs to another program or a newer Goldsmith.")
    if set(tables.nodes(applied)) - set(migrations):
        with connection.schema_editor() as editor:
            for table in tables.after(applied).values():
                if not table._meta.auto_created:
                    editor.delete_model(table)
            MigrationRecorder(connection).flush()
    executor = MigrationExecutor(connection)
    graph, done = executor.loader.graph, executor.loader.applied_migrations
    order = [key for node in tables.nodes(migrations) for key in graph.forwards_plan(node)]
    executor.migrate([], [(graph.nodes[k], False) for k in dict.fromkeys(order) if k not in done])


def _store(backup: BackupReader, name: str, undo: ExitStack) -> None:
    """The file may be there already, when only the database moves."""
    member = archive.file_member(name)
    if default_storage.exists(name):
        with default_storage.open(name, "rb") as present:
            if archive.checksum_of(present) == backup.manifest.sha256[member]:
                return
        raise Refusal(f"Another file is stored as {name} already. Restore into empty storage.")
    undo.callback(default_storage.delete, name)
    with backup.open(member) as packed:
        default_storage.save(name, File(packed))
