"""Values from R's stats and BayesFactor packages, at the tolerances published with them."""

import json

import numpy as np
import pytest

from cogmaps import stats
from cogmaps.papers.wu2020.conventions import kendall, paper_z, pooled_d


@pytest.fixture(scope="module")
def cases(shared):
    path = shared / "wu2020" / "reference" / "bayes_factors.json"
    everything = json.loads(path.read_text("utf-8"))["cases"]

    def of(test):
        found = [(case["input"], case["expected"]) for case in everything if case["test"] == test]
        assert found
        return found

    return of


def exactly(value):
    return pytest.approx(value, rel=1e-8, abs=0)


@pytest.mark.parametrize("test", ["t_one_sample", "t_paired", "t_two_sample"])
def test_t_tests(cases, test):
    for given, expected in cases(test):
        result = stats.ttest(**given, paired=test == "t_paired")
        d = pooled_d(**given) if test == "t_paired" else abs(result.effect_size)
        assert [result.statistic, result.df, result.p, d] == exactly(
            [expected[k] for k in ("t", "df", "p", "d")]
        )
        assert result.bf10 == pytest.approx(expected["BF"], rel=1e-4)


def test_pearson(cases):
    for given, expected in cases("pearson"):
        result = stats.pearson(**given)
        assert [result.statistic, result.p] == exactly([expected["r"], expected["p"]])
        assert result.bf10 == pytest.approx(expected["BF"], rel=1e-4)


def test_kendall(cases):
    for given, expected in cases("kendall"):
        result = stats.kendall(**given)
        assert [result.statistic, result.p] == exactly([expected["tau"], expected["p"]])
        assert stats.kendall(**given, method="normal").p == exactly(expected["p_normal"])
        assert kendall(**given)["BF"] == pytest.approx(expected["BF"], rel=1e-3)
        assert stats.kendall(**given, ties="ignore").bf10 == pytest.approx(expected["BF"], rel=1e-3)


def test_wilcoxon(cases):
    for given, expected in cases("wilcoxon_signed_rank"):
        result, normal = stats.wilcoxon(**given), stats.wilcoxon(**given, method="normal")
        ours = [result.statistic, result.p, normal.p, *paper_z(normal)]
        assert ours == exactly([expected[k] for k in ("V", "p_exact", "p_normal", "Z_paper", "r_paper")])
        assert result.bf10 == pytest.approx(expected["BF_exact"], rel=1e-3)


def test_mann_whitney(cases):
    for given, expected in cases("mann_whitney"):
        result, normal = stats.mann_whitney(**given), stats.mann_whitney(**given, method="normal")
        tau = stats.kendall(given["x"] + given["y"], [1] * len(given["x"]) + [0] * len(given["y"])).statistic
        ours = [result.statistic, result.p, normal.p, tau]
        assert ours == exactly([expected[k] for k in ("U", "p_exact", "p_normal", "r_tau")])
        assert result.bf10 == pytest.approx(expected["BF_exact"], rel=1e-3)


def test_mixed_anova(cases):
    for given, expected in cases("mixed_anova"):
        anova = stats.mixed_anova(np.column_stack([given["y1"], given["y2"]]), given["group"])
        for name, effect in anova.items():
            ours = {"F": effect.statistic, "p": effect.p, "eta2": effect.effect_size}
            assert ours | {"partial_eta2": effect.partial_eta2} == exactly(expected[name])
            assert list(effect.df) == expected["df"]
        for model, sampled in expected["BF_vs_participant_only"].items():
            ours = np.exp(anova.model_log_bf10[model.replace("between+within", "main_effects")])
            assert ours == pytest.approx(sampled["BF"], rel=max(0.05, 4 * sampled["err"]))


def test_model_comparison(cases):
    for given, expected in cases("pxp"):
        result = stats.compare_models(**given)
        for name, value in expected.items():
            assert getattr(result, name.removeprefix("expected_")) == pytest.approx(value, abs=1e-6)
