from collections import Counter, defaultdict
from datetime import timedelta
from itertools import islice

import pytest
from django.db import connection
from django.utils import timezone

from annotation.models import Assignment, Entry, Item
from annotation.models.sql import new_rows
from annotation.workflow.annotate import enrolment
from annotation.workflow.core import pacing
from annotation.workflow.imports.items import staging

pytestmark = pytest.mark.database


def test_batches_grow_only_while_nobody_is_labeling(team):
    team.add_items(2)
    team.open_main()
    sizes = pacing.batch_sizes(10)
    assert list(islice(sizes, 6)) == [10, 10, 10, 10, 10, 50]
    team.ann.take()
    assert next(sizes) == 10
    Assignment.objects.update(leased_at=timezone.now() - timedelta(minutes=6))
    assert next(sizes) == 50


def test_batches_of_every_size_keep_rows_ties_and_the_plan(team, monkeypatch):
    for module in (staging, enrolment):
        monkeypatch.setattr(module, "BATCH", 5)
    monkeypatch.setattr(new_rows, "_MANY_ROWS", 10)
    monkeypatch.setattr(new_rows, "_FEW_ROWS", 3)
    rows = [
        {"id": f"i{n}", "text": f"Text {n % 70}", "group": f"g{n % 9}" * (n % 4 == 0), "n": n}
        for n in range(99)
    ]
    result = team.upload([*rows, rows[0]])["result"]
    assert (result["added"], result["duplicates"], result["known"]) == (99, 29, 1)
    items = list(Item.objects.order_by("pk"))
    stored = [{"id": i.uid, "text": i.text, "group": i.group, **i.metadata} for i in items]
    assert stored == rows
    splits = defaultdict(set)
    for item in items:
        for tie in filter(None, (item.text, item.group)):
            splits[tie].add(item.split)
    assert {len(each) for each in splits.values()} == {1}

    items.pop(40).delete()  # a gap among the keys
    Item.objects.filter(uid="i60").update(excluded=True)
    team.open_main(overlap=2)
    entries = Entry.objects.order_by("item").values_list("item", "planned", "free", "blind")
    assert list(entries) == [(i.pk, 2, 2 * (i.uid != "i60"), i.split != "train") for i in items]
    assert team.project.rounds.get().enrolled == Counter(i.split for i in items if i.uid != "i60")


@pytest.mark.django_db(transaction=True)
def test_bulk_writes_leave_the_connection_as_it_was():
    if connection.vendor != "sqlite":
        pytest.skip("Only SQLite is set up differently.")

    def settings():
        run = connection.cursor().execute
        return [run(f"PRAGMA {name}").fetchone() for name in pacing._BULK_PRAGMAS]

    before = settings()
    with pytest.raises(KeyError), pacing.bulk_writes():  # noqa: PT012
        assert settings() != before
        raise KeyError
    assert settings() == before
