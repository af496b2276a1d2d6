import pytest

from classifier.learning.linear import Linear
from classifier.learning.recipe import Recipe
from classifier.learning.study import Examples, study

TRAIN = Examples(
    [f"{word} meal {n}" for n in range(20) for word in ("good", "bad")], ["+", "-"] * 20
)


@pytest.mark.parametrize(
    ("texts", "unseen"),
    [
        (
            ["这家饭店很好吃", "房间很好", "服务太差了", "早餐太差"],
            ["咖啡很好喝", "这里的环境太差"],
        ),
        (["😍", "😍😍", "😡", "😡😡"], ["😍!", "😡!"]),
    ],
)
def test_a_model_learns_from_texts_without_spaced_words(texts, unseen):
    assert Linear(texts, ["+", "+", "-", "-"], Recipe()).predict(unseen) == ["+", "-"]


def test_empty_and_unknown_texts_get_probabilities():
    found = Linear(TRAIN.texts, TRAIN.labels, Recipe()).probabilities(["", "ξψω"])
    assert found.sum(axis=1) == pytest.approx([1, 1])


def test_the_curve_ends_at_the_model_itself_and_repeats_with_its_seed():
    test = Examples(["good tea", "bad tea", "so good"], ["+", "-", "-"])
    found = study(TRAIN, test, Recipe(), seed=3)
    assert [size for size, _ in found.curve] == [5, 10, 20, 40]
    assert found.curve[-1][1].value == found.scores.accuracy.value == 2 / 3
    assert study(TRAIN, test, Recipe(), seed=3).curve == found.curve
