"""Trains both teams with RLlib's PPO, one policy for each. Copy it, and edit `config`.

python configs/rllib_both_teams.py --out runs/rllib [--address HOST:PORT] [--env-runners N] [--iterations N]
"""

import argparse
from pathlib import Path

import ray
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.default_model_config import DefaultModelConfig

from hideseek_env.api.rllib import HideSeekMultiAgentEnv, role_of

ROLES = ("seeker", "hider")


def config(env_runners: int) -> PPOConfig:
    return (
        PPOConfig()
        .environment(HideSeekMultiAgentEnv, env_config={"scenario": "level3", "spawn": "random"})
        .multi_agent(policies=set(ROLES), policy_mapping_fn=role_of)
        .env_runners(num_env_runners=env_runners, num_envs_per_env_runner=8, sample_timeout_s=600)
        .rl_module(model_config=DefaultModelConfig(fcnet_hiddens=[128, 128], fcnet_activation="relu"))
        # Returns span about 100, so RLlib's usual clip of 10 on the squared error would stall the critic.
        .training(train_batch_size_per_learner=4000, minibatch_size=500, num_epochs=4, lr=5e-4)
        .training(gamma=0.97, lambda_=0.95, entropy_coeff=0.01, vf_clip_param=float("inf"))
        .debugging(seed=0)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Trains both teams with RLlib's PPO.")
    parser.add_argument("--out", type=Path, required=True, help="a new folder, for RLlib's checkpoint")
    parser.add_argument("--address", help="of a Ray cluster's head; without it, Ray starts on this machine")
    parser.add_argument("--env-runners", type=int, default=2)
    parser.add_argument("--iterations", type=int, default=100)
    options = parser.parse_args()
    try:
        options.out.mkdir(parents=True)
    except OSError as error:
        parser.error(f"cannot make the folder {options.out}: {error.strerror}")

    ray.init(options.address)
    algorithm = config(options.env_runners).build_algo()
    try:
        nodes = algorithm.env_runner_group.foreach_env_runner(
            lambda _: ray.get_runtime_context().get_node_id(), local_env_runner=False
        )
        print(f"{len(nodes)} env runners on {len(set(nodes))} nodes", flush=True)
        for iteration in range(1, options.iterations + 1):
            played = algorithm.train()["env_runners"]
            returns = played.get("agent_episode_returns_mean", {})
            print(
                f"iteration {iteration}: {played['num_env_steps_sampled_lifetime']:,.0f} steps;",
                ", ".join(f"{agent} {value:.1f}" for agent, value in sorted(returns.items())),
                flush=True,
            )
            algorithm.save_to_path(options.out.resolve())
    finally:
        algorithm.stop()


if __name__ == "__main__":
    main()
