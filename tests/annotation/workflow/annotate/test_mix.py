from collections import Counter

import pytest
from django.db import connection

from annotation.models import Entry, Round
from annotation.workflow.annotate import mix, queue
from tests.annotation.api.test_costs import queries
from tests.support.suggestions import prioritise, suggest


def start(team, train, validation, test):
    uids = team.add_items(train)
    for count, split in ((validation, "validation"), (test, "test")):
        if count:
            team.add_items(count, split)
    team.open_main()
    prioritise(team, uids[:400])


def serve(team, count):
    return [each.entry for each in queue.take(team.ann.actor, count)]


def sorts(entries):
    return Counter((entry.item.split, entry.picked) for entry in entries)


def test_held_out_items_come_early_and_then_at_their_share_of_the_round(team):
    start(team, 1260, 70, 70)
    served = serve(team, 520)
    first, later = sorts(served[:300]), sorts(served[320:])
    for split in mix.HELD_OUT:
        assert first[split, "random"] == pytest.approx(50, abs=2)
        assert later[split, "random"] == pytest.approx(200 * 0.05, abs=2)
        ranks = [entry.rank for entry in served if entry.item.split == split]
        every = Entry.objects.filter(item__split=split).order_by("rank")
        assert ranks == list(every.values_list("rank", flat=True)[: len(ranks)])
    for stretch in (first, later):
        assert stretch["train", "model"] == pytest.approx(2 * stretch["train", "random"], abs=3)
    assert not any(entry.picked == "model" and entry.held_out for entry in served)


def test_every_item_is_served_once_though_some_lines_run_dry(team):
    start(team, 12, 3, 0)
    team.lead.patch("items/i12/", excluded=True)
    served = [entry.item.uid for entry in serve(team, 100)]
    assert sorted(served) == sorted(f"i{n}" for n in range(15) if n != 12)


def test_a_test_set_that_arrives_late_is_mixed_in_too(team):
    start(team, 200, 0, 0)
    serve(team, 30)
    team.add_items(10, "test")
    assert sorts(serve(team, 60)[30:])["test", "random"] == pytest.approx(5, abs=1)


def test_without_a_model_the_order_is_plainly_random(team):
    start(team, 30, 3, 3)
    prioritise(team, [])
    ranks = [entry.rank for entry in serve(team, 36)]
    assert (len(ranks), ranks) == (36, sorted(ranks))


def test_taking_an_item_costs_no_more_queries_while_a_model_picks(team):
    start(team, 30, 2, 0)
    suggest(team, "negative")
    team.ann.label(count=1)
    costs = set()
    for _ in range(12):
        costs.add(queries(team.ann.take))
        team.ann.label(count=1)
    assert max(costs) == {"sqlite": 11, "postgresql": 9}[connection.vendor]


def test_the_next_held_out_item_is_found_by_its_index(team):
    start(team, 5, 2, 2)
    if connection.vendor == "sqlite":  # PostgreSQL rightly scans so small a table
        plan = mix.of_split(Round.objects.get().pk, "test").order_by("rank")[:1].explain()
        assert "fresh_held_out_entries" in plan
        assert "ORDER BY" not in plan  # which would sort the whole split
