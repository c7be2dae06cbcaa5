"""What a training run can be told, and the config file that tells it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from hideseek_env import documents
from hideseek_env.errors import unknown
from hideseek_env.policy import load_policy, policy_names
from hideseek_env.scenarios import Rules, scenario_names

VERSION = 1
USUAL_MINUTES = 2.0

Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0, le=1e6)]
Width = Annotated[int, Field(ge=1, le=4096)]


def _setting(default: Any, meaning: str, **bounds: Any) -> Any:
    return Field(default, description=meaning, **bounds)


class Settings(BaseModel):
    """A step is one tick of one member of the team. The run ends with whichever budget is spent first."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)

    role: Literal["seeker", "hider", "both"] = _setting(
        "seeker", "The team that learns; `both` is self-play."
    )
    opponent: str | Annotated[list[str], Field(min_length=1)] | None = _setting(
        None, "The other team's policy, or a list to draw from for each episode. None: the scenario's."
    )
    seed: int = _setting(0, "With a budget of steps alone, it fixes the weights.", ge=0, lt=2**64)
    minutes: float | None = _setting(None, "Time, without the start-up. With no budget given, 2.", gt=0)
    steps: int | None = _setting(None, "Steps, rounded up to whole rollouts.", ge=1, le=10**15)

    algorithm: Literal["ppo", "maskable", "recurrent"] = _setting(
        "maskable", "`ppo`, `maskable` (MaskablePPO) or `recurrent` (RecurrentPPO)."
    )
    hidden: list[Width] = _setting([128, 128], "The layers of the policy, and of the critic.", min_length=1)
    channels: int = _setting(
        0, "Above 0, the planes first pass `GridExtractor`'s convolutions.", ge=0, le=256
    )
    memory: Width = _setting(64, "The size of the LSTM of `recurrent`.")
    slots: int = _setting(512, "Members that play at once, rounded down to whole teams.", ge=1)
    rollout: int = _setting(16, "Steps of each slot between updates.", ge=2)
    minibatch: int = _setting(512, "Steps for each change of the weights.", ge=2)
    epochs: int = _setting(1, "Passes over each rollout.", ge=1)
    learning_rate: float = _setting(2e-3, "At the start. It falls to 0 as the budget is spent.", gt=0, le=1)
    discount: Share = _setting(0.97, "Of rewards, for each tick.")
    gae_lambda: Share = _setting(0.8, "Lower values lean more on the critic.")
    entropy: Weight = _setting(0.01, "The weight of the bonus for exploring.")

    teacher: str | None = _setting(None, "A policy to imitate first.")
    imitation: Share = _setting(0.25, "The share of the budget for that.")
    anchor: str | None = _setting(None, "A policy with `move_odds`, toward which the moves are pulled.")
    anchor_weight: Weight = _setting(0.1, "The weight of that KL term.")

    generations: int = _setting(5, "Self-play: the turns that each team gets.", ge=1, le=100)
    responses: float = _setting(0.4, "Self-play: the share of the budget for two best responses.", ge=0, lt=1)
    seekers: list[str] | None = _setting(
        None, "Lines on a seeker's curve, and in the league. None: `random` and the scenario's.", min_length=1
    )
    hiders: list[str] | None = _setting(
        None,
        "Likewise. Neither list sets the `opponent`; the teams' sizes are the rules of these names.",
        min_length=1,
    )

    evaluations: int = _setting(20, "The most points on the learning curve.", ge=1)
    episodes: int = _setting(200, "Test episodes for each point or match.", ge=2, le=1_000_000)
    checkpoint_seconds: float = _setting(10.0, "The time between checkpoints.", ge=0)
    torch_threads: int = _setting(1, "More gain little, and stall on a busy machine.", ge=1, le=1024)

    @field_validator("role", "algorithm", mode="before")
    @classmethod
    def _known(cls, value: Any, info: Any) -> Any:
        if value not in (choices := cls.model_fields[info.field_name].annotation.__args__):  # type: ignore[union-attr]
            raise unknown(info.field_name, value, choices)
        return value

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for name in ("opponent", "teacher", "anchor"):
            if self.role == "both" and getattr(self, name) is not None:
                raise ValueError(f"self-play takes no {name}: its league is set by seekers and hiders")
        if self.teacher is not None and not self.imitation:
            raise ValueError("a teacher needs imitation above 0")
        return self

    @property
    def opponents(self) -> list[str]:
        return [self.opponent] if isinstance(self.opponent, str) else self.opponent or []

    def check_players(self) -> None:
        """Also those of the list that a run of one role does not use."""
        for role, names in (("seeker", self.seekers), ("hider", self.hiders)):
            for name in names or ():
                load_policy(name, role)

    def spent(self, steps: int, seconds: float) -> float:
        """The share of the budget that is used."""
        minutes = self.minutes or (None if self.steps else USUAL_MINUTES)
        by_steps = steps / self.steps if self.steps else 0.0
        by_time = seconds / (60 * minutes) if minutes else 0.0
        return min(max(by_steps, by_time), 1.0)


def checked_settings(values: Mapping[str, Any]) -> Settings:
    """The settings, or a ValueError of one line that names the one at fault."""
    for name, value in values.items():
        is_rule = name in Rules.model_fields or name in ("map", "placement")
        if is_rule and (name not in Settings.model_fields or isinstance(value, int)):  # As in seekers = 2.
            raise ValueError(f"the rule {name} belongs under the heading [rules]")
        if name not in Settings.model_fields:
            raise unknown("setting", name, [*Settings.model_fields, "version", "scenario", "rules"])
    try:
        return Settings(**values)
    except ValidationError as error:
        fault = error.errors()[0]
        if fault["type"] == "value_error":
            raise ValueError(str(fault["ctx"]["error"])) from None
        cause = fault["msg"].removeprefix("Input ").removeprefix("List ")
        raise ValueError(f"{fault['loc'][0]} {cause}, not {fault['input']!r}") from None


def read_config(file: Path) -> tuple[str | None, dict[str, Any], dict[str, Any]]:
    """A config's scenario, rules and settings. Files that it names are looked for beside it."""
    text = documents.read_text(file)
    try:
        table = documents.versioned_table(text, VERSION)
        scenario, rules = table.pop("scenario", None), table.pop("rules", {})
        if not isinstance(scenario, str | None):
            raise ValueError(f"scenario should be text in quotes, not {scenario!r}")
        if not isinstance(rules, dict):
            raise ValueError("rules should be a table, under the heading [rules]")
        for name, value in rules.items():
            is_setting = name == "scenario" or name in Settings.model_fields
            if is_setting and (name not in Rules.model_fields or isinstance(value, list)):
                raise ValueError(f"{name} belongs above the heading [rules]")
        checked_settings(table)
    except ValueError as error:
        raise ValueError(f"{file}: {error}") from None
    scenario = located(scenario, file.parent, scenario_names())
    return scenario, with_files(rules, file.parent), with_files(table, file.parent)


def with_files(table: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Rules or settings, with the files that they name made absolute, so that a run resumes from anywhere."""
    naming = dict.fromkeys(
        ("placement", "opponent", "teacher", "anchor", "seekers", "hiders"), policy_names()
    )
    naming["map"] = scenario_names()
    return {
        key: located(value, folder, naming[key]) if key in naming else value for key, value in table.items()
    }


def located(name: Any, folder: Path, registered: list[str]) -> Any:
    """A registered name goes before a file, and a file in the folder before one in the current folder."""
    if isinstance(name, list):
        return [located(each, folder, registered) for each in name]
    if not isinstance(name, str):
        return name
    return documents.located(documents.located(name, folder, registered), Path(), registered)
