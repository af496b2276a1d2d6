import pytest

from annotation.kinds import KINDS, BadValue, Passage
from annotation.stats.report import build_report
from tests.annotation.kinds.samples import gold, prefill, question, shown, stored, votes

ASKED = question("tokens", "DNV")


def test_each_token_has_its_own_majority():
    assert gold(ASKED, list("DNN"), list("DVV"), list("NNV")) == list("DNV")


def test_a_tie_on_one_token_is_a_dispute_that_starts_with_a_gap_there():
    assert gold(ASKED, list("DNN"), list("DVN")) == "dispute"
    assert prefill(ASKED, list("DNN"), list("DVN")) == ["D", None, "N"]


def test_an_item_without_tokens_cannot_be_tagged():
    with pytest.raises(BadValue, match="no tokens"):
        stored(ASKED, [], passage=Passage("nice cake"))


def test_neighbours_with_one_tag_are_shown_together():
    assert shown(ASKED, list("DNN")) == [("🙂", "D"), ("nice cake", "N")]


def test_agreement_compares_tokens_and_counts_texts():
    items = [[list("DNV"), list("DNN")], [list("DNV"), list("DNV")]]
    report = build_report(KINDS["tokens"].judgments(votes(ASKED, items), ASKED))
    assert report.coefficients["percent_agreement"].value == pytest.approx(5 / 6)
    assert (report.unit, report.headline.n) == ("text", 2)
