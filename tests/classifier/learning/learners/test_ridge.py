import numpy as np
import pytest
from scipy.sparse import random_array
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from classifier.learning.encoders.feature_space import fit_space
from classifier.learning.learners.ridge import (
    closed_form,
    conjugate_gradients,
    large_ngrams,
    large_vectors,
    regression,
)
from classifier.learning.learners.ridge.closed_form import Settings
from classifier.learning.learners.ridge.model import RBF_GAMMA
from classifier.learning.learners.ridge.regression import fit_head, scores_of
from tests.classifier.learning.samples import accuracy, items, rng

WEIGHTS = {"middle": 0.2, "upper": 0.5, "last": 1.0}


def test_the_fit_and_its_leave_one_out_match_scikit_learn():
    x, y = rng().normal(size=(30, 8)), rng(1).normal(size=(30, 3))
    dual, held_out = closed_form.solve(x @ x.T, y, 0.7)
    theirs = RidgeCV([0.7], fit_intercept=False, store_cv_results=True).fit(x, y)
    assert x.T @ dual == pytest.approx(theirs.coef_.T)
    assert (held_out - y) ** 2 == pytest.approx(theirs.cv_results_[..., 0])
    without_first = Ridge(0.7, fit_intercept=False).fit(x[1:], y[1:])
    assert held_out[0] == pytest.approx(without_first.predict(x[:1])[0])


def test_a_head_is_kernel_ridge_on_its_weighted_blocks(monkeypatch):
    monkeypatch.setattr(regression, "ROWS", 16)
    (gold, _), (new, _), targets = items(40), items(9, seed=1), rng().normal(size=(40, 2))
    space = fit_space(gold, rng())
    settings = Settings(WEIGHTS | {"words": 0.3, "curved": 2.0, "constant": 0.1}, ridge=0.5)
    fit = fit_head(space, gold, targets, rng(), settings=settings)

    def kernel(features):
        a, b = space.project(features), space.project(gold)
        straight = sum(
            w * a.vectors[:, n] @ b.vectors[:, n].T for n, w in enumerate(WEIGHTS.values())
        )
        words = (a.ngrams["words"] @ b.ngrams["words"].T).toarray()
        return straight + 0.3 * words + 2 * rbf_kernel(a.flat, b.flat, RBF_GAMMA / 6) + 0.1

    theirs = KernelRidge(0.5, kernel="precomputed").fit(kernel(gold), targets)
    assert scores_of(fit.head, space, new) == pytest.approx(theirs.predict(kernel(new)), abs=2e-3)


def tuned(n):
    signal, noise = rng().normal(size=(2, n, 10)) / 10**0.5
    targets = signal[:, :1] + 0.1 * rng(1).normal(size=(n, 1))
    kernels = {"signal": signal @ signal.T, "noise": noise @ noise.T}
    usual = Settings({"signal": 1.0, "noise": 1.0}, ridge=0.5, prior=0.3)
    return closed_form.tune(kernels, targets, rng(2).normal(size=(n, 1)) / 3, usual)


def test_leave_one_out_favours_the_block_that_tells_and_drops_a_useless_prior():
    settings = tuned(200)
    assert settings.weights["signal"] > 2 * settings.weights["noise"]
    assert settings.prior < 0.05


def test_no_small_step_from_the_tuned_settings_lowers_the_stated_loss(monkeypatch):
    monkeypatch.setattr(closed_form, "MAX_STEPS", 100)
    x, prior = rng().normal(size=(40, 25)) / 5, rng(1).normal(size=(40, 2))
    targets = x[:, :2] + 0.6 * prior + 0.1 * rng(2).normal(size=(40, 2))
    best = closed_form.tune({"x": x @ x.T}, targets, prior, Settings({"x": 1.0}, 1.0, 0.3))

    def loss(weight, penalty, strength):
        theirs = RidgeCV([np.exp(penalty - weight)], fit_intercept=False, store_cv_results=True)
        error = theirs.fit(x, targets - strength * prior).cv_results_.sum()
        return 20 * np.log(error) + (weight**2 + penalty**2 + ((strength - 0.3) / 0.4) ** 2) / 2

    found = np.array([np.log(best.weights["x"]), np.log(best.ridge), best.prior])
    assert all(loss(*found) < loss(*found + step) for step in 0.05 * np.r_[np.eye(3), -np.eye(3)])


def test_few_rows_leave_the_settings_near_the_usual_ones():
    assert tuned(1) == Settings({"signal": 1.0, "noise": 1.0}, 0.5, 0.3)
    assert all(0.6 < weight < 1.6 for weight in tuned(3).weights.values())


@pytest.mark.parametrize(("common", "at_once"), [(5, 32), (5, 6), (1, 1), (1000, 32)])
def test_the_sparse_fit_and_its_folds_match_scikit_learn(monkeypatch, common, at_once):
    monkeypatch.setattr(conjugate_gradients, "TOLERANCE", 1e-6)
    monkeypatch.setattr(large_ngrams, "COMMON", common)
    monkeypatch.setattr(large_ngrams, "AT_ONCE", at_once)
    # Some rows are empty, some columns have one row or none, and one output is all zero.
    x = random_array((50, 80), density=0.04, rng=rng(), format="csr", dtype="f4")
    y = np.pad(rng().normal(size=(50, 2)).astype("f4"), ((0, 0), (0, 1)))
    dual, held_out = large_ngrams.cross_validate(x, y, 0.5, rng())
    theirs, folds = Ridge(0.5, fit_intercept=False), PredefinedSplit(rng().permutation(50) % 4)
    assert x.T @ dual == pytest.approx(theirs.fit(x.toarray(), y).coef_.T, abs=1e-3)
    assert held_out == pytest.approx(cross_val_predict(theirs, x.toarray(), y, cv=folds), abs=1e-3)


def test_the_solver_for_large_gold_fits_vectors_as_the_exact_one_does(monkeypatch):
    (gold, _), targets = items(60), rng().normal(size=(60, 2))
    space, settings = fit_space(gold, rng()), Settings(WEIGHTS | {"constant": 1.0}, ridge=0.5)
    exact = fit_head(space, gold, targets, rng(), settings=settings)
    monkeypatch.setattr(regression, "MAX_EXACT", 10)
    monkeypatch.setattr(large_vectors, "HIGH", 0)
    streamed = fit_head(space, gold, targets, rng(), settings=settings)
    assert streamed.head.linear == pytest.approx(exact.head.linear, abs=1e-3)
    assert streamed.held_out == pytest.approx(exact.held_out, abs=1e-3)


@pytest.mark.parametrize("room", [10**9, 200_000])
def test_rows_that_are_kept_count_as_those_that_are_summed(monkeypatch, room):
    (gold, _), (new, _), targets = items(1200), items(50, seed=1), rng().normal(size=(1200, 2))
    space, settings = fit_space(gold, rng()), Settings(WEIGHTS | {"curved": 2.0}, ridge=0.5)
    monkeypatch.setattr(regression, "MAX_EXACT", 10)
    monkeypatch.setattr(large_vectors, "ANCHORS", 150)
    monkeypatch.setattr(large_vectors, "HIGH", 0)
    summed = fit_head(space, gold, targets, rng(), settings=settings)
    monkeypatch.setattr(large_vectors, "MIN_SUMMED", 300)
    monkeypatch.setattr(large_vectors, "MAX_KEPT_BYTES", room)
    monkeypatch.setattr(large_vectors, "HIGH", 0.45)
    kept = fit_head(space, gold, targets, rng(), settings=settings)
    theirs = scores_of(summed.head, space, new)
    assert 0 < np.std(scores_of(kept.head, space, new) - theirs) < 0.03 * theirs.std()
    # The targets are noise, so the misses show whether each row's own share was taken out.
    misses = np.linalg.norm(targets - kept.held_out) / np.linalg.norm(targets - summed.held_out)
    assert misses == pytest.approx(1, abs=0.03)
    assert np.std(kept.held_out - summed.held_out) < 0.05


@pytest.mark.parametrize("target", [0.0, 0.5])
def test_large_gold_of_one_text_with_one_answer_is_fitted(monkeypatch, target):
    monkeypatch.setattr(regression, "MAX_EXACT", 10)
    monkeypatch.setattr(large_vectors, "ANCHORS", 20)
    monkeypatch.setattr(large_vectors, "MIN_SUMMED", 40)
    gold = items(3)[0][[0] * 200]
    space = fit_space(gold, rng())
    fit = fit_head(space, gold, np.full((200, 1), target), rng())
    assert scores_of(fit.head, space, gold) == pytest.approx(target, abs=0.02)
    assert fit.held_out == pytest.approx(target, abs=0.02)


@pytest.mark.parametrize("vectors", [True, False])
def test_large_gold_is_learned_and_its_held_out_scores_do_not_know_their_rows(monkeypatch, vectors):
    monkeypatch.setattr(regression, "MAX_EXACT", 50)
    monkeypatch.setattr(regression, "RBF_FROM", 50)
    monkeypatch.setattr(large_vectors, "ANCHORS", 40)
    monkeypatch.setattr(large_vectors, "MIN_SUMMED", 60)
    (gold, answers), (new, truth) = items(150), items(60, seed=1)
    space = fit_space(gold, rng())
    space = space if vectors else space.without_vectors()
    fit = fit_head(space, gold, np.eye(3)[answers] - 1 / 3, rng())
    assert accuracy(scores_of(fit.head, space, new), truth) > 0.95
    assert accuracy(fit.held_out, answers) > 0.95
    shuffled = rng().permutation(answers)
    noise = fit_head(space, gold, np.eye(3)[shuffled] - 1 / 3, rng())
    assert accuracy(noise.held_out, shuffled) < 0.45
