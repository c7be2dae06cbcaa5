"""The trainer: PPO in torch over `TeamEnv`. Start reading at `ppo.py`. It needs the extra `train`."""
