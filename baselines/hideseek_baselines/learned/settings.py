"""What a training run can be told."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    """A step is one tick of one member of the team. The run ends with whichever budget is spent first."""

    role: str = "seeker"
    seed: int = 0
    minutes: float | None = None  # Of training, without the start-up.
    steps: int | None = None  # Rounded up to whole rollouts.

    slots: int = 256  # Members that play at once, rounded down to whole teams.
    rollout: int = 32  # Steps of each slot between updates.
    minibatch: int = 1024
    epochs: int = 2
    hidden: tuple[int, ...] = (128, 128)  # Of the policy's network, and of the critic's.
    learning_rate: float = 2e-3  # At the start. It falls to 0 as the budget is spent.
    discount: float = 0.97
    gae_lambda: float = 0.85
    entropy: float = 0.01  # The weight of the bonus for exploring.
    torch_threads: int = 1  # More gain little on networks this small, and stall on a busy machine.

    def spent(self, steps: int, seconds: float) -> float:
        """The share of the budget that is used."""
        by_steps = steps / self.steps if self.steps else 0.0
        by_time = seconds / (60 * self.minutes) if self.minutes else 0.0
        return min(max(by_steps, by_time), 1.0)
