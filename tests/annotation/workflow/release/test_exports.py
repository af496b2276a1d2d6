import pytest

from annotation.formats import excel

ITEMS = [
    {
        "id": "007",
        "text": "🙂 a line\u2028and\r\nmore ",
        "group": "=g",
        "split": "test",
        "context": {"z": "last", "a": "=1+1"},
        "metadata": {"n": 2**70, "x": 1.0, "deep": {"list": [1, "a", None], "none": {}}},
        "target": {"start": 4, "end": 8},
        "lemma": "line",
        "tokens": [[0, 1], [2, 3], [4, 8]],
    },
    {"id": "7", "text": "NA", "metadata": {"n": 1, "x": 1, "text": "hidden", "id": None}},
    {"id": "'=x", "text": "'=1+1 _x000D_", "metadata": {"metadata": {"a": True}}},
    {"id": "waiting", "text": ""},
]


@pytest.mark.parametrize("extension", ["jsonl", "parquet", "csv", "xlsx"])
def test_every_part_of_an_item_survives_an_export_and_an_import(team, extension):
    team.upload(ITEMS)
    before = team.lead.download("exports/items.jsonl")
    for given, item in zip(ITEMS, team.export("items"), strict=True):
        assert given.items() <= item.items()
    file = team.lead.download(f"exports/items.{extension}")
    assert team.upload(file, f"items.{extension}")["result"]["known"] == len(ITEMS)
    team.lead.slug = team.lead.post("/projects/", name="Copy")["slug"]
    team.upload(file, f"items.{extension}")
    assert team.lead.download("exports/items.jsonl") == before


def test_an_export_that_excel_cannot_hold_is_refused_with_the_way_out(team):
    team.upload([{"text": "a" * (excel.MAX_CELL_LENGTH + 1)}])
    assert "Export as CSV" in team.lead.get("exports/items.xlsx", 409)["detail"]
