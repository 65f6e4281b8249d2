"""stable-baselines3's DQN on Acrobot, to set beside MuZero. The settings are RL Baselines3 Zoo's tuned ones.

cogmaps does not depend on it. Run `python benchmarks/dqn.py [SEED]` where stable-baselines3 is installed.
"""

import sys
import time

from stable_baselines3 import DQN
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy


def main(seed: int) -> None:
    agent = DQN(
        "MlpPolicy",
        "Acrobot-v1",
        learning_rate=6.3e-4,
        batch_size=128,
        buffer_size=50_000,
        learning_starts=0,
        gamma=0.99,
        target_update_interval=250,
        train_freq=4,
        gradient_steps=-1,
        exploration_fraction=0.12,
        exploration_final_eps=0.1,
        policy_kwargs={"net_arch": [256, 256]},
        seed=seed,
    )
    agent.learn(100_000)
    mean_return, _ = evaluate_policy(agent, make_vec_env("Acrobot-v1", 10, seed=seed + 1), 100)
    print(f"Acrobot-v1 seed={seed} mean_return={mean_return:.1f} cpu_seconds={time.process_time():.0f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 0)
