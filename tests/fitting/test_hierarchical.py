"""The parts of the group model, against quadrature, its own prior, closed forms and other libraries."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import logsumexp

from cogmaps import InputError, Parameter
from cogmaps.api.models import one_model
from cogmaps.data.options import TableOptions
from cogmaps.data.people import as_category
from cogmaps.experiments import Design, planned
from cogmaps.fitting.hierarchical import settling
from cogmaps.fitting.hierarchical.bounds import arbitrary_ends
from cogmaps.fitting.hierarchical.design import GroupDesign
from cogmaps.fitting.hierarchical.formulas import parse_formula
from cogmaps.fitting.hierarchical.group_model import Level
from cogmaps.fitting.hierarchical.level_draws import draw_level
from cogmaps.fitting.hierarchical.matrices import inverse_roots
from cogmaps.fitting.hierarchical.pooling import Pooler
from cogmaps.fitting.hierarchical.sampler import Sampler
from cogmaps.fitting.hierarchical.scale import latent_of, points_of, positions_of
from cogmaps.fitting.hierarchical.sites import fitted_sites
from cogmaps.fitting.individual import fit_run
from cogmaps.models.bandit.catalogue import TEMPERATURE
from cogmaps.models.constraints import Constraints, with_pooled_bounds
from cogmaps.models.likelihood import Likelihood
from cogmaps.models.parameters import rate
from cogmaps.stats.convergence import convergence

EXPERIMENT = planned(TableOptions(grid=4), Design(rounds=2, trials=15, noise_sd=10))


def design_of(n_people, n_conditions, terms, n_free, correlate=False, **columns):
    person, condition = np.divmod(np.arange(n_people * n_conditions), n_conditions)
    runs = pd.DataFrame({"participant": person, "condition": as_category(map(str, condition))})
    for name, values in columns.items():
        own = np.asarray(values)[person]
        runs[name] = own if own.dtype == float else as_category(own.tolist())
    return GroupDesign(runs, [terms] * n_free, "arm" if "arm" in columns else None, correlate)


def assert_is_the_prior(level, tolerance):
    """Cell means are Normal(0, 2), typical spreads half-normal and correlations uniform."""
    quartiles = [0.1, 0.25, 0.5, 0.75, 0.9]
    for draws, distribution in [
        (level.means[:, [0, -1]], stats.norm(0, 2)),
        (np.exp(level.log_typical), stats.halfnorm(0, 1.5)),
        (level.log_spreads - np.tile(level.log_typical, 2)[:, None], stats.norm(0, 0.8)),
        (level.correlations[:, *level.model.pairs], stats.uniform(-1, 2)),
    ]:
        assert np.quantile(distribution.cdf(draws), quartiles) == pytest.approx(quartiles, abs=tolerance)


@pytest.mark.parametrize("correlate", [False, True])
def test_drawing_people_and_the_level_in_turn_gives_the_prior(correlate):
    model = design_of(6, 2, [("arm", "condition")], 2, correlate, arm=list("aaabbb")).model
    rng, level, kept = np.random.default_rng(0), Level(model, np.zeros((60, model.parts[3].stop))), []
    for _ in range(500):
        noise = rng.standard_normal((*level.means.shape, 1))
        level = draw_level(level, level.means + (inverse_roots(level.precisions) @ noise)[..., 0], rng)
        kept.append(level.unknowns)
    assert_is_the_prior(Level(model, np.concatenate(kept[150::5])), 0.04)


def test_choices_that_say_nothing_leave_the_prior(monkeypatch):
    """Here the moves of the level with the runs do most of the work, so their density has to be right."""
    monkeypatch.setattr(settling, "AIM_FOR_THE_REST", 300)
    model, rng = (
        Constraints(fix={"lapse": 1}).constrain(one_model(EXPERIMENT, "rw", None)),
        np.random.default_rng(0),
    )
    run = EXPERIMENT.stage(0, rng).play(model, model.slot_values({}), rng)
    group = design_of(8, 2, [], 2).model
    with ThreadPoolExecutor(1) as threads:
        sampler = Sampler(group, [Likelihood(model, run)] * 16, (0, "flat"), 1500, threads, 1, lambda _: None)
        posterior = sampler.sample(rng.normal(size=(1, 16, 2)), None)
    assert_is_the_prior(Level(group, np.concatenate(posterior.level_draws)), 0.04)


def test_the_posterior_and_each_fold_agree_with_quadrature(monkeypatch):
    monkeypatch.setattr(settling, "AIM_FOR_THE_REST", 1500)
    model = Constraints(fix={"temperature": 0.1}).constrain(one_model(EXPERIMENT, "rw", None))
    rng, z = np.random.default_rng(1), np.linspace(-18, 18, 901)
    runs = [
        EXPERIMENT.stage(0, rng).play(model, points_of(model, rng.normal(-1, 1, 1)), rng) for _ in range(8)
    ]
    pooled = Pooler(runs).fit(model, design_of(8, 1, [], 1), [fit_run(run, [model])[0] for run in runs])

    mean, spread = (own.ravel() for own in np.meshgrid(np.linspace(-5, 4, 70), np.arange(0.04, 6, 0.08)))
    prior = stats.norm.pdf(z, mean[:, None], spread[:, None])
    losses = np.array([Likelihood(model, run).block_losses(points_of(model, z[:, None])) for run in runs])
    for row, trained_on in enumerate([[0, 1], [1], [0]]):
        likelihood = np.exp(-losses[..., trained_on].sum(axis=2))
        evidence = prior @ likelihood.T
        log_weights = np.log(evidence).sum(axis=1) - mean**2 / 8 - spread**2 / 4.5
        weights = np.exp(log_weights - logsumexp(log_weights))
        below = ((weights[:, None] / evidence).T @ prior * likelihood).cumsum(axis=1)
        ends = [[fit.points[row, 0] for fit in pooled.fits], *pooled.intervals[..., 0].T]
        mass = [
            [np.interp(x, 1 / (1 + np.exp(-z - 0.02)), own) for x, own in zip(end, below, strict=True)]
            for end in ends
        ]
        assert mass[0] == pytest.approx([0.5] * 8, abs=0.2 if row else 0.04)
        if row == 0:
            assert np.mean(mass[1:], axis=1) == pytest.approx([0.025, 0.975], abs=0.008)
            draws = np.concatenate(pooled.posterior.level_draws)
            for ours, grid in ((draws[:, 0], mean), (np.exp(draws[:, 1]), spread)):
                sd = np.sqrt(np.cov(grid, aweights=weights, ddof=0))
                assert abs(ours.mean() - weights @ grid) < 0.1 * sd
                assert ours.std() == pytest.approx(sd, rel=0.08)


@given(st.integers(0, 10_000))
def test_a_site_recovers_a_quadratic_and_its_flat_direction(seed):
    rng = np.random.default_rng(seed)
    root, latent = rng.normal(size=(3, 2)), rng.normal(size=(1, 1, 2000, 3)) * [1, 0.5, 2]
    precision, peak = root @ root.T, rng.normal(size=3) / 2
    losses = ((latent - peak) @ precision * (latent - peak)).sum(axis=3, keepdims=True) / 2
    site = fitted_sites(latent, losses, rng.uniform(0.5, 1, latent.shape[:3]))
    assert site.precision[0, 0, 0] == pytest.approx(precision, abs=2e-3)
    assert site.shift[0, 0, 0] == pytest.approx(precision @ peak, abs=2e-3)


@pytest.mark.parametrize("name", ["gp+repeat", "knn+lapse"])
def test_the_samplers_quick_points_are_the_models(name):
    model = one_model(planned(TableOptions(), Design()), name, None)
    latent = np.random.default_rng(0).normal(0, 5, (200, len(model.free)))
    np.testing.assert_array_equal(points_of(model, latent), model.points_at(positions_of(model.free, latent)))


def test_latent_values_survive_the_round_trip():
    model = with_pooled_bounds(one_model(planned(TableOptions(), Design()), "gp", None))
    latent = np.random.default_rng(0).normal(0, 1.5, (200, 3))
    assert latent_of(model, points_of(model, latent)) == pytest.approx(latent)
    papers = with_pooled_bounds(one_model(planned(TableOptions(), Design()), "gp", "wu2020"))
    assert [p.low for p in papers.free] == [np.exp(-5)] * 3 and model.free[2].low == np.exp(-10)


def test_r_hat_and_effective_draws_are_arvizs():
    import arviz

    rng, draws = np.random.default_rng(0), np.zeros((4, 601, 4))
    for step in range(1, 601):
        draws[:, step] = [0, 0.6, 0.9, 0.5] * draws[:, step - 1] + rng.standard_t(4, (4, 4))
    draws[0, :, 3] *= 3  # only the tails show this
    found, dataset = convergence(draws), arviz.convert_to_dataset(draws)
    assert found.r_hat == pytest.approx(arviz.rhat(dataset)["x"].to_numpy())
    assert found.ess == pytest.approx(arviz.ess(dataset)["x"].to_numpy(), rel=0.03)
    assert settling.is_settled(found).tolist() == [True, True, bool(found.ess[2] >= 100), False]


def test_every_cells_mean_and_slope_has_the_same_prior():
    age = np.random.default_rng(0).normal(40, 12, 9)
    design = design_of(9, 2, [("arm", "condition"), ("age", "arm")], 1, arm=list("abc" * 3), age=age)
    covariance, cells = np.linalg.inv(design.model.prior_precision), design.runs[:6]
    means = design.rows(cells.assign(age=age.mean()))
    slopes = (design.rows(cells.assign(age=age.mean() + age.std(ddof=1))) - means)[::2]
    assert means @ covariance @ means.T == pytest.approx(4 * np.eye(6))
    assert slopes @ covariance @ slopes.T == pytest.approx(4 * np.eye(3))


def test_formulas_expand_as_in_r():
    formula = parse_formula(" gp:temperature, rate[a, b] ~ 1 + (Âge + `IQ score`) * C(site)+a.b:âge")
    assert formula.parameters == ("gp:temperature", "rate[a, b]") and formula.categories == {"site"}
    assert formula.terms == (
        ("Âge",),
        ("IQ score",),
        ("site",),
        ("Âge", "site"),
        ("IQ score", "site"),
        ("a.b", "Âge"),
    )


@pytest.mark.parametrize(
    "text",
    [
        "",
        "age +",
        "log(age)",
        "I(age**2)",
        "{age}",
        "age - 1",
        "0 + age",
        "(age",
        "a ~ b ~ c",
        "(1|id)",
        "my age",
    ],
)
def test_anything_but_names_and_operators_is_refused(text):
    with pytest.raises(InputError, match="Cannot read the formula"):
        parse_formula(text)


def test_a_formula_is_never_run(tmp_path):
    with pytest.raises(InputError):
        parse_formula(f"age + open({str(tmp_path / 'made')!r}, 'w')")
    assert not list(tmp_path.iterdir())


@given(st.text("ab1 +*:()~`C.", max_size=12))
def test_any_text_is_a_formula_or_gets_one_line(text):
    try:
        assert all(name in text for term in parse_formula(text).terms for name in term)
    except InputError as error:
        assert "\n" not in str(error)


def test_only_conventional_bounds_can_leave_a_result_undetermined():
    assert arbitrary_ends(TEMPERATURE) == (True, True)
    assert arbitrary_ends(rate("rate", 0.5)) == arbitrary_ends(Parameter("own_rate", 0, 1)) == (False, False)
    assert arbitrary_ends(Parameter("gain", 0, 30, domain=(0, np.inf))) == (False, True)
    assert arbitrary_ends(Parameter("rate", 0.2, 0.999, domain=(0, 1))) == (True, False)
