"""The true state, read out of a world's arrays: for critics, and for pictures."""

from dataclasses import dataclass

import numpy as np

from hideseek_env.engine.state import SPOTS, TRUTH, WALLS
from hideseek_env.maps import GameMap
from hideseek_env.scenarios import Scenario
from hideseek_env.world.world import World, members_of


def cropped(world: World, padded: np.ndarray) -> np.ndarray:
    """A view without the margin."""
    margin, (rows, cols) = world.frame.margin, world.scenario.shape
    return padded[..., margin : margin + rows, margin : margin + cols]


def unpacked(world: World, layers: np.ndarray) -> np.ndarray:
    """Layers of bits as booleans, without the margin."""
    return cropped(world, np.unpackbits(layers, axis=-1, bitorder="little")).astype(bool)


def places(world: World, agents: slice) -> np.ndarray:
    return world.arrays.places[:, agents].astype(np.int32) - world.frame.margin


def corners(world: World, boxes: np.ndarray) -> np.ndarray:
    """Box records as (top, left, bottom, right), or -1 throughout for a box that is not there."""
    top, left = (boxes[name].astype(np.int32) - world.frame.margin for name in ("top", "left"))
    found = np.stack([top, left, top + boxes["height"] - 1, left + boxes["width"] - 1], axis=-1)
    return np.where(boxes["height"][..., None] > 0, found, -1)


def labels(world: World) -> np.ndarray:
    """[envs, agents]. Without votes, an agent's label is its index."""
    agents = len(world.scenario.agents)
    dealt = world.arrays.labels if world.scenario.rules.votes else np.arange(agents)
    return np.broadcast_to(dealt.astype(np.int64), (world.envs, agents))


def players_in_sight(world: World, members: slice) -> np.ndarray:
    """[envs, members, labels, 4]: row, col, facing and team of each other agent that a member sees, or -1."""
    arrays, radius, teams = world.arrays, world.frame.radius, world.scenario.teams
    cells = places(world, slice(0, sum(teams)))
    in_frame = cells[:, None] - cells[:, members, None] + radius
    rows, cols = np.moveaxis(in_frame.clip(0, 2 * radius), -1, 0)
    seen = (np.take_along_axis(arrays.sight[:, members], rows, axis=2) >> cols & 1).astype(bool)
    seen &= (abs(in_frame - radius) <= radius).all(axis=-1) & ~np.eye(sum(teams), dtype=bool)[members]
    seen[..., teams[0] :] &= members_of(arrays.games["exposed"], teams[1])[:, None]
    team = np.broadcast_to(np.repeat([0, 1], teams), cells.shape[:2])
    told = np.where(seen[..., None], np.dstack([cells, arrays.agents["facing"], team])[:, None], -1)
    return np.take_along_axis(told, labels(world).argsort()[:, None, :, None], axis=2)


def state_high(world: World) -> np.ndarray:
    """The bounds of `state`, entry by entry."""
    (rows, cols), agents, boxes = world.scenario.shape, len(world.scenario.agents), world.arrays.rules.boxes
    planes = np.ones(len(_plane_names(world)) * rows * cols)
    return np.concatenate(
        [planes, np.tile([255, 255, 1, 8, 255, 255], agents), [2] * boxes, [255, 255, 3]]
    ).astype(np.uint8)


def _plane_names(world: World) -> list[str]:
    optional = [name for name in ("boxes", "spots", "objects") if world.layout.plane_index(name)]
    return ["walls", "seekers", "hiders", *optional]


def state(world: World) -> np.ndarray:
    """Planes of the whole map; each agent's entries; each box's lock; clock, preparation and turn."""
    arrays, rules, (seekers, hiders) = world.arrays, world.scenario.rules, world.scenario.teams
    games, agents, everyone = arrays.games, arrays.agents, slice(0, seekers + hiders)
    planes = {name: np.zeros((world.envs, *world.scenario.shape), bool) for name in _plane_names(world)}
    planes["walls"] = unpacked(world, arrays.terrain[games["map"], WALLS])
    present = np.concatenate(
        [np.ones((world.envs, seekers), bool), members_of(games["present"], hiders)], axis=1
    )
    for team, name in enumerate(("seekers", "hiders")):
        env, member = np.nonzero(present[:, world.team(team)])
        planes[name][env, *places(world, world.team(team))[env, member].T] = True
    if "boxes" in planes:
        planes["boxes"] = unpacked(world, arrays.box_cells[:, TRUTH])
    if "spots" in planes:
        planes["spots"] = unpacked(world, arrays.terrain[games["map"], SPOTS])
    if "objects" in planes:
        env, index = np.nonzero(
            (np.arange(rules.objects) < games["objects"][:, None]) & ~arrays.objects["found"]
        )
        hidden, margin = arrays.objects[env, index], world.frame.margin
        planes["objects"][env, hidden["row"] - margin, hidden["col"] - margin] = True

    def share(part: np.ndarray, whole: int) -> np.ndarray:
        return 255 * part.astype(np.int64).clip(0) // max(whole, 1)

    row, col = np.moveaxis(arrays.places[:, everyone], -1, 0)
    each = [arrays.row_shares[row], arrays.col_shares[col], present, agents["facing"]]
    each += [share(agents["stamina"], rules.sprint), share(agents["cooldown"], rules.cooldown)]
    clock = share(rules.clock - games["tick"], rules.clock) if rules.clock else np.full(world.envs, 255)
    entries = [
        *planes.values(),
        np.stack(each, axis=-1) * present[..., None],
        arrays.boxes[:, :1]["lock"],
        np.stack([clock, share(games["preparation"], rules.preparation), games["turn"]], axis=-1),
    ]
    return np.concatenate([entry.reshape(world.envs, -1).astype(np.uint8) for entry in entries], axis=1)


@dataclass(frozen=True)
class Scene:
    """One env as it stands. It reads the world's arrays, so it holds only until the next step."""

    world: World
    env: int

    @property
    def scenario(self) -> Scenario:
        return self.world.scenario

    @property
    def game(self) -> np.void:
        """A record of `engine.state.GAME`."""
        return self.world.arrays.games[self.env]

    @property
    def agents(self) -> np.ndarray:
        """Records of `engine.state.AGENT`, seekers first."""
        return self.world.arrays.agents[self.env]

    @property
    def game_map(self) -> GameMap:
        return self.scenario.maps[self.game["map"]]

    def places(self) -> dict[int, tuple[int, int]]:
        """The cell of each agent that is on the map."""
        seekers, hiders = self.scenario.teams
        present = [True] * seekers + members_of(self.game["present"], hiders).tolist()
        cells = (self.world.arrays.places[self.env].astype(int) - self.world.frame.margin).tolist()
        return {agent: (cells[agent][0], cells[agent][1]) for agent, here in enumerate(present) if here}

    def flares(self) -> list[tuple[int, int]]:
        seekers, hiders = self.scenario.teams
        shooters = self.agents[seekers:][members_of(self.game["burning"], hiders)]
        return self._cells(shooters["flare_row"], shooters["flare_col"])

    def objects(self) -> dict[tuple[int, int], bool]:
        """The cell of each hidden object, and whether it has been found."""
        hidden = self.world.arrays.objects[self.env, : self.game["objects"]]
        return dict(zip(self._cells(hidden["row"], hidden["col"]), hidden["found"].tolist(), strict=True))

    def boxes(self, agent: int | None = None) -> dict[int, tuple[int, int, int, int, int]]:
        """By index, (top, left, bottom, right, lock): as they are, or as an agent remembers them."""
        if not self.world.arrays.rules.boxes:
            return {}
        boxes = self.world.arrays.boxes[self.env, TRUTH if agent is None else 1 + self._mind(agent)]
        found = zip(corners(self.world, boxes).tolist(), boxes["lock"].tolist(), strict=True)
        return {
            i: (box[0], box[1], box[2], box[3], lock) for i, (box, lock) in enumerate(found) if box[0] >= 0
        }

    def labels(self) -> np.ndarray:
        """Each agent's anonymous label, from 0."""
        return labels(self.world)[self.env]

    def votes(self) -> np.ndarray:
        """[voter, target], by agent: the latest vote, 1 for human and 2 for bot, or else 0."""
        dealt = self.labels()
        if not self.scenario.rules.votes:
            return np.zeros((len(dealt),) * 2, np.uint8)
        return self.world.arrays.votes[self.env, np.arange(len(dealt)), dealt][:, dealt]

    def sight(self, agent: int) -> np.ndarray:
        """bool[rows, cols]: the cells in the agent's own sight."""
        radius, side = self.world.frame.radius, 2 * self.world.frame.radius + 1
        padded = np.zeros(self.world.arrays.heat.shape[2:], bool)
        top, left = self.world.arrays.places[self.env, agent].astype(int) - radius
        padded[top : top + side, left : left + side] = members_of(
            self.world.arrays.sight[self.env, agent, :side], side
        )
        return self._on_map(padded)

    def heat(self, agent: int) -> np.ndarray:
        return self._on_map(self.world.arrays.heat[self.env, self._mind(agent)])

    def _mind(self, agent: int) -> int:
        seekers = self.scenario.teams[0]
        return seekers * (agent >= seekers) if self.scenario.rules.shared_sight else agent

    def _on_map(self, padded: np.ndarray) -> np.ndarray:
        rows, cols = self.game_map.shape
        return cropped(self.world, padded)[:rows, :cols]

    def _cells(self, rows: np.ndarray, cols: np.ndarray) -> list[tuple[int, int]]:
        margin = self.world.frame.margin
        return [(row - margin, col - margin) for row, col in zip(rows.tolist(), cols.tolist(), strict=True)]
