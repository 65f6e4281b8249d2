import numpy as np
import pytest
from scipy import integrate, special
from scipy import stats as scipy_stats

from cogmaps import stats
from cogmaps.errors import InputError
from cogmaps.stats import rank_evidence
from cogmaps.stats.rank_likelihood import Pattern, exact_log_likelihood


def test_ties_agree_with_simulated_latent_values():
    values, is_upper = np.array([1, 1, 2, 2, 2]), np.array([True, False, True, True, False])
    pattern = Pattern.of(values, is_upper, is_signed=False)
    latent = np.random.default_rng(0).normal(size=(400_000, 5)) + np.where(is_upper, 0.75, -0.75)
    share = np.mean(latent[:, :2].max(axis=1) < latent[:, 2:].min(axis=1))
    ratio = np.exp(exact_log_likelihood(pattern, 1.5) - exact_log_likelihood(pattern, 0))
    assert ratio == pytest.approx(share / 0.1, rel=0.03)  # 1 in 10 orders fits when delta is 0


@pytest.mark.parametrize(("positive", "negative"), [(12, 0), (9, 4), (300, 0), (700, 600)])
def test_equal_sizes_reduce_to_a_probit_sign_test(positive, negative):
    def log_ratio(delta):
        return positive * (special.log_ndtr(delta) + np.log(2)) + negative * (
            special.log_ndtr(-delta) + np.log(2)
        )

    def weighted(angle):
        return np.exp(log_ratio(np.tan(angle) * 2**-0.5)) / np.pi

    expected = integrate.quad(weighted, -np.pi / 2, np.pi / 2, points=[0, 0.1])[0]
    y = np.arange(positive + negative) / 10
    x = y + np.repeat([0.3, -0.3], [positive, negative])  # equal only up to rounding
    assert stats.wilcoxon(x, y).bf10 == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(("n", "digits"), [(110, 0), (510, 6)])
def test_the_large_sample_method_agrees_with_the_exact_one_where_it_takes_over(monkeypatch, n, digits):
    x, y = np.random.default_rng(1).normal([[0.5], [0]], size=(2, n)).round(digits)
    monkeypatch.setattr(rank_evidence, "_MOST_EXACT_WORK", np.inf)
    exact = [stats.wilcoxon(x, y).log_bf10, stats.mann_whitney(x[::2], y[::2]).log_bf10]
    monkeypatch.setattr(rank_evidence, "_MOST_EXACT_WORK", 0)
    approximate = [stats.wilcoxon(x, y).log_bf10, stats.mann_whitney(x[::2], y[::2]).log_bf10]
    assert approximate != exact
    assert approximate == pytest.approx(exact, abs=0.01)


def test_only_order_matters():
    x, y = np.random.default_rng(2).normal(size=(2, 9))
    assert stats.mann_whitney(np.exp(x), np.exp(y)) == stats.mann_whitney(x, y)
    assert stats.mann_whitney(-y, -x).bf10 == pytest.approx(stats.mann_whitney(x, y).bf10, rel=1e-5)


def test_ties_and_zeros_follow_scipy():
    x, y = np.random.default_rng(3).integers(1, 8, size=(2, 30))
    signed, summed = stats.wilcoxon(x, y, method="normal"), stats.mann_whitney(x, y, method="normal")
    assert signed.n == np.sum(x != y)
    assert signed.p == pytest.approx(scipy_stats.wilcoxon(x, y, correction=True, method="asymptotic").pvalue)
    assert summed.effect_size == pytest.approx(np.sign(x[:, None] - y).mean())
    for result in (signed, summed):
        assert result.p == pytest.approx(2 * special.ndtr(-abs(result.z)))


@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
def test_small_samples_with_ties_have_the_p_of_every_permutation(alternative):
    x, y = [1, 2, 2, 4, 4, 5], [2, 1, 1, 2, 2, 2]
    every = {"alternative": alternative, "method": scipy_stats.PermutationMethod(n_resamples=np.inf)}
    paired = scipy_stats.permutation_test(
        [x], lambda x: scipy_stats.kendalltau(x, y)[0], permutation_type="pairings", alternative=alternative
    )
    expected = [scipy_stats.wilcoxon(x, y, **every), scipy_stats.mannwhitneyu(x, y, **every), paired]
    ours = [
        test(x, y, alternative=alternative).p for test in (stats.wilcoxon, stats.mann_whitney, stats.kendall)
    ]
    assert ours == pytest.approx([test.pvalue for test in expected])


def test_five_equal_gains_are_not_significant():
    assert stats.wilcoxon([2, 3, 4, 5, 6], [1, 2, 3, 4, 5]).p == 2 / 2**5  # the normal p is .037


def test_an_exact_p_that_would_take_too_long_is_refused():
    with pytest.raises(InputError, match="at most 9"):
        stats.kendall(range(12), [0, 1] * 6, method="exact")


def test_kendalls_bayes_factor_of_two_binary_variables_follows_the_latent_normal_model():
    def weighted(tau):  # both lie on one side of their medians with probability (1 + tau) / 2
        return (1 + tau) ** 124 * (1 - tau) ** 76 * np.pi / 4 * np.cos(np.pi * tau / 2)

    x, y = np.repeat([[0, 1, 0, 1], [0, 1, 1, 0]], [62, 62, 38, 38], axis=1)
    assert stats.kendall(x, y, ties="ignore").bf10 > 20_000
    assert stats.kendall(x, y).bf10 == pytest.approx(integrate.quad(weighted, -1, 1)[0], rel=0.15)


def test_kendalls_two_forms_agree_without_ties_and_even_light_ties_are_corrected():
    x, y = np.random.default_rng(0).normal(size=(2, 60)).cumsum(axis=0)
    assert stats.kendall(x, y, ties="correct").bf10 == pytest.approx(stats.kendall(x, y, ties="ignore").bf10)
    assert stats.kendall(x.round(1), y, ties="ignore").bf10 > stats.kendall(x.round(1), y).bf10
    with pytest.raises(InputError, match="'correct'"):
        stats.kendall(x, y, ties="yes")


@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
def test_a_few_cases_against_many_controls_have_an_exact_p(alternative):
    cases, controls = [59.5, 57.5], np.arange(60)
    for pair in ((cases, controls), (controls, cases)):
        expected = scipy_stats.mannwhitneyu(*pair, alternative=alternative, method="exact").pvalue
        assert stats.mann_whitney(*pair, alternative=alternative).p == pytest.approx(expected)


@pytest.mark.parametrize("test", [stats.kendall, stats.mann_whitney])
def test_rounding_error_breaks_no_tie(test):
    assert test([0.1 + 0.2, 0.3, 1, 2], [0.3, 0, 3, 4]) == test([0.3, 0.3, 1, 2], [0.3, 0, 3, 4])
