"""Test helpers: small games, and a client that speaks the pages' protocol without a browser."""

import json
from contextlib import contextmanager

import httpx
from websockets.sync import client

from web_support import TIMEOUT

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
    "closet": ("S..o. ...HX XXXXH", "clock = 5"),
    "tiles": ("Soo Hoo", "objects = 2\npreparation = 400\nclock = 5\ncooldown = 2\ntick_seconds = 0.02"),
    "maze": ("S.X... ..X.X. ....X. XXXXXH", "seeker_vision = 1\ntick_seconds = 0.1"),
    "wall": ("S.X.H .XXXX", "noise = 4\nclock = 5"),
    "corner": ("S.H .XX .XH", "votes = true\nclock = 7"),
}


def write_games(folder):
    """Writes the games' files, and returns their paths."""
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


class Connection:
    def __init__(self, socket):
        self.socket, self.received = socket, []

    def send(self, kind, **entries):
        self.socket.send(json.dumps({"type": kind, **entries}))

    def receive(self, kind, **wanted):
        """The next message of that kind with those entries."""
        while True:
            self.received.append(message := json.loads(self.socket.recv(TIMEOUT)))
            if message["type"] == kind and wanted.items() <= message.items():
                return message
            assert message["type"] != "closed", message

    def start(self):
        self.receive("lobby", ready=True)
        self.send("start")
        return self.receive("frame")

    def act(self, step, **action):
        self.send("act", step=step, action=action)


class PlayerClient:
    def __init__(self, server, consents=True):
        self.url = server.url
        # There is no TLS here, and loading certificates is slow.
        self.http = httpx.Client(base_url=server.url, timeout=TIMEOUT, verify=False, trust_env=False)
        self.id = self.http.post("/consent").json()["player"] if consents else None

    def request_game(self, scenario, **entries):
        return self.http.post(
            "/games", json={"scenario": scenario, "role": "seeker", "pace": "turns", **entries}
        )

    def open(self, scenario, **entries):
        return self.request_game(scenario, **entries).raise_for_status().json()["game"]

    @contextmanager
    def connect(self, path, origin=None):
        cookies = {"Cookie": "; ".join(f"{name}={value}" for name, value in self.http.cookies.items())}
        address = f"ws{self.url[4:]}{path}"
        origin = origin or self.url
        with client.connect(address, origin=origin, additional_headers=cookies, proxy=None) as socket:
            yield Connection(socket)

    def win(self, scenario="lane", **entries):
        """Walks east onto the hider, and returns the game's id once the server has reported its end."""
        with self.connect(f"/play/{(game := self.open(scenario, **entries))}") as connection:
            connection.start()
            for step in range(3):
                connection.act(step, move=3)
                connection.receive("frame", step=step + 1)
            assert connection.receive("end")["winner"] == "seeker"
        return game
