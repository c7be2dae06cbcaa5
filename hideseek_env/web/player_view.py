"""What a player is sent of a running game. It all comes from the team's view, cut down to one member."""

import numpy as np

from hideseek_env.engine.geometry import offsets, targets
from hideseek_env.view import ROLES, TeamView
from hideseek_env.web.board_json import Message
from hideseek_env.world.world import members_of

_SIDES = ((-1, 0), (0, 1), (1, 0), (0, -1))
_GAUGES = ("stamina", "cooldown", "carried", "remaining")


class Senses:
    def __init__(self, view: TeamView, member: int) -> None:
        self._view, self._member = view, member
        self._shape = view.maps[view.map_indices[0]].shape
        self._observed = view.layout.split(view.observations[0, member])  # Live, as the view's arrays are.
        self._gauges = {name: self._observed[name] for name in _GAUGES if name in self._observed}
        self._mask, self._part_starts = view.masks[0, member], view.layout.part_starts.tolist()
        self._start = view.places[0, member].tolist()
        self._objects: set[tuple[int, int]] = set()

    @property
    def is_awake(self) -> bool:
        """Not frozen in the preparation, caught, or gone from the map."""
        view = self._view
        if view.role == "seeker":
            return not view.preparation[0]
        return bool(view.alive[0, self._member] and (view.preparation[0] or not view.rules.objects))

    @property
    def may_act(self) -> bool:
        return bool(self._view.acting[0]) and self.is_awake

    def allowed(self, parts: list[int]) -> list[int]:
        """The choices, with 0 for each masked one."""
        starts = self._part_starts
        return [choice if self._mask[starts[part] + choice] else 0 for part, choice in enumerate(parts)]

    def remember(self) -> None:
        """After each step: notes the objects that it has hidden, or seen found."""
        if "objects" in self._observed:
            plane, view = self._observed["objects"], self._view
            is_window = view.rules.observation != "map"
            corner = (view.places[0, self._member] - len(plane) // 2) * is_window
            self._objects.update(map(tuple, (np.argwhere(plane) + corner).tolist()))

    def setup(self) -> Message:
        """What holds for the whole game. `moves` and `uses` say what each choice of those parts does."""
        view, rules, planes = self._view, self._view.rules, self._view.layout.plane_index
        verbs = ["push", "pull"] * bool(planes("boxes") and rules.movable_boxes) + ["lock"] * bool(
            planes("locks")
        )
        uses = [[verb, *side] for verb in verbs for side in _SIDES]
        uses += [["spot", *cell] for cell in targets(rules.reach).tolist()] * bool(planes("spots"))
        return {
            "role": view.role,
            "label": int(view.labels[0, self._member]),
            "start": self._start,
            "speed": getattr(rules, f"{view.role}_speed"),
            "parts": {part.name: self._part_starts[i] for i, part in enumerate(view.layout.parts)},
            "moves": offsets(rules.top_speed).tolist(),
            "uses": [["nothing", 0, 0], *uses],
        }

    def frame(self) -> Message:
        """A figure is [label, team, row, col, facing]. `mask` has a digit for each choice."""
        view, member, rules, is_awake = self._view, self._member, self._view.rules, self.is_awake
        places = view.places[0].tolist()
        team = np.flatnonzero(view.alive[0]).tolist() if rules.shared_sight and is_awake else [member]
        frame: Message = {
            "tick": int(view.ticks[0]),
            "preparation": int(view.preparation[0]),
            "awake": is_awake,
            "place": places[member],
            "mask": (self._mask + ord("0")).tobytes().decode(),
            "figures": self._figures(team, places, is_awake),
            "sight": self._sight(team, places) if is_awake else [],
            "objects": [[*cell, view.role == "seeker"] for cell in sorted(self._objects)],
            **{name: int(share[0]) / 255 for name, share in self._gauges.items()},
        }
        if "boxes" in self._observed:
            boxes = zip(view.boxes[0, member].tolist(), view.locks[0, member].tolist(), strict=True)
            frame["boxes"] = [[*box, lock] for box, lock in boxes if box[0] >= 0]
        if rules.flares and is_awake:
            frame["flares"] = [cell for cell in view.flares[0].tolist() if cell[0] >= 0]
        if rules.signals and is_awake and view.role == "hider":
            frame["signals"] = sorted(set(view.signals[0].tolist()) - {0})
        if rules.messages:
            frame["messages"] = (np.flatnonzero(self._observed["messages"]) + 1).tolist()
        if rules.votes:
            votes = view.votes[0, member]
            frame["votes"] = [[*pair, int(votes[*pair])] for pair in np.argwhere(votes).tolist()]
        return frame

    def _figures(self, team: list[int], places: list[list[int]], is_awake: bool) -> list[list[int]]:
        """In the order of their labels, which tells nothing of who plays them."""
        view, figures = self._view, {}
        for seen in view.players[0, team].tolist() if is_awake else ():
            for label, (row, col, facing, side) in enumerate(seen):
                if row >= 0:
                    figures[label] = [label, side, row, col, facing]
        labels, facings = view.labels[0].tolist(), view.facings[0].tolist()
        for member in team:
            figures[labels[member]] = [
                labels[member],
                ROLES.index(view.role),
                *places[member],
                facings[member],
            ]
        return sorted(figures.values())

    def _sight(self, team: list[int], places: list[list[int]]) -> list[int]:
        (rows, cols), squares = self._shape, self._view.sight[0]
        side, cells = squares.shape[1], set()
        for member in team:
            down, across = members_of(squares[member], side).nonzero()
            row, col = down + (places[member][0] - side // 2), across + (places[member][1] - side // 2)
            cells.update((row * cols + col)[(row >= 0) & (row < rows) & (col >= 0) & (col < cols)].tolist())
        return sorted(cells)
