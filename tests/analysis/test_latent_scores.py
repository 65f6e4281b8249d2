"""Made-up latent states, whose scores are known in advance."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from scipy.spatial.distance import pdist

from cogmaps.analysis.decoding import held_out_r2, place_decoder
from cogmaps.analysis.latent_scores import MapTests
from cogmaps.analysis.maze_distances import (
    agreement_with,
    displacements,
    maze_distances,
    places_of,
    positions_of,
)
from cogmaps.errors import InputError
from cogmaps.neural.environments import Adapter
from cogmaps.neural.walks import NOWHERE, random_walks
from cogmaps.tasks.classic_mazes import arena, ring, two_turn_maze
from cogmaps.tasks.environment import MazeEnv
from cogmaps.tasks.maze import Maze

HAIRPIN = Maze.from_text("S#G\n.#.\n.#.\n.#.\n...")


def walked(maze):
    return random_walks(Adapter(MazeEnv(maze), "maze"), places_of(maze), 100, 8, np.random.default_rng(0))


def scores(maze, code, *, imagines=True):
    """Of an agent whose state in each place is a row of `code`."""
    states = walked(maze).states
    latents = [code[np.roll(states, -k * imagines, axis=0)] for k in range(4)]
    return MapTests(maze, states, 3, 0).score(latents).scores


def test_walks_record_what_happened_and_stop_at_goals():
    seen, actions, states = walked(HAIRPIN)
    is_real, following = states != NOWHERE, HAIRPIN.task.successors[states[:-1], actions, 0]
    assert (seen.argmax(axis=-1) == states)[is_real].all() and not is_real.all()
    assert (np.where(HAIRPIN.goals[following], NOWHERE, following) == states[1:])[is_real[:-1]].all()
    assert set(states[0]) == set(places_of(HAIRPIN))


def test_a_maze_that_changes_has_no_map():
    class Shifting(MazeEnv):
        def reset(self, **options):
            self.change(self.maze.with_reward(0, 1))
            return super().reset(**options)

    with pytest.raises(InputError, match="changes as it runs"):
        random_walks(Adapter(Shifting(HAIRPIN), "maze"), places_of(HAIRPIN), 2, 2, np.random.default_rng(0))


def test_a_code_for_the_path_passes_and_one_for_coordinates_does_not():
    along = scores(HAIRPIN, np.nan_to_num(HAIRPIN.task.steps_from([0]), posinf=0)[:, None])
    assert along[["rho_path", "rho_goal", "rho_path_given_line"]].tolist() == approx([1, 1, 1])
    assert along["place_accuracy"].tolist() == [1, 1, 1, 1]
    sheared = scores(HAIRPIN, positions_of(HAIRPIN) @ [[3, 1], [0, 1]])
    assert sheared["position_r2", 0] > 0.99 and sheared["rho_path", 0] > 0.3
    assert np.isnan(sheared["rho_path_given_line", 0])


def test_a_mere_label_is_decoded_but_is_no_map():
    found = scores(ring(12), np.eye(12), imagines=False)
    # A walk on a ring is back where it was after two steps half of the time, and never after one or three.
    assert found["place_accuracy"].tolist() == approx([1, 0, 0.5, 0], abs=0.08)
    assert found["place_accuracy_refitted", 3] == approx(3 / 8, abs=0.1)
    assert found["position_r2", 0] < 0 and found.filter(like="rho").isna().all()


def test_imagined_states_in_a_code_of_their_own_need_the_second_decoder():
    states = walked(ring(6)).states
    found = (
        MapTests(ring(6), states, 1, 0).score([np.eye(6)[states], -np.eye(6)[np.roll(states, -1, 0)]]).scores
    )
    assert (found["place_accuracy", 1], found["place_accuracy_refitted", 1]) == (0, 1)


def test_short_episodes_limit_the_steps_imagined():
    assert scores(two_turn_maze(), np.eye(7))["place_accuracy"].index.tolist() == [0, 1]


def test_the_mazes_own_distances():
    pairs = maze_distances(ring(8), np.arange(8))
    assert pairs["path"][:7].tolist() == [1, 2, 3, 4, 3, 2, 1] and pairs["goal"].isna().all()
    assert pairs["straight_line"][3] == approx(2)
    # On a ring, the successor matrix is diagonal in the Fourier basis.
    angles = 2 * np.pi * np.arange(8) / 8
    power = (1 - 0.95 * np.cos(angles)) ** -2
    assert pairs["successor"][:7].tolist() == approx(
        [1 - power @ np.cos(d * angles) / power.sum() for d in range(1, 8)]
    )
    around = Maze.from_text("SG.\n...")
    assert maze_distances(around, places_of(around))["path"][0] == 4  # not through the goal
    apart = Maze.from_text("S.#S")
    assert maze_distances(apart, places_of(apart))["path"].isna().tolist() == [False, True, True]


@given(st.integers(0, 10**6))
def test_no_linear_code_of_position_seems_to_know_a_wall(seed):
    maze, rng = arena(5, divided=True), np.random.default_rng(seed)
    apart = pdist(positions_of(maze) @ rng.normal(size=(2, 6)))
    paths = maze_distances(maze, np.arange(25))["path"].to_numpy()
    assert agreement_with(paths)(apart) == approx(stats.spearmanr(apart.round(9), paths).statistic)
    assert np.isnan(agreement_with(paths, displacements(positions_of(maze)))(apart))


@pytest.mark.parametrize(("noise", "n_silent"), [((1, 5, 5), 0), ((1, 1, 1), 1100)])
def test_the_decoder_of_places_nears_the_best_possible(noise, n_silent):
    rng, places = np.random.default_rng(0), np.tile([3, 7], 2000)
    patterns = rng.normal(size=(4000, 3)) * noise + np.outer(places == 7, (2, 0, 0))
    patterns = np.pad(patterns, ((0, 0), (0, n_silent)))
    decode = place_decoder(patterns[:2000], places[:2000])
    assert np.mean(decode(patterns[2000:]) == places[2000:]) == approx(stats.norm.cdf(1), abs=0.02)


def test_noise_predicts_no_held_out_position():
    rng = np.random.default_rng(0)
    assert held_out_r2(rng.normal(size=(36, 64)), positions_of(arena(6)), rng) < 0.1
