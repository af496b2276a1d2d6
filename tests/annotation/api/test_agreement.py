import csv

import pytest

from annotation.models import Annotation
from tests.support.agreement import label_sixty, truth


def summary(team, **query):
    report = team.lead.get("agreement/", **query)
    return report["judgments"], report["coefficients"]["percent_agreement"]["value"]


def test_the_report_its_filters_its_cells_and_its_files_tell_one_story(team):
    label_sixty(team)
    assert summary(team) == (180, pytest.approx(8 / 9))
    assert summary(team, annotator=["ann", "bob"]) == (120, 1)
    assert summary(team, annotator="cy") == summary(team, version=1) == summary(team)
    assert summary(team, field="shop", value="east") == (90, pytest.approx(7 / 9))
    assert summary(team, field="2020", value="1") == (90, 1)
    assert summary(team, version=0) == summary(team, field="shop", value="north") == (0, None)

    report = team.lead.get("agreement/")
    assert report["confusion"]["counts"][1][2] == 20
    assert sum(period["alpha"]["n"] for period in report["timeline"]["periods"]) == 60
    pair = {"first": "negative", "second": "neutral"}
    cell = team.lead.get("agreement/items/", **pair, limit=6)
    rest = team.lead.client.get(cell["next"]).json()
    found = {row["item"]["id"] for row in cell["results"] + rest["results"]}
    assert (found, cell["count"], rest["next"]) == ({f"i{n}" for n in range(2, 60, 6)}, 10, None)
    assert cell["results"][0]["answers"] == {"ann": "neutral", "bob": "neutral", "cy": "negative"}
    assert team.lead.get("agreement/items/", **pair, field="shop", value="west")["count"] == 0

    table = team.lead.download("agreement/report.csv").decode("utf-8-sig").splitlines()
    assert float(next(csv.DictReader(table))["value"]) == report["headline"]["value"]
    methods = team.lead.download("agreement/report.txt?annotator=ann&annotator=bob").decode()
    assert methods.startswith("2 annotators gave 120 judgments on 60 items")
    assert "limited to: answers by ann, bob." in methods
    assert rb"Percent agreement & $0.89$" in team.lead.download("agreement/report.tex")
    latex = team.lead.download("agreement/report.tex?field=shop&value=west").decode()
    assert "Limited to: items whose shop is ``west''. $n$ counts items.}" in latex
    table = team.lead.download("agreement/report.csv?annotator=ann&annotator=bob").decode()
    assert {row["filters"] for row in csv.DictReader(table.splitlines())} == {"answers by ann, bob"}
    page = team.lead.download("agreement/report.html").decode()
    assert report["verdict"]["sentence"] in page
    assert [w for w in ("<script", "<link", "src=", 'href="/', "url(", "<form") if w in page] == []


def test_answers_that_do_not_count_are_counted_and_stay_out_of_the_cells(team):
    team.add_items(6)
    team.open_main(2)
    team.ann.label(truth)
    team.bob.label("positive")
    Annotation.objects.filter(item__uid="i1").update(assisted=True)
    assert team.lead.get("agreement/")["left_out"] == {"assisted": 2}
    cell = team.lead.get("agreement/items/", first="positive", second="negative")
    assert [row["item"]["id"] for row in cell["results"]] == ["i4"]
    assert b"left out: 2 given with a suggestion" in team.lead.download("agreement/report.txt")


def test_each_pilot_has_its_own_alpha_even_after_revise(team):
    team.add_items(6)
    number = team.open_pilot(6)
    team.ann.label(truth)
    team.bob.label(truth)
    team.decide(number, "revise")
    report = team.lead.get("agreement/")
    assert (report["judgments"], report["left_out"]) == (0, {"pilot": 12})
    assert [(each["name"], each["alpha"]["value"]) for each in report["pilots"]] == [("Pilot 1", 1)]


def test_bad_filters_name_their_field_and_annotators_are_kept_out(team):
    team.add_items(1)
    team.open_main(2)
    team.ann.label()
    for field, query in [
        ("annotator", {"annotator": "nobody"}),
        ("version", {"version": 9}),
        ("value", {"field": "shop"}),
        ("field", {"field": "shop", "value": "east"}),
        ("question", {"question": "mood"}),
    ]:
        assert field in team.lead.get("agreement/", 400, **query)
    assert "second" in team.lead.get("agreement/items/", 400, first="positive", second="glad")
    same = {"first": "positive", "second": "positive"}
    assert "page" in team.lead.get("agreement/items/", 400, **same, page=2)
    team.lead.get("agreement/report.pdf", 404)
    for path in ("agreement/", "agreement/items/", "agreement/report.html"):
        team.ann.get(path, 403)
