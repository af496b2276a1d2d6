import pytest

from annotation.stats.estimation.label_shares import LabelShares
from annotation.stats.estimation.proportions import wilson


def test_single_items_get_the_plain_interval_also_for_a_label_that_none_has():
    shares = LabelShares()
    for n in range(20):
        shares.add(n, ["joy"] * (n < 5), 1)
    assert shares.estimates(["joy", "fear"]) == {"joy": wilson(5, 20), "fear": wilson(0, 20)}


def test_tokens_that_go_together_count_as_their_texts():
    shares = LabelShares()
    for n in range(20):
        shares.add(n, ["N" if n < 10 else "V"] * 10, 10)
    found, by_text = shares.estimates(["N"])["N"], wilson(10, 20)
    assert (found.value, found.n) == (0.5, 200)
    assert (found.low, found.high) == pytest.approx((by_text.low, by_text.high))


def test_an_empty_sample_has_no_share():
    assert LabelShares().estimates(["N"])["N"].value is None


def test_items_added_together_count_as_if_added_one_by_one():
    groups, apart, together = [1, 1, 2, 3, 3, 4], LabelShares(), LabelShares()
    for labels in (["N", "N", "V"], ["V"]):
        together.add_alike(groups, labels, len(labels))
        for group in groups:
            apart.add(group, labels, len(labels))
    assert together.estimates("NV") == apart.estimates("NV")
    assert together.estimates("N")["N"].value == 0.5
