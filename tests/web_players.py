"""Small games for the web tests, and a player that speaks the pages' protocol without a browser."""

import json
from contextlib import contextmanager

import httpx
from websockets.sync.client import connect

from web_support import PATIENCE

# By name: the rows of a map, and its rules. Their computer players stand still.
GAMES = {
    "lane": ("S..H", ""),
    "duel": ("S.... ....H", 'turns = "alternating"\nclock = 3'),
    "nook": ("S.XH ..XX", "clock = 40\ntick_seconds = 0.02"),
    "kit": (
        "H.B... .....H o....o XXXXXX S.....",
        "preparation = 30\nclock = 5\nmovable_boxes = true\nlocks = true\nfacing = true\nview_angle = 360\n"
        "flares = true\nchosen_flares = true\nmessages = 2",
    ),
    "den": ("S......h", "facing = true\nsprint = 4"),
}


def listed(folder):
    """Writes the games' files, and gives their paths."""
    for name, (rows, rules) in GAMES.items():
        write_map(folder / f"{name}-map.toml", rows)
        usual = {"map": f'"{name}-map.toml"', "turns": '"simultaneous"', "flares": "false"}
        lines = [f"{rule} = {value}" for rule, value in usual.items() if f"{rule} =" not in rules]
        head = 'version = 1\nseeker = "still"\nhider = "still"\n[rules]'
        (folder / f"{name}.toml").write_text("\n".join([head, *lines, rules]))
    return [str(folder / f"{name}.toml") for name in GAMES]


def write_map(path, rows):
    grid = "\n".join(rows.split())
    path.write_text(f'format = "hideseek-map"\nversion = 1\ngrid = """\n{grid}\n"""\n')


class Line:
    def __init__(self, socket):
        self.socket, self.heard = socket, []

    def say(self, kind, **entries):
        self.socket.send(json.dumps({"type": kind, **entries}))

    def hear(self, kind, **wanted):
        """The next message of that kind with those entries."""
        while True:
            self.heard.append(message := json.loads(self.socket.recv(PATIENCE)))
            if message["type"] == kind and wanted.items() <= message.items():
                return message
            assert message["type"] != "closed", message

    def start(self):
        self.hear("lobby", ready=True)
        self.say("start")
        return self.hear("frame")

    def act(self, step, **action):
        self.say("act", step=step, action=action)


class Player:
    def __init__(self, server, consents=True):
        self.url = server.url
        # There is no TLS here, and loading certificates is slow.
        self.http = httpx.Client(base_url=server.url, timeout=PATIENCE, verify=False, trust_env=False)
        self.id = self.http.post("/consent").json()["player"] if consents else None

    def order(self, scenario, **entries):
        return self.http.post(
            "/games", json={"scenario": scenario, "role": "seeker", "pace": "turns", **entries}
        )

    def open(self, scenario, **entries):
        return self.order(scenario, **entries).raise_for_status().json()["game"]

    @contextmanager
    def line(self, path, origin=None):
        cookies = {"Cookie": "; ".join(f"{name}={value}" for name, value in self.http.cookies.items())}
        address = f"ws{self.url[4:]}{path}"
        with connect(address, origin=origin or self.url, additional_headers=cookies, proxy=None) as socket:
            yield Line(socket)

    def win(self, scenario="lane", **entries):
        """Walks east onto the hider, and gives the game's id once its end has been told."""
        with self.line(f"/play/{(game := self.open(scenario, **entries))}") as line:
            line.start()
            for step in range(3):
                line.act(step, move=3)
                line.hear("frame", step=step + 1)
            assert line.hear("end")["winner"] == "seeker"
        return game
