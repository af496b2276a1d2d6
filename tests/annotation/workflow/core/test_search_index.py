import pytest
from django.db import connection

from annotation.models import Item
from annotation.models.sql import search_tables
from annotation.workflow.core import long_texts, pacing, search_index
from annotation.workflow.core.transactions import locked

pytestmark = pytest.mark.database

ROWS = {
    "a": ("The parcel came LATE, again.", {"shop": "north", "stars": "10", "day": "2026-01-31"}),
    "b": ("Late delivery of a Straße café", {"shop": "south", "stars": 9, "day": "2025-12-01T10"}),
    "c": ("包裹已经损坏了 🙂", {"shop": "north", "stars": 4.5, "größe=": True, "2": "x"}),
    "d": ("พัสดุมาช้า lately, came late", {"stars": "2026-01-01", "day": "soon"}),
}
FOUND = [
    ({"words": "late"}, "abd"),
    ({"words": "late parcel"}, "a"),
    ({"words": "deliv"}, ""),
    ({"words": "deliv*"}, "b"),
    ({"words": '"came late"'}, "ad"),
    ({"words": '"late came"'}, ""),
    ({"words": "STRASSE cafe\u0301"}, "b"),
    ({"words": "损坏"}, "c"),
    ({"words": "坏"}, "c"),
    ({"words": "已经损坏"}, "c"),
    ({"words": "包坏"}, ""),
    ({"words": "ช้า"}, "d"),
    ({"words": "🙂"}, "c"),
    ({"words": "c"}, "c"),
    ({"words": "' OR \" & *"}, ""),
    ({"pattern": r"\blate\b,"}, "a"),
    ({"metadata": "shop=north"}, "ac"),
    ({"metadata": "shop!=north"}, "bd"),
    ({"metadata": "shop="}, "d"),
    ({"metadata": "stars=9"}, "b"),
    ({"metadata": "stars=4.5"}, "c"),
    ({"metadata": "stars>=9"}, "ab"),
    ({"metadata": r"größe\==true"}, "c"),
    ({"metadata": "2=x"}, "c"),
    ({"metadata": "day>=2025-12-01"}, "ab"),
    ({"metadata": ["day>=2025-12-02", "day<=2026-01-31"]}, "a"),
    ({"metadata": "day<=2025-12-01"}, "b"),
    ({"metadata": ["day>=2026-01-01", "day<=2025-01-01"]}, ""),
    ({"metadata": "shop=north", "words": "late"}, "a"),
]


def found(team, **query):
    return "".join(row["id"] for row in team.lead.rows("items/", **query))


def add_rows(team):
    team.upload([{"id": uid, "text": text, **more} for uid, (text, more) in ROWS.items()])


def test_a_search_finds_the_same_before_and_after_indexing(team, monkeypatch):
    def check():
        assert [(query, found(team, **query)) for query, _ in FOUND] == FOUND

    add_rows(team)
    check()
    with monkeypatch.context() as patch:
        patch.setattr(search_index, "MAX_WAITING", 0)
        check()
    search_index.poll()
    assert search_index.waiting(team.project) == []
    check()
    monkeypatch.setattr(search_index, "FEW", 0)
    check()


def test_the_index_follows_changes_and_keeps_nothing_of_an_undone_import(team):
    add_rows(team)
    search_index.poll()
    Item.objects.filter(uid="a").update(text="Prompt", metadata={"shop": "west"})
    for _ in range(2):
        assert found(team, words="parcel") == ""
        assert found(team, words="prompt") == found(team, metadata="shop=west") == "a"
        search_index.poll()
    team.lead.delete(f"imports/{team.project.imports.get().pk}/")
    with connection.cursor() as cursor:
        cursor.execute("SELECT item FROM search_terms UNION ALL SELECT item FROM search_queue")
        assert cursor.fetchall() == []


def test_a_text_too_long_for_the_index_is_still_found(team, monkeypatch):
    monkeypatch.setattr(search_index, "MAX_TERMS_SIZE", 10)
    add_rows(team)
    search_index.poll()
    assert found(team, words="parcel") == "a"


def test_the_index_starts_afresh_if_a_migration_dropped_a_trigger(team):
    add_rows(team)
    search_index.poll()
    with connection.cursor() as cursor:
        on = " ON annotation_item" * (connection.vendor == "postgresql")
        cursor.execute(f"DROP TRIGGER search_changed{on}")
    Item.objects.filter(uid="a").update(text="Prompt")
    search_tables.install("default")
    search_index.poll()
    assert found(team, words="prompt") == "a"


def test_a_bad_or_slow_condition_is_refused_with_its_field(team, monkeypatch):
    monkeypatch.setattr("annotation.formats.text.patterns.SECONDS_PER_TEXT", 0.02)
    team.upload([{"text": "a" * 80 + "!"}])
    assert "stopped" in team.lead.get("items/", 400, pattern="(a|aa)+$")["pattern"][0]
    bad = {"pattern": "(", "metadata": "stars>=many", "annotator": "nobody", "model": "auto"}
    for field, value in bad.items():
        assert list(team.lead.get("items/", 400, **{field: value})) == [field]


def test_a_range_on_values_in_another_spelling_is_refused(team):
    team.upload([{"text": "Fine.", "day": "31/01/2026", "price": "1,5"}])
    for condition in ("day>=2026-01-01", "price<=2"):
        assert "needs them written like" in str(team.lead.get("items/", 400, metadata=condition))


def test_a_text_that_changes_while_its_terms_are_found_is_indexed_as_it_is_now(team, monkeypatch):
    def change_and_lock(project):
        Item.objects.filter(uid="a").update(text="Prompt")
        Item.objects.filter(uid="b").update(metadata={"shop": "west"})
        return locked(project)

    add_rows(team)
    monkeypatch.setattr(search_index, "locked", change_and_lock)
    assert search_index.index_some(team.project) == len(ROWS)
    assert search_index.waiting(team.project) == []
    assert (found(team, words="prompt"), found(team, words="parcel")) == ("a", "")
    assert found(team, metadata="shop=west") == "b"


@pytest.mark.parametrize(("is_labeling", "rests"), [(False, 0), (True, len(ROWS) - 1)])
def test_the_indexer_rests_between_steps_only_for_annotators(team, monkeypatch, is_labeling, rests):
    add_rows(team)
    slept = []
    monkeypatch.setattr(long_texts, "BATCH_CHARACTERS", 1)
    monkeypatch.setattr(pacing, "labeled_within", lambda period: is_labeling)
    monkeypatch.setattr(search_index.time, "sleep", slept.append)
    search_index.poll()
    assert (len(slept), search_index.waiting(team.project)) == (rests, [])
