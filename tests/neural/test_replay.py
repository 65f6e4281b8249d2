import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cogmaps.neural.muzero.replay import Replay

N_ENVS, N_ROWS, UNROLL = 2, 24, 3


def plain_value(t, stop, rewards, values, terminated, truncated, discount):
    """The return from step t. `values[t]` is the value after step t, and no reward past `stop` is used."""
    if terminated[t]:
        return rewards[t]
    if truncated[t] or t in (stop, len(rewards) - 1):
        return rewards[t] + discount * values[t]
    return rewards[t] + discount * plain_value(t + 1, stop, rewards, values, terminated, truncated, discount)


def add(replay, t, reward, terminated, truncated):
    names = np.arange(N_ENVS) + N_ENVS * t
    replay.add(
        observation=names,
        policy=np.stack([names + 1, names * 0], axis=1),
        action=names + 2,
        reward=reward,
        terminated=terminated,
        truncated=truncated,
    )


@given(st.integers(0, 10**6), st.integers(1, 40), st.sampled_from([0.9, -1.0]), st.sampled_from([1, 3, 1000]))
def test_targets_match_a_plain_walk_through_each_episode(seed, length, discount, n):
    rng = np.random.default_rng(seed)
    history = (*rng.normal(size=(2, length, N_ENVS)), *(rng.random((2, length, N_ENVS)) < 0.1))
    replay = Replay(np.zeros(N_ENVS, int), 2, N_ROWS * N_ENVS, discount, n)
    for t, (reward, _, *endings) in enumerate(zip(*history, strict=True)):
        add(replay, t, reward, *endings)
    batch = replay.sample(rng, 30, UNROLL)
    assert (batch.tail_actions == batch.tail_observations + 2).all()
    targets = batch.returns + batch.tail_weights * history[1].ravel()[batch.tail_observations]
    for i, name in enumerate(batch.observations[0]):
        start, env = divmod(name, N_ENVS)
        assert start >= length - N_ROWS
        rewards, _, terminated, truncated = own = [column[:, env] for column in history]
        phase = "real"
        for k, t in enumerate(range(start, start + UNROLL + 1)):
            phase = "unknown" if phase == "real" and t == length else phase
            is_real = phase == "real"
            assert (batch.is_real[k, i], batch.is_over[k, i]) == (is_real, phase == "over")
            value = plain_value(t, start + UNROLL + n - 1, *own, discount) if is_real else 0
            assert targets[k, i] == pytest.approx(value, abs=1e-4)
            assert not is_real or batch.observations[k, i] == name + N_ENVS * k
            assert batch.policies[k, i, 0] == (name + N_ENVS * k + 1 if is_real else 0)
            if k < UNROLL:
                assert batch.rewards[k, i] == pytest.approx(rewards[t] if is_real else 0, abs=1e-6)
                assert batch.actions[k, i] in ([name + N_ENVS * k + 2] if is_real else [0, 1])
            if is_real and (terminated[t] or truncated[t]):
                phase = "over" if terminated[t] else "unknown"


def test_episodes_do_not_run_across_a_resumption():
    before, after = (Replay(np.zeros(N_ENVS, int), 2, 100, 1.0, 5) for _ in range(2))
    ones, no = np.ones(N_ENVS), np.zeros(N_ENVS, bool)
    add(before, 0, ones, no, no)
    after.refill(before.filled(), before.n_added)
    add(after, 1, 7 * ones, ~no, no)
    batch = after.sample(np.random.default_rng(0), 20, 2)
    is_old = batch.observations[0] < N_ENVS
    assert is_old.any() and not batch.is_real[1:, is_old].any() and not batch.is_over[:, is_old].any()
    assert batch.returns[0].tolist() == np.where(is_old, 1, 7).tolist()
    assert batch.tail_weights[0].tolist() == is_old.tolist()
