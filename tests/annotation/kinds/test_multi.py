import pytest

from annotation.kinds import KINDS
from annotation.stats.report import build_report
from tests.annotation.kinds.samples import gold, prefill, question, shown, stored, votes

ASKED = question("multi")


def test_order_case_and_repeats_do_not_change_an_answer():
    assert stored(ASKED, ["red", "BLUE", "red"]) == stored(ASKED, ["blue", "red"])


def test_none_apply_is_an_answer_that_can_win():
    assert gold(ASKED, [], [], ["red"]) == []
    assert shown(ASKED, []) == [("", "none apply")]


def test_each_label_needs_its_own_majority():
    assert gold(ASKED, ["red", "green"], ["red", "blue"], ["green"]) == ["red", "green"]
    assert gold(ASKED, ["red"], ["green"], ["blue"]) == []


def test_a_tie_on_one_label_is_a_dispute_that_starts_from_the_others():
    assert gold(ASKED, ["red", "green"], ["red"]) == "dispute"
    assert prefill(ASKED, ["red", "green"], ["red"]) == ["red"]
    assert prefill(ASKED, ["green"], ["red"]) is None


def test_alpha_uses_masi_and_is_given_for_each_label():
    items = [[["red"], ["red", "green"]], [[], []]]
    judgments = KINDS["multi"].judgments(votes(ASKED, items), ASKED)
    report = build_report(judgments, level=KINDS["multi"].level(ASKED))
    # The two sets are 1 - 1/2 * 2/3 apart, and each is 1 from both empty answers.
    observed, expected = 2 * (2 / 3) / 4, 2 * (2 / 3 + 4) / 12
    assert report.headline.value == pytest.approx(1 - observed / expected)
    assert {row.label: row.alpha.value for row in report.labels} == {"green": 0, "red": 1}
