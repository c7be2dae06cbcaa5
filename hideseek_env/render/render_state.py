"""What a drawing shows of a scene: the truth, or only what one agent knows."""

from dataclasses import dataclass
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from hideseek_env.engine.state import HIDERS, SEEKERS
from hideseek_env.errors import unknown, whole_number
from hideseek_env.maps import GameMap
from hideseek_env.maps.checks import Cell
from hideseek_env.scenarios import Scenario
from hideseek_env.world.global_state import Scene
from hideseek_env.world.world import members_of

Agent = int | str | None  # An index, seekers first, or a name such as "hider_0".


class Figure(NamedTuple):
    team: int
    member: int
    cell: Cell
    facing: int  # A move from 1 to 8, or 0 if it has none or the viewer cannot tell.
    in_spot: bool
    mark: str  # Its label as a letter where there are votes, and else its number in a team of several.


@dataclass(frozen=True)
class RenderState:
    game_map: GameMap
    figures: list[Figure]  # Hiders first, so that seekers are drawn over them.
    boxes: list[tuple[int, int, int, int, int]]
    objects: dict[Cell, bool]
    flares: list[Cell]
    sight: np.ndarray
    heat: np.ndarray
    focus: Cell  # What to keep in view where the map does not fit.
    fog: bool  # Whether what lies out of sight is unknown.
    status: str
    caption: str
    time_left: float | None  # The share of the clock, or of the preparation.


def render_state_of(scene: Scene, agent: Agent = None, view: Agent = None) -> RenderState:
    """With the heat of `agent`, else of `view`, else of the seekers. The sight is first of all `view`'s."""
    scenario, places = scene.scenario, scene.places()
    warmed, viewer = agent_index(scenario, agent), agent_index(scenario, view)
    warmed = viewer if warmed is None else warmed
    looker = warmed if viewer is None else viewer

    seekers, is_preparing = scenario.teams[SEEKERS], scene.game["preparation"] > 0
    awake = [each for each in places if each >= seekers or not is_preparing]
    eyes = [each for each in _eyes(scenario, looker) if each in awake] if viewer in (None, *awake) else []
    sight = np.zeros(scene.game_map.shape, bool)
    for each in eyes:
        sight |= scene.sight(each)

    figures = _figures(scene, viewer)
    objects, flares = scene.objects(), scene.flares()
    is_hider = viewer is not None and viewer >= seekers
    if viewer is not None:
        figures = [each for each in figures if _knows_of(scene, viewer, eyes, sight, each)]
        is_hiding = is_hider and is_preparing
        objects = {cell: found for cell, found in objects.items() if found or is_hiding}
        flares = flares if viewer in places else []

    whose = "the seekers" if warmed is None else scenario.agents[warmed]
    return RenderState(
        game_map=scene.game_map,
        figures=figures,
        boxes=list(scene.boxes(viewer).values()),
        objects=objects,
        flares=flares,
        sight=sight,
        heat=_seekers_heat(scene) if warmed is None else scene.heat(warmed),
        focus=places.get(looker or 0, places[0] if viewer is None else (0, 0)),
        fog=viewer is not None,
        status=_status(scene, with_score=not is_hider or bool(scene.game["over"])),
        caption=f"sight and heat of {whose}"
        if viewer is None
        else f"as {scenario.agents[viewer]} knows it" + f", heat of {whose}" * (warmed != viewer),
        time_left=_time_left(scene),
    )


def agent_index(scenario: Scenario, agent: Agent) -> int | None:
    if isinstance(agent, str):
        if agent not in scenario.agents:
            raise unknown("agent", agent, scenario.agents)
        return scenario.agents.index(agent)
    return None if agent is None else whole_number(agent, "an agent's index", 0, len(scenario.agents) - 1)


def moment(scene: Scene) -> float:
    """Ticks played, with those of the preparation. The seekers' turn alone counts as half."""
    return int(scene.game["steps"]) + 0.5 * int(scene.game["turn"] == 1 << HIDERS)


def _eyes(scenario: Scenario, agent: int | None) -> range:
    """The agents through whom this one sees."""
    seekers = scenario.teams[SEEKERS]
    if agent is not None and not scenario.rules.shared_sight:
        return range(agent, agent + 1)
    return range(seekers) if agent is None or agent < seekers else range(seekers, len(scenario.agents))


def _figures(scene: Scene, viewer: int | None) -> list[Figure]:
    """With votes, a viewer can tell the label and the facing of whoever is in its own sight."""
    teams, spots, votes = scene.scenario.teams, set(scene.game_map.spots), scene.scenario.rules.votes
    own_sight = scene.sight(viewer) if votes and viewer is not None else None
    figures = []
    for agent, cell in reversed(scene.places().items()):
        team = int(agent >= teams[SEEKERS])
        member, in_spot = agent - team * teams[SEEKERS], team == HIDERS and cell in spots
        is_plain = viewer in (None, agent) or (own_sight is not None and own_sight[cell] and not in_spot)
        if votes:
            mark = ascii_uppercase[scene.labels()[agent]] if is_plain else ""
        else:
            mark = str(member) if teams[team] > 1 else ""
        facing = int(scene.agents["facing"][agent]) if is_plain else 0
        figures.append(Figure(team, member, cell, facing, in_spot, mark))
    return figures


def _knows_of(scene: Scene, viewer: int, eyes: list[int], sight: np.ndarray, figure: Figure) -> bool:
    teams = scene.scenario.teams
    if figure.team != (viewer >= teams[SEEKERS]):
        return bool(
            members_of(scene.world.arrays.sees[scene.env, eyes], teams[figure.team])[:, figure.member].any()
        )
    is_one_of_its_eyes = figure.member + figure.team * teams[SEEKERS] in (viewer, *eyes)
    return is_one_of_its_eyes or (sight[figure.cell] and not figure.in_spot)


def _seekers_heat(scene: Scene) -> np.ndarray:
    """A cell is hot if it is to any seeker, and otherwise as cold as any has made it."""
    each = [scene.heat(seeker) for seeker in range(scene.scenario.teams[SEEKERS])]
    hottest = np.max(each, axis=0)
    return np.where(hottest > 0, hottest, np.min(each, axis=0))


def _status(scene: Scene, with_score: bool) -> str:
    game, rules = scene.game, scene.scenario.rules
    to_find = scene.scenario.to_find
    if game["preparation"]:
        parts = [f"preparation {game['steps']}/{rules.preparation}"]
    else:
        parts = [f"tick {game['tick']}" + (f"/{rules.clock}" if rules.clock else "")]
    if with_score:
        parts.append(f"score {game['score']:g}")
        parts.append(
            f"{'found' if rules.objects else 'caught'} {game['found']}" + (f"/{to_find}" if to_find else "")
        )
    if game["over"]:
        at_clock = "hiders win" if to_find else "over"
        out_of_time = rules.clock and game["tick"] >= rules.clock
        parts.append("seekers win" if game["found"] == to_find else at_clock if out_of_time else "cut off")
    return "   ".join(parts)


def _time_left(scene: Scene) -> float | None:
    game, rules = scene.game, scene.scenario.rules
    if game["preparation"]:
        return int(game["preparation"]) / rules.preparation
    return max(1 - int(game["tick"]) / rules.clock, 0) if rules.clock else None
