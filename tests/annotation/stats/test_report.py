from datetime import datetime, timedelta

import numpy as np
import pytest

from annotation.stats import cells
from annotation.stats.agreement.alpha import krippendorff_alpha
from annotation.stats.change import change
from annotation.stats.diagnostics.confusion import items_in_cell
from annotation.stats.diagnostics.heatmap import pairwise
from annotation.stats.estimate import Estimate
from annotation.stats.estimation.proportions import wilson
from annotation.stats.judgments import Judgments
from annotation.stats.prose.verdict import judge
from annotation.stats.report import build_report
from tests.annotation.stats.samples import from_columns, from_ratings, simulated


def test_with_no_shared_items_everything_is_undefined():
    report = build_report(from_columns("x-", "-y")).as_json()
    reason = "there are no shared items, with answers from two annotators"
    assert list(report["coefficients"].values()) == [{"value": None, "reason": reason, "n": 0}] * 5
    assert report["verdict"]["state"] == "undefined"


def test_a_missing_answer_is_not_a_label():
    alpha = build_report(from_columns("x-y", "xy-", "-yy")).headline
    assert alpha == Estimate(1.0, None, None, 3, "an interval needs at least 5 items")


def test_kappa_uses_the_items_that_both_answered():
    kappa = build_report(from_columns("yynny", "ynnn-")).coefficients["cohen_kappa"]
    assert (kappa.value, kappa.n) == (0.5, 4)


def test_when_everyone_always_says_x_only_raw_agreement_is_defined():
    found = build_report(from_ratings(["xx"] * 10)).coefficients
    assert found.pop("percent_agreement").value == 1.0
    assert [estimate.value for estimate in found.values()] == [None] * 4
    assert "every answer is the same" in found["cohen_kappa"].reason


def test_skewed_labels_are_explained():
    report = build_report(from_ratings(["xx"] * 9 + ["xy"]))
    assert (report.headline.value, report.coefficients["percent_agreement"].value) == (0.0, 0.9)
    assert report.notes[0].startswith("The labels are skewed: 95% of the answers are “x”")


@pytest.mark.parametrize("block", [7, cells.BLOCK])
def test_rotating_pairs_are_matched_by_item(monkeypatch, block):
    monkeypatch.setattr(cells, "BLOCK", block)
    rows = ["xx-", "yy-"] * 10 + ["-xx", "-xy", "-yy", "-yy"] * 5 + ["x-y", "y-x"] * 2
    report = build_report(from_ratings(rows))
    kappa = report.coefficients["cohen_kappa"]
    assert (kappa.value, kappa.n) == (0.75, 40)
    assert report.pairwise.annotators == ["A", "B", "C"]
    values = [[cell and cell.value for cell in row] for row in report.pairwise.cells]
    assert values == [[None, 1.0, None], [1.0, None, 0.5], [None, 0.5, None]]


def test_the_heat_map_keeps_the_busiest_and_puts_the_weakest_last():
    judgments = from_ratings(simulated(80, [0.1, 0.9, 0.9, 0.9, 0.9]))
    heatmap = pairwise(judgments, most=4)
    assert (heatmap.annotators[-1], len(heatmap.cells), heatmap.hidden) == ("A", 4, 1)


def test_the_confusion_matrix_counts_pairs_and_opens_their_items():
    judgments = from_ratings(["xxx", "xy-", "xyy", "y--"])
    assert build_report(judgments).confusion.counts == [[3, 3], [3, 1]]
    assert (items_in_cell(judgments, 0, 1), items_in_cell(judgments, 1, 1)) == ([2, 1], [2])


def test_a_continuous_scale_has_no_confusion_matrix():
    report = build_report(from_ratings([(n, n + 0.5) for n in range(200)]), level="interval")
    assert (report.confusion, report.labels, report.verdict.state) == (None, [], "met")


def test_the_last_repeated_answer_counts_and_numbers_sort_by_value():
    judgments = Judgments.from_rows([(1, "A", "10"), (1, "A", "2"), (2, "A", float("nan"))])
    assert (judgments.categories, list(judgments.category)) == (("2", "10"), [0])
    assert judgments.repeats == 1


def test_answers_that_do_not_suit_are_refused_by_name():
    with pytest.raises(ValueError, match="“z” is not one of the labels: x, y"):
        from_ratings(["xz"], ["x", "y"])
    with pytest.raises(ValueError, match="“x” is not one"):
        build_report(from_ratings(["xy"]), level="interval")


def test_sets_are_scored_by_masi_and_per_member():
    a, ab, none = frozenset("a"), frozenset("ab"), frozenset()
    report = build_report(from_ratings([(a, ab), (none, none)]), level="masi")
    assert report.headline.value == pytest.approx(1 - (1 / 3) / (7 / 9))
    assert [(row.label, row.alpha.value) for row in report.labels] == [("a", 1.0), ("b", 0.0)]


def test_knowing_the_lemma_earns_no_credit():
    rows = ["aa", "ab", "ba", "bb", "cc", "cd", "dc", "dd"] * 25
    report = build_report(from_ratings(rows, strata={n: "xy"[n % 8 // 4] for n in range(200)}))
    assert krippendorff_alpha(from_ratings(rows)).value == pytest.approx(1 / 3, abs=0.01)
    assert [report.coefficients[key].value for key in ("cohen_kappa", "fleiss_kappa")] == [0, 0]
    assert [row.alpha.value for row in report.strata + report.labels] == pytest.approx([0.005] * 6)


def test_copies_of_a_token_do_not_narrow_the_interval():
    rows = simulated(40, [0.8, 0.8])
    texts = krippendorff_alpha(from_ratings(rows))
    tokens = krippendorff_alpha(from_ratings(rows * 9, clusters={n: n % 40 for n in range(360)}))
    assert (tokens.n, tokens.high - tokens.low) == (40, pytest.approx(texts.high - texts.low))


def test_perfect_agreement_is_less_sure_when_a_label_is_rare():
    even = krippendorff_alpha(from_ratings(["xx", "yy"] * 25))
    rare = krippendorff_alpha(from_ratings(["xx"] * 48 + ["yy"] * 2))
    assert (even.low, even.high, rare.low) == pytest.approx((0.85, 1.0, 0.36), abs=0.01)


@pytest.mark.parametrize(
    ("figures", "state"),
    [
        ((0.9, 0.8, 0.95), "met"),
        ((0.85, 0.7, 0.9), "likely"),
        ((0.75, 0.6, 0.85), "unclear"),
        ((1.0, None, None), "unclear"),
        ((0.6, 0.5, 0.79), "missed"),
    ],
)
def test_the_verdict_respects_the_interval(figures, state):
    assert judge(Estimate(*figures, 50), 0.8).state == state


def test_the_planned_items_would_just_settle_the_target():
    rows = ["xx", "yy"] * 7 + ["xy"]
    more = build_report(from_ratings(rows * 4)).plan.more_items
    copies = 4 + more // len(rows)
    assert build_report(from_ratings(rows * (copies + 2))).plan.more_items == 0
    assert build_report(from_ratings(rows * (copies - 3))).verdict.state == "likely"


def test_a_change_matches_newcombes_example():
    found = change(wilson(48, 80), wilson(56, 70))
    assert (found.difference.low, found.difference.high) == pytest.approx(
        (0.0524, 0.3339), abs=5e-5
    )
    assert (found.state, change(wilson(5, 10), wilson(7, 10)).state) == ("up", "unclear")
    assert change(wilson(0, 0), wilson(7, 10)).state == "undefined"


def test_the_timeline_shows_a_decline():
    rows = simulated(200, np.repeat([[0.98] * 2, [0.5] * 2], 100, axis=0))
    times = {n: datetime(2025, 1, 1) + timedelta(hours=n) for n in range(200)}
    report = build_report(from_ratings(rows), times=times)
    assert [period.alpha.n for period in report.timeline.periods] == [20] * 10
    assert report.as_json()["timeline"]["periods"][0]["end"] == "2025-01-01T19:00:00"
    assert report.findings[0].kind == "decline"


def test_the_mean_kappa_of_thin_pairs_allows_for_its_bias():
    # Pairs that meet the rare label only in a disagreement score 0 and drag the mean down.
    thin = [["x", "x"]] * 19 + [["x", "y"]]
    rich = [["x", "x"]] * 14 + [["y", "y"]] * 6
    rows = [
        ((pair, item), (pair, side), answer)
        for pair, ratings in enumerate([thin, rich] * 20)
        for item, answers in enumerate(ratings)
        for side, answer in enumerate(answers)
    ]
    report = build_report(Judgments.from_rows(rows))
    kappa = report.coefficients["cohen_kappa"]
    assert kappa.value == pytest.approx(0.5)
    assert kappa.high > report.headline.value > 0.9


def test_the_interval_holds_the_true_agreement_on_many_lemmas_of_few_items():
    ratings = simulated(1200, [0.7**0.5] * 2, labels=2)  # alpha is 0.7
    senses = [[f"{item // 3}.{answer}" for answer in row] for item, row in enumerate(ratings)]
    report = build_report(from_ratings(senses, strata={item: item // 3 for item in range(1200)}))
    for name in ("krippendorff_alpha", "cohen_kappa", "fleiss_kappa"):
        assert report.coefficients[name].value < 0.68 < 0.7 < report.coefficients[name].high < 0.8
