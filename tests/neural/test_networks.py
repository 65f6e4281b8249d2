import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from cogmaps.neural.environments import Interface
from cogmaps.neural.muzero import networks
from cogmaps.neural.muzero.settings import BOARD_GAME_SETTINGS
from cogmaps.neural.world_model.experience import Experience
from cogmaps.neural.world_model.memory import Forecast, log_density, sample_code

to_bins = jax.jit(networks.to_bins, static_argnums=1)
from_bins = jax.jit(networks.from_bins)


@given(st.floats(-1000, 1000))
def test_bins_hold_a_number_up_to_the_largest(number):
    shares = np.asarray(to_bins(np.float32(number), 41, 400.0))
    assert shares.sum() == pytest.approx(1) and np.count_nonzero(shares) <= 2
    assert from_bins(np.log(shares + 1e-30), 400.0) == pytest.approx(
        np.clip(number, -400, 400), rel=1e-4, abs=1e-4
    )


@pytest.mark.parametrize(
    ("interface", "n_convolutions"),
    [
        (Interface("board", (3, 3, 2), 9), 0),
        (Interface("board", (6, 7, 2), 7), 2),
        (Interface("frame", (16, 16, 1), 3), 0),
        (Interface("frame", (64, 64, 3), 3), 3),
    ],
)
def test_larger_pictures_are_convolved_into_a_state(interface, n_convolutions):
    weights = networks.new_networks(np.random.default_rng(0), interface, BOARD_GAME_SETTINGS)
    assert len(weights["representation"]["convolutions"]) == n_convolutions
    assert jax.eval_shape(networks.represent, weights, np.zeros((5, *interface.shape), bool)).shape == (5, 64)


WEIGHTS, MEANS, SDS = np.array([[0.2], [0.8]]), np.array([[-20.0], [20.0]]), np.array([[1.0], [2.0]])
MIXTURE = Forecast(np.log(WEIGHTS) + 3, MEANS, SDS, None, None)


def test_the_mixtures_density_matches_scipy():
    codes = np.array([[-19.0], [0.0], [23.0]])
    expected = special.logsumexp(stats.norm.logpdf(codes.T, MEANS, SDS), b=WEIGHTS, axis=0)
    assert np.asarray(jax.jit(log_density)(MIXTURE, codes)) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(("temperature", "share"), [(1.0, 0.8), (2.0, 2 / 3), (0.5, 16 / 17)])
def test_temperature_evens_the_mixture_and_widens_its_parts(temperature, share):
    rng = np.random.default_rng(0)
    noise = rng.gumbel(size=(20_000, 2, 1)), rng.normal(size=(20_000, 1))
    draws = np.asarray(jax.jit(sample_code)(MIXTURE, temperature, *noise))
    assert (draws > 0).mean() == pytest.approx(share, abs=0.01)
    assert draws[draws > 0].std() == pytest.approx(2 * temperature**0.5, rel=0.03)


@given(st.lists(st.integers(1, 12), min_size=1, max_size=6), st.integers(1, 8))
def test_sequences_cover_every_step_once_and_stay_within_an_episode(lengths, max_steps):
    has_step = np.concatenate([[True] * length + [False] for length in lengths])
    starts, sizes = Experience(None, has_step, None, None, None, None).sequences(max_steps)
    rows = np.concatenate([np.arange(start, start + size) for start, size in zip(starts, sizes, strict=True)])
    assert rows.tolist() == np.flatnonzero(has_step).tolist() and sizes.max() <= max_steps


def test_a_goal_once_found_is_recalled_wherever_it_was_passed():
    places = np.array([1, 2, 3, 2, 2, 4, 2], np.uint8)  # an empty walk 1-2-3-2, then 2-4-2 with food at 2
    has_step, fed = np.array([1, 1, 1, 0, 1, 1, 0], bool), np.arange(7) == 5
    known = Experience(places.reshape(-1, 1, 1, 1), has_step, None, 5.0 * fed, fed, None).with_known_goals()
    assert known.rewards.tolist() == [5, 0, 5, 0, 0, 5, 0]
    assert known.terminated.tolist() == (known.rewards > 0).tolist()
