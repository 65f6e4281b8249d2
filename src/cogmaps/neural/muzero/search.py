"""Tree search. It sees the networks and the root's legal moves, never the environment."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import mctx
import numpy as np
from jax import Array

from cogmaps.neural.environments import Interface
from cogmaps.neural.layers import Weights, new_key
from cogmaps.neural.muzero.networks import from_bins, imagine, predict, represent
from cogmaps.neural.muzero.settings import MuZeroSettings

# A change to any of these compiles the search again. `max_value` grows in training, so it is not one.
_COMPILED_RULES = ("method", "simulations", "discount", "value_scale")


@partial(jax.tree_util.register_dataclass, data_fields=["max_value"], meta_fields=_COMPILED_RULES)
@dataclass(frozen=True)
class SearchRules:
    """How to search. A negative `discount` means that the players alternate."""

    method: str
    simulations: int
    discount: float
    max_value: float
    value_scale: float

    @classmethod
    def of(cls, interface: Interface, settings: MuZeroSettings) -> "SearchRules":
        sign = -1 if interface.kind == "board" else 1
        return cls(
            settings.search,
            settings.simulations,
            sign * settings.discount,
            settings.max_value,
            settings.value_scale,
        )


class Plan(NamedTuple):
    """A search's outcome for each of a batch of observations. Node 0 of a tree is its root."""

    action: Any  # (batch,)
    policy: Any  # (batch, n_actions): the improved policy
    value: Any  # (batch,)
    parents: Any  # (batch, n_nodes), as are the rest
    node_actions: Any  # the action that leads to the node
    node_visits: Any
    node_values: Any  # of that action, for whoever takes it


def search_tree(
    rules: SearchRules,
    key: Array,
    root: mctx.RootFnOutput,
    step: mctx.RecurrentFn,
    legal: Array,
    noise: Array,
) -> Plan:
    """Search the model `step` from `root`. `noise` is 1 to explore and 0 to play the best move."""
    shared = (None, key, root, step, rules.simulations, ~legal)
    if rules.method == "gumbel":
        # Outcomes of games are on a known scale; stretching them would turn small errors into firm targets.
        scale = partial(
            mctx.qtransform_completed_by_mix_value,
            value_scale=rules.value_scale,
            rescale_values=rules.discount >= 0,
        )
        output = mctx.gumbel_muzero_policy(*shared, qtransform=scale, gumbel_scale=noise)
    else:
        normalise = _scale_outcomes if rules.discount < 0 else mctx.qtransform_by_parent_and_siblings
        output = mctx.muzero_policy(
            *shared, qtransform=normalise, dirichlet_fraction=noise / 4, temperature=noise
        )
    tree = output.search_tree
    edges = (jnp.arange(len(legal))[:, None], tree.parents, tree.action_from_parent)
    values = tree.children_rewards[edges] + tree.children_discounts[edges] * tree.node_values
    root_value = tree.node_values[:, 0]
    if rules.method == "gumbel":
        # Sequential halving visits poor moves on purpose, so the root's mean would undervalue it.
        is_visited = tree.children_visits[:, 0] > 0
        q = tree.children_rewards[:, 0] + tree.children_discounts[:, 0] * tree.children_values[:, 0]
        root_value = (output.action_weights * jnp.where(is_visited, q, root_value[:, None])).sum(axis=-1)
    return Plan(
        output.action,
        output.action_weights,
        root_value,
        tree.parents,
        tree.action_from_parent,
        tree.node_visits,
        values.at[:, 0].set(root_value),
    )


def _scale_outcomes(tree: mctx.Tree, node: Array) -> Array:
    """From [-1, 1] to [0, 1]; an untried move counts as a draw."""
    return (tree.qvalues(node) + 1) / 2


@jax.jit
def _plan(
    rules: SearchRules, networks: Weights, key: Array, observations: Array, legal: Array, noise: Array
) -> Plan:
    def step(_: None, __: Array, actions: Array, states: Array) -> tuple[mctx.RecurrentFnOutput, Array]:
        reward_logits, states = imagine(networks, states, actions)
        policy_logits, value_logits = predict(networks, states)
        reward, value = from_bins(reward_logits, rules.max_value), from_bins(value_logits, rules.max_value)
        discount = jnp.full_like(reward, rules.discount)
        output = mctx.RecurrentFnOutput(
            reward=reward, discount=discount, prior_logits=policy_logits, value=value
        )
        return output, states

    states = represent(networks, observations)
    policy_logits, value_logits = predict(networks, states)
    value = from_bins(value_logits, rules.max_value)
    root = mctx.RootFnOutput(prior_logits=policy_logits, value=value, embedding=states)
    return search_tree(rules, key, root, step, legal, noise)


@dataclass(frozen=True)
class MuZero:
    """An agent: its networks and the way it searches them."""

    networks: Weights
    rules: SearchRules

    def plan(self, observations: Any, legal: Any = None, explore: np.random.Generator | None = None) -> Plan:
        """Search from a batch of observations: greedily, or with noise drawn from `explore`."""
        if legal is None:
            legal = np.ones((len(observations), len(self.networks["dynamics"]["action"])), bool)
        key = new_key(explore) if explore else np.zeros(2, np.uint32)
        plan = _plan(self.rules, self.networks, key, observations, legal, float(explore is not None))
        return Plan(*map(np.asarray, plan))

    def act(self, observations: Any, legal: Any = None) -> np.ndarray:
        """The best action for each of a batch of observations."""
        return self.plan(observations, legal).action
