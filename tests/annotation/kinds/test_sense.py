from itertools import product

import pytest

from annotation.kinds import KINDS, BadValue, LabelSpec, Passage, QuestionSpec, Vote
from annotation.stats.report import build_report
from tests.annotation.kinds.samples import stored

SENSES = {"line": ["line.cord", "line.queue"], "bank": ["bank.river", "bank.money"]}
LABELS = tuple(LabelSpec(name, name, lemma=lemma) for lemma in SENSES for name in SENSES[lemma])
ASKED = QuestionSpec("q", "sense", "sense", all_labels=LABELS)


def test_a_lemma_matches_in_any_letter_case():
    assert stored(ASKED, "line.cord", passage=Passage(lemma="LINE")) == ["line.cord"]


@pytest.mark.parametrize(
    ("lemma", "words"),
    [
        ("bank", "not a sense of “bank”. Choose from: bank.river, bank.money$"),
        ("plant", "no senses of “plant”"),
        ("", "has no lemma"),
    ],
)
def test_a_sense_of_another_word_is_refused(lemma, words):
    with pytest.raises(BadValue, match=words):
        stored(ASKED, "line.cord", passage=Passage(lemma=lemma))


def test_two_guessers_get_no_credit_for_telling_lemmas_apart():
    votes = [
        Vote(f"{lemma}{n}", annotator, sense, Passage(lemma=lemma.upper() if n % 2 else lemma))
        for lemma, senses in SENSES.items()
        for n, guesses in enumerate(list(product(senses, senses)) * 25)
        for annotator, sense in zip("ab", guesses, strict=True)
    ]
    report = build_report(KINDS["sense"].judgments(votes, ASKED))
    assert report.headline.value == pytest.approx(0, abs=0.01)
    assert [(row.name, row.alpha.n) for row in report.strata] == [("line", 100), ("bank", 100)]
