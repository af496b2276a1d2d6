"""Lets ordinary answers and leases go on side by side, on PostgreSQL.

They share the project's lock, which all other work takes for itself. While it is shared, only two
things happen: a held lease is answered, under the row locks of that lease and its entry, and free
places are leased, by one request at a time. These write different columns. Any step beyond them
calls `require_exclusive_lock`, and the work then starts again under the exclusive lock.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from django.db import connection, transaction

from annotation.access import Can, require
from annotation.announcements import HAS_WEBHOOKS
from annotation.models import Annotator, Project
from annotation.models.sql.rows import select
from annotation.models.sql.statements import Statement
from annotation.workflow.core.transactions import PROJECT_LOCKS, NeedsExclusiveLock, acting, shared

T = TypeVar("T")

QUEUE_LOCKS = PROJECT_LOCKS + 1
# Plans are kept, so one that scans a table because it is small today would soon be slow.
PLANNING = {"enable_seqscan": "off", "jit": "off", "plan_cache_mode": "force_generic_plan"}
BEGINNING = f"SELECT pg_advisory_xact_lock_shared({PROJECT_LOCKS}, :project)" + "".join(
    f", set_config('{name}', '{value}', true)" for name, value in PLANNING.items()
)
QUEUE_LOCK = f"SELECT pg_advisory_xact_lock({QUEUE_LOCKS}, :project)"


def labeling(actor: Annotator, work: Callable[[Project], T], *, leasing: bool = False) -> T:
    """Like `work` inside `acting`. It may be run twice, the first time to no effect."""
    require(actor, Can.LABEL)
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        with suppress(NeedsExclusiveLock), transaction.atomic(), shared():
            key = {"project": actor.project_id}
            locks = [Statement(sql, key) for sql in [BEGINNING] + [QUEUE_LOCK] * leasing]
            unarchived = "WHERE id = :project AND archived_at IS NULL"
            if found := select(Project, unarchived, key, extra=HAS_WEBHOOKS, before=locks):
                vars(actor.project).update(vars(found[0]))
                return work(actor.project)
    with acting(actor, Can.LABEL) as project:
        return work(project)
