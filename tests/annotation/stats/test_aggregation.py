import pytest

from annotation.stats.aggregation import METHODS, Consensus, aggregate, majority
from tests.annotation.stats.samples import from_ratings, simulated


def test_a_vote_reports_its_lead_and_leaves_ties_open():
    assert majority(from_ratings(["xxy", "xy-"])) == [
        Consensus(0, "x", 1.0, 2, 3),
        Consensus(1, None, 0.0, 1, 2, ("x", "y")),
    ]


@pytest.mark.parametrize("method", METHODS)
def test_two_people_who_differ_always_tie(method):
    rows = aggregate(from_ratings(["xx"] * 5 + ["yy", "xy"]), method)
    assert [row.label for row in rows] == ["x"] * 5 + ["y", None]
    assert aggregate(from_ratings([]), method) == []


def test_equal_evidence_is_a_tie():
    assert [row.label for row in aggregate(from_ratings(["xyz", "yzx", "zxy"]))] == [None] * 3


def test_careful_people_outweigh_guessers_and_the_result_says_so():
    rows = simulated(300, [1.0, 0.9, 0.9, 0.1, 0.1, 0.1])
    judgments = from_ratings([row[1:] for row in rows])
    voted, weighed = aggregate(judgments, "majority"), aggregate(judgments)
    right = [sum(found.label == rows[found.item][0] for found in by) for by in (voted, weighed)]
    assert right[1] > max(right[0] + 20, 270)
    for vote, found in zip(voted, weighed, strict=True):
        assert found.tie_broken == (found.label in vote.tied)
        assert found.against_vote == (found.label not in (vote.label, *vote.tied))
    assert any(found.tie_broken for found in weighed)
    assert any(found.against_vote for found in weighed)
