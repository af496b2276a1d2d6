"""Tells webhooks which items got gold, and which lost it."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from urllib.parse import quote

from annotation import announcements
from annotation.kinds import Stored
from annotation.models import Project, WebhookEvent
from annotation.models.sql.statements import Statement, execute

EVENTS = {WebhookEvent.ITEM_SETTLED, WebhookEvent.ITEM_UNSETTLED}
# In one message: as many ids as a page of the API has, and as fit into the address that fetches
# them, of which nginx and Apache take 8 kB. The body is then within the standard's 20 kB.
MAX_ITEMS = 100
MAX_QUERY_BYTES = 7_000

GoldById = dict[str, dict[str, Stored]]  # by the item's own id, and then by question


@contextmanager
def announcing(project: Project, items: Sequence[int]) -> Iterator[None]:
    """Wrap whatever writes or deletes the gold of these item keys, under the project's lock.

    Gold is worked out again far more often than it changes, so before and after are compared.
    """
    listeners = announcements.listeners(project) if project.site_has_webhooks else {}
    if not any(EVENTS.intersection(events) for events in listeners.values()):
        yield
        return
    before = _gold(items)
    yield
    after = _gold(items)
    settled = [uid for uid, gold in after.items() if _adds(gold, before.get(uid, {}))]
    unsettled = [uid for uid, gold in before.items() if gold.keys() - after.get(uid, {}).keys()]
    for event, ids in (
        (WebhookEvent.ITEM_UNSETTLED, unsettled),
        (WebhookEvent.ITEM_SETTLED, settled),
    ):
        announcements.announce_to(listeners, project, event, [{"items": x} for x in _parts(ids)])


def _gold(items: Sequence[int]) -> GoldById:
    sql = """
        SELECT item.uid, gold.question_id, CAST(gold.value AS text)
        FROM annotation_gold gold JOIN annotation_item item ON item.id = gold.item_id
        WHERE gold.item_id IN :items ORDER BY gold.item_id
    """
    found: GoldById = defaultdict(dict)
    for uid, question, value in execute(Statement(sql, {"items": list(items)})):
        found[uid][question] = json.loads(value)
    return found


def _adds(gold: dict[str, Stored], earlier: dict[str, Stored]) -> bool:
    return any(value != earlier.get(question) for question, value in gold.items())


def _parts(ids: list[str]) -> Iterator[list[str]]:
    part: list[str] = []
    size = 0
    for uid in ids:
        length = len(f"&ids={quote(uid, safe='')}")
        if len(part) == MAX_ITEMS or size + length > MAX_QUERY_BYTES:
            yield part
            part, size = [], 0
        part.append(uid)
        size += length
    if part:
        yield part
