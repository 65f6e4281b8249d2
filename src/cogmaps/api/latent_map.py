"""The map in a neural agent: its latent states along fresh walks, tested beside two controls."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist

from cogmaps.analysis.latent_scores import MapTests, Scored
from cogmaps.analysis.maze_distances import places_of
from cogmaps.errors import InputError
from cogmaps.neural.environments import Adapter
from cogmaps.neural.mazes import MAX_CELLS
from cogmaps.neural.walks import maze_in, random_walks
from cogmaps.progress import progress
from cogmaps.results.latent_map import LatentMap
from cogmaps.seeds import stream

WALK_STEPS, IMAGINED_STEPS, N_UNTRAINED = 16, 5, 10
FEWEST_WALKS, WALKS_PER_PLACE = 400, 2
FEWEST_PLACES = 3

# Takes networks, observations, actions and the steps to imagine, as those of `neural.latents` do.
Latents = Callable[..., Mapping[str, Any]]


def map_in_networks(
    env: Adapter, latents: Latents, trained: Any, untrained: Callable[[np.random.Generator], Any], seed: int
) -> LatentMap:
    """Test the `trained` networks on the maze in `env`, and likewise some that `untrained` draws."""
    maze = maze_in(env)
    assert maze
    places = places_of(maze)
    if len(places) < FEWEST_PLACES or len(maze.labels) > MAX_CELLS:
        raise InputError(
            f"A map needs at least {FEWEST_PLACES} places to act in and at most {MAX_CELLS:,} cells, "
            f"and this maze has {len(places):,} and {len(maze.labels):,}."
        )
    n_walks = max(FEWEST_WALKS, WALKS_PER_PLACE * len(places))
    walks = random_walks(env, places, n_walks, WALK_STEPS, stream(seed, "walks"))
    tests = MapTests(maze, walks.states, IMAGINED_STEPS, seed)
    # An observation imagines nothing: its best guess is that the agent is still there.
    seen = tests.score([walks.observations.reshape(*walks.states.shape, -1)] * (IMAGINED_STEPS + 1))

    scored: list[dict[str, Scored]] = []
    with progress("Reading the map", 1 + N_UNTRAINED) as advance:
        for index in range(1 + N_UNTRAINED):
            networks = untrained(stream(seed, "untrained", index)) if index else trained
            parts = latents(networks, walks.observations, walks.actions, IMAGINED_STEPS)
            scored.append({part: tests.score(list(np.asarray(own))) for part, own in parts.items()})
            advance(1)

    learned, *controls = scored
    tables, patterns = {}, {"observation": seen.means}
    for part, own in learned.items():
        by_chance = pd.concat([control[part].scores for control in controls], axis=1)
        tables[part] = pd.DataFrame(
            {
                "trained": own.scores,
                "untrained": by_chance.mean(axis=1),
                "untrained_low": by_chance.min(axis=1),
                "untrained_high": by_chance.max(axis=1),
                "observation": seen.scores,
            }
        )
        patterns |= {part: own.means, f"{part}_untrained": controls[0][part].means}
    return LatentMap(
        scores=pd.concat(tables, names=["part"]).reset_index(),
        distances=tests.distances.assign(**{name: pdist(means) for name, means in patterns.items()}),
        places=tuple(maze.labels[place] for place in tests.places),
        positions=tests.positions,
        patterns=patterns,
    )
