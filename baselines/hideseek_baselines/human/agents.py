"""`a1` to `a4`, and any prior as a policy: they plan the model's paths, and follow them cell by cell."""

from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from hideseek_env.data.player_run import TASKS
from hideseek_env.maps import GameMap
from hideseek_env.view import ROLES, TeamView, team_of

from .anchor import Anchor
from .choosing import HIDDEN, Choices, choose
from .controls import Controls, facing_of, yaw_of
from .ground import Ground, ground_of, point_of
from .model import prior_of, tour
from .moving import Leg
from .prior import PriorLike, load_prior

_AHEAD = 6  # Choices that a seeker plans at once.
_SAMPLES = 16  # Different sets of places, on a map without spots.


class Step(NamedTuple):
    """A cell to go to or wait on, or with a place, that place to choose."""

    point: complex
    facing: int
    place: complex | None = None


@dataclass
class Mind:
    """One member's, for one episode."""

    seed: int
    rng: np.random.Generator
    start: complex
    first_yaw: float
    here: complex  # Where it should be.
    sample: int
    step: int = 0  # When it last acted.
    facing: int = 0
    chosen: list[complex] = field(default_factory=list)
    steps: deque[Step] = field(default_factory=deque)
    hideout: complex | None = None


class Imitator:
    """Plays by a prior. Unless that was fitted on people hiding, it hides by how they search."""

    roles = ROLES
    _minds: dict[tuple[int, int], Mind] | None = None

    def __init__(self, prior: PriorLike = "default") -> None:
        self.prior = load_prior(prior)

    def start(self, view: TeamView, seed: int) -> None:
        """Chance comes from the view's seeds instead, so that an env plays the same in any batch."""
        self._minds, self._anchor = {}, Anchor(self.prior.tables(TASKS[team_of(view.role)]))

    def act(self, view: TeamView) -> np.ndarray:
        if self._minds is None:
            raise ValueError("call start(view, seed) first")
        turn = _Turn(self, view)
        for e, m in np.argwhere(turn.controls.awake).tolist():
            mind, step = self._minds.get((e, m)), int(view.steps[e])
            if mind is None or step == 0 or mind.seed != view.seeds[e] or step < mind.step:
                mind = self._minds[e, m] = turn.new_mind(e, m)
            mind.step = step
            turn.play(e, m, mind)
        return turn.controls.actions.reshape(view.action_shape)

    def move_odds(self, view: TeamView) -> np.ndarray:
        """float32[envs, members, moves], while another policy moves the team. Call it in place of `act`."""
        if self._minds is None:
            raise ValueError("call start(view, seed) first")
        return self._anchor.move_odds(view)

    def placement(self, game_map: GameMap) -> np.ndarray:
        return self.prior.placement(game_map)


class A1(Imitator):
    """Chooses places uniformly, and walks a spline past them."""

    def __init__(self) -> None:
        super().__init__(prior_of("a1", "default"))


class A2(Imitator):
    """Chooses places as people search, even to hide, and walks a spline past them."""

    def __init__(self, prior: PriorLike = "default") -> None:
        super().__init__(prior_of("a2", prior))


class A3(Imitator):
    """Chooses places uniformly, and walks to them in the shapes of people's searches."""

    def __init__(self, prior: PriorLike = "default") -> None:
        super().__init__(prior_of("a3", prior))


class A4(Imitator):
    """Chooses places and walks to them as people search, even to hide."""


class _Turn:
    """What one call of `act` reads from the view, and the play of each member."""

    def __init__(self, policy: Imitator, view: TeamView) -> None:
        self.view, self.prior, self.controls, rules = view, policy.prior, Controls(view), view.rules
        self.hiding = view.role == "hider"
        self.tables = self.prior.tables("hide" if self.hiding else "seek")
        self.speed = rules.hider_speed if self.hiding else rules.seeker_speed
        self.reach = min(rules.reach, rules.hider_vision if self.hiding else rules.seeker_vision)
        self.points, self.boxes = (view.places @ [1j, 1] + (0.5 + 0.5j)).tolist(), view.boxes
        self.sightings, self.fields = view.sightings, view.layout.split(view.observations)
        self.sees_hider = (self.sightings[..., 0].max(axis=2) >= 0) & (not self.hiding)
        self.move_to, self.target_at = (
            {offset: index for index, offset in enumerate((cells @ [1j, 1]).tolist())}
            for cells in (self.controls.moves, self.controls.targets)
        )

    def new_mind(self, e: int, m: int) -> Mind:
        seed, here, facing = int(self.view.seeds[e]), self.points[e][m], int(self.view.facings[e, m])
        rng = np.random.default_rng([seed, m])
        yaw = yaw_of(facing) if facing else self._ground(e, m).inward(here)
        return Mind(seed, rng, here, yaw, here, int(rng.integers(_SAMPLES)), facing=int(facing_of(yaw)))

    def play(self, e: int, m: int, mind: Mind) -> None:
        here = self.points[e][m]
        if here != mind.here:
            mind.here = here
            mind.steps.clear()
        if self.sees_hider[e, m] and self._chase(e, m, mind):
            self._walk(e, m, mind)
            mind.steps.clear()
        else:
            if not mind.steps and self.speed:
                self._plan(e, m, mind)
            if mind.steps and mind.steps[0].place is not None:
                self._choose(e, m, mind, mind.steps[0].place)
            self._walk(e, m, mind)
        if self.controls.turn_part:
            self.controls.actions[e, m, self.controls.turn_part] = mind.facing

    def _ground(self, e: int, m: int) -> Ground:
        boxes = tuple(tuple(box) for box in self.boxes[e, m].tolist() if box[0] >= 0)
        return ground_of(self.view.maps[self.view.map_indices[e]], self.hiding, boxes)

    def _chase(self, e: int, m: int, mind: Mind) -> bool:
        seen = [point_of(cell) for cell in self.sightings[e, m].tolist() if cell[0] >= 0]
        route = self._ground(e, m).route(mind.here, min(seen, key=lambda point: abs(point - mind.here)))
        if len(route) > 1:
            mind.steps = deque(_steps_of(Leg(route, np.angle(np.gradient(route)), np.zeros(len(route)))))
        return len(route) > 1

    def _plan(self, e: int, m: int, mind: Mind) -> None:
        ground, objects = self._ground(e, m), self.view.rules.objects
        if not self.hiding:
            visits = [(place, self.reach) for place in self._draw(ground, mind, _AHEAD)]
        elif objects:
            carried = round(int(self.fields["carried"][e, m, 0]) * objects / 255)
            if not carried and mind.here == mind.start:
                return
            visits = [*((place, self.reach) for place in self._draw(ground, mind, carried)), (mind.start, 0)]
        elif mind.here != mind.hideout:
            mind.hideout = self._draw(ground, mind, HIDDEN)[mind.rng.integers(HIDDEN)]
            visits = [(mind.hideout, 0)]
        else:
            return
        legs = tour(ground, mind.here, yaw_of(mind.facing), visits, self.prior.library, mind.rng)
        choices = len(visits) - self.hiding  # A hider's last leg leads home, or to its hideout.
        for number, (leg, (place, _)) in enumerate(zip(legs, visits, strict=True)):
            mind.steps += _steps_of(leg)
            if number < choices:
                mind.steps.append(Step(leg.points[-1], int(facing_of(leg.yaw[-1])), place))

    def _draw(self, ground: Ground, mind: Mind, count: int) -> list[complex]:
        places = ground.places(mind.here, mind.sample)
        if len(mind.chosen) >= 2 * len(places):  # A new round, over other cells if there are no spots.
            mind.chosen, mind.sample = mind.chosen[-2:], (mind.sample + 1) % _SAMPLES
            places = ground.places(mind.here, mind.sample)
        index = {point: number for number, point in enumerate(places.points.tolist())}
        chosen = [index[point] for point in mind.chosen if point in index]
        past = Choices(places, chosen, mind.start if chosen else mind.here, mind.first_yaw)
        return places.points[choose(self.tables, past, count, not self.hiding, mind.rng)].tolist()

    def _choose(self, e: int, m: int, mind: Mind, place: complex) -> None:
        """Uses a spot. If it cannot, it waits, turns to it or steps nearer, and at last lets it be."""
        controls, target = self.controls, self.target_at.get(place - mind.here)
        if target is not None and controls.spot_masks[e, m, target]:
            controls.actions[e, m, controls.use_part] = controls.first_spot + target
        elif place in (ground := self._ground(e, m)).spots:
            toward = int(facing_of(np.angle(place - mind.here))) if place != mind.here else mind.facing
            unturned = controls.turn_part and self.view.facings[e, m] != toward
            if unturned or ("cooldown" in self.fields and self.fields["cooldown"][e, m, 0]):
                mind.facing = toward
                return
            if len(route := ground.route(mind.here, place)) > 1:
                mind.steps = deque([Step(route[1], toward), Step(route[1], toward, place)])
                return
        mind.chosen.append(place)
        mind.steps.popleft()

    def _walk(self, e: int, m: int, mind: Mind) -> None:
        start = mind.here
        for _ in range(self.speed):
            if not mind.steps or mind.steps[0].place is not None:
                return
            step = mind.steps.popleft()
            move = self.move_to[step.point - start]
            if not self.controls.move_masks[e, m, move]:
                mind.steps.clear()
                return
            self.controls.actions[e, m, 0], mind.here, mind.facing = move, step.point, step.facing


def _steps_of(leg: Leg) -> list[Step]:
    """The cells that it passes, less those that a diagonal step skips, with a wait wherever it lingers."""
    middles = np.floor(leg.points.real) + 1j * np.floor(leg.points.imag) + (0.5 + 0.5j)
    cells, facings, times = middles.tolist(), facing_of(leg.yaw).tolist(), leg.time.tolist()
    entries, last, steps = (np.flatnonzero(np.diff(middles)) + 1).tolist(), 0, []
    for entry, following in zip(entries, [*entries[1:], None], strict=False):
        if following is None or not 1 < abs(cells[following] - cells[last]) < 1.5:
            waits = max(int(times[entry] - times[last]) - 2, 0)
            steps += [*[Step(cells[last], facings[last])] * waits, Step(cells[entry], facings[entry])]
            last = entry
    return steps
