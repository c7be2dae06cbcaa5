"""Adapters for PettingZoo, Gymnasium and Stable-Baselines3."""
