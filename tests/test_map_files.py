"""The map files' formats, as people really save them."""

import io
import re
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from hideseek_env import load_scenario
from hideseek_env.limits import MAX_BOXES, MAX_SIDE
from hideseek_env.maps import GameMap, format_map, is_scenario_text, load_map, parse_map, save_map

HEAD = 'format = "hideseek-map"\nversion = 1\n'
WALLS = np.array([[0, 0, 1, 0, 0], [0, 0, 1, 0, 0], [0, 0, 0, 0, 0]], bool)
PLAIN = GameMap(WALLS, seekers=[(0, 0)], hiders=[(0, 4), (2, 4)], boxes=[(1, 0, 2, 1)])
HEADER = {"clock": 50, "seeker_vision": 3, "seeker_speed": 1, "hider_vision": 0, "hider_speed": 0}
ROWS = "S.X.H\nBBX..\nBB..H\n"
MOVING_AI = "type octile\nheight 3\nwidth 5\nmap\n"


def own(grid, rest=""):
    return f'{HEAD}grid = """\n{grid}\n"""\n{rest}'


SAMPLES = {
    "own": (own(ROWS, "[header]\nclock = 9\n"), replace(PLAIN, header={"clock": 9})),
    "grid game": ("50\n3 1\n0 0\n" + ROWS, replace(PLAIN, header=HEADER)),
    "unlimited": ("1000000\n3 1\n0 0\n" + ROWS, replace(PLAIN, header=HEADER | {"clock": None})),
    "no header": (ROWS.replace("B", "☐"), PLAIN),
    "spaced": (re.sub(r"(\S)", r"\1 ", ROWS), PLAIN),
    "digit_matrix": ("3 5\n3 0 1 0 2\n0 0 1 0 0\n0 0 0 0 2\n1 0 2 1\n", PLAIN),
    "packed, with a 4": ("3 5\n30102\n04100\n00002\n1 0 2 1\n", PLAIN),
    "moving ai": (MOVING_AI + ".G@..\nS.T..\n.E...\n", GameMap(WALLS)),
    "hashes and dots": ("..#..\n..#..\n.....\n", GameMap(WALLS)),
    "hashes and starts": (ROWS.replace("X", "#"), PLAIN),
    "pogema's agents": ("a.#.B\nbh#.A\n.H...\n", GameMap(WALLS)),
    "pogema's zones": ("@.#.$\n@.#.$\n..!..\n", GameMap(WALLS)),
    "two wide": ("1 1\n0 1\n", GameMap([[1, 1], [0, 1]])),
    "one cell": ("1 1\n0\n", GameMap([[0]])),
    "header of ones": ("1\n1 1\n1 1\n.\n", GameMap([[0]], header=dict.fromkeys(HEADER, 1))),
}
MATRIX = "0,0,1,0,0\n0,0,1,0,0\n0,0,0,0,0\n"
np.savetxt(_saved := io.StringIO(), WALLS)
MATRICES = {
    **{f"parted by {mark!r}": MATRIX.replace(",", mark) for mark in (",", ", ", ";", "\t", " ", "")},
    "savetxt": _saved.getvalue(),
    "printed array": str(WALLS.astype(float)),
    "printed list": "[[0, 0, 1, 0, 0],\n [0, 0, 1, 0, 0],\n [0, 0, 0, 0, 0]]",
    "json": "[[false, false, true, false, false], [false, false, true, false, false], [0, 0, 0, 0, 0]]",
    "spreadsheet": "sep=;\nLevel 1;;\n;;\n" + re.sub(r"(\d)", r'"\1,0"', MATRIX.replace(",", ";")) + ";;;;\n",
    "repr": f"// Level 1\n{WALLS.astype(int)!r}",
    "margins": "," + MATRIX.replace("\n", ",,\n,"),
    "pandas": ",0,1,2,3,4\n0,0,0,1,0,0\n1,0,0,1,0,0\n2,0,0,0,0,0\n",
    "pandas without index": "0,1,2,3,4\n" + MATRIX,
    "r": '"","V1","V2","V3","V4","V5"\n"1",0,0,1,0,0\n"2",0,0,1,0,0\n"3",0,0,0,0,0\n',
}
SAMPLES |= {name: (text, GameMap(WALLS)) for name, text in MATRICES.items()}
HABITS = {
    "as it is": lambda text: text,
    "byte-order mark": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "tabs": lambda text: text.replace(" ", "\t"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n"),
    "trailing blanks": lambda text: text.replace("\n", " \t\n"),
    "indented": lambda text: "  " + text.replace("\n", "\n  "),
    "no final newline": str.rstrip,
}


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("sample", SAMPLES)
def test_a_file_loads_the_same_however_it_was_saved(sample, habit, tmp_path):
    text, expected = SAMPLES[sample]
    path = tmp_path / "yours.any"
    path.write_bytes(HABITS[habit](text).encode())
    assert (load_map(path), load_map(str(path)).name) == (expected, "yours")
    assert not is_scenario_text(HABITS[habit](text))


def test_loading_adds_no_start_and_keeps_a_hider_that_is_walled_off():
    assert parse_map("1 3\n000").seekers == parse_map("1 3\n000").hiders == []
    assert parse_map("1 3\n312").hiders == [(0, 2)]


def test_only_a_filled_rectangle_is_one_box():
    boxes = parse_map("BB.B.\nB..B.\n..B..").boxes
    assert boxes == [(0, 0, 0, 0), (0, 1, 0, 1), (0, 3, 1, 3), (1, 0, 1, 0), (2, 2, 2, 2)]


def test_our_characters_and_lists():
    house = parse_map(own("h#o&\nX+XX\n~s~~", "seekers = [[1, 1]]\n[rooms]\nyard = [2, 0]"))
    assert house.seekers == [(0, 3), (2, 1), (1, 1)]
    assert house.hiders == [(0, 0), (0, 3)]
    assert (house.spots, house.doorways, house.room_names) == ([(0, 0), (0, 2)], [(1, 1)], {"yard": (2, 0)})
    assert np.argwhere(house.furniture & house.walls).tolist() == [[0, 1]]
    assert house.yard.tolist() == [[False] * 4, [False] * 4, [True] * 4]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", 1, "empty"),
        (" \n\n", 1, "empty"),
        ("...\n\n..\n", 3, "ragged row: it has 2 cells"),
        ("...\n. ..\n", 2, "ragged row"),
        ("XXXX\nX XXX\n", 2, "blanks between all"),
        ("...\n.?.\n", 2, r"unknown cell '\?' at \(1, 1\)"),
        ("XX\nXX", 1, "no free cell"),
        ("50\n3 1\n...\n", 3, "hider_vision, hider_speed"),
        ("50\n3 1\n2 1\n", 3, "ends before"),
        ("50\n3 1\n99 1\n...", 3, "hider_vision must be .* to 15"),
        ("-5\n3 1\n2 1\n...", 1, "clock must be"),
        ("S" * 16 + "\nS" + "." * 15, 2, "more seekers than the limit"),
        pytest.param("." * (MAX_SIDE + 1), 1, "sides must be", id="wide"),
        pytest.param(".\n" * (MAX_SIDE + 1), MAX_SIDE + 1, "sides must be", id="tall"),
        pytest.param("B.\n..\n" * (MAX_BOXES - 1) + "BB\nB.", MAX_SIDE - 1, "more boxes", id="boxes"),
        ("99999999 99999999\n0", 1, "sides must be"),
        ("2 3 4\n000\n000", 1, "rows, cols"),
        ("3 3\n000\n000", 3, "ends after 2 of the map's 3 rows"),
        ("2 3\n0 0 0\n0 0\n", 3, "ragged row"),
        ("2 3\n000\n040\n", 3, "no box's line covers it"),
        ("2 3\n000\n000\n1 0 0 0", 4, "reversed"),
        ("2 3\n000\n000\n0 0 0 3", 4, "off the 2 by 3 map"),
        ("2 3\n000\n000\n-1 0 0 0", 4, "off the 2 by 3 map"),
        ("2 3\n000\n300\n\n0 0 0 0\n1 0 1 2", 6, r"on a seeker at \(1, 0\)"),
        ("2 3\n030\n000\n0 0 0 1", 4, "on a seeker"),
        ("2 3\n020\n000\n0 0 0 1", 4, "on a hider"),
        ("0,1,0\n0,2,0\n", 2, r"unknown cell '2' at \(1, 1\).*GameMap\(array\)"),
        ("0,x,0\n0,1,0\n", 1, "unknown cell 'x'"),
        ("0,,0\n0,1,0\n", 1, "unknown cell ''"),
        ("[[null, 1], [0, 0]]", 1, "unknown cell 'null'"),
        ("[[[0, 1], [0, 0]]]", 1, "no map begins with"),
        (own("..", "hiders =\xa0[]"), 6, "no-break space"),
        ("010\n01\n", 2, "ragged row"),
        ("#####\n#   #\n#####", 2, "a blank is no cell"),
        (".@.\n...", 1, "unknown cell '@'"),
        ("image: floor.pgm\nresolution: 0.05", 1, r"no map begins with .*Moving AI.*GameMap\(array\)"),
        ("2 3\n000\n000\n0 0 1", 4, "expected 4 whole numbers"),
        (MOVING_AI + ".....\n....\n.....", 6, "ragged row"),
        (MOVING_AI + ".....\n" * 4, 8, "more than the 3 rows"),
        ("type octile\nheight 3\nmap\n...", 3, "both height and width"),
        ("type octile\nheight 1\nwidth 3\n...", 4, "expected type, height, width or map"),
        ("type octile\nheight 50000\nwidth 3\nmap", 2, "sides must be"),
        ('# mine\nbase = "level3"', 2, "looks like a scenario"),
        (own("..").replace("= 1", "= 3") + "new = 1", 2, "version 3.*upgrade"),
        (own("..\n."), 5, "ragged row"),
        (own(""), 3, "grid is empty"),
        (HEAD, 1, "grid: field required"),
        (own("..", "hiders = ["), 6, "not valid TOML"),
        (own("..", "hider = []"), 6, "hider: unknown key"),
        (own("..", "hiders = [[0]]"), 6, "too few numbers"),
        (own("..", "hiders = [[0, 0.5]]"), 6, "integer"),
        (own("H~", "hiders = [[0, 1]]"), 6, "in the yard"),
        (own("..\n.B", "spots = [[1, 1]]"), 5, "on a spot"),
        (own(".X", "[rooms]\na = [0, 0]\nb = [0, 1]"), 8, "'b' at .* on a wall"),
        (own("..", "[header]\nclock = true"), 7, "clock must be"),
    ],
)
def test_a_fault_names_file_line_and_cause(text, line, cause):
    with pytest.raises(ValueError, match=rf"^bad\.txt, line {line}: .*{cause}"):
        parse_map(text, "bad.txt")


def test_a_course_maps_box_on_a_wall_or_a_box_keeps_its_free_cells():
    with pytest.warns(UserWarning, match=r"mine, line 5: the box overlaps .* so do 2 more"):
        game_map = parse_map("3 4\n0100\n0100\n0003\n0 1 1 2\n0 2 0 3\n2 0 2 1\n2 0 2 1", "mine")
    assert game_map.boxes == [(0, 2, 1, 2), (0, 3, 0, 3), (2, 0, 2, 1)]
    assert np.argwhere(game_map.walls).tolist() == [[0, 1], [1, 1]]


@pytest.mark.parametrize("kind", ["1 png", "L jpg", "P gif", "RGB bmp", "1 pbm", "16-bit png", "clear png"])
def test_a_black_and_white_picture_has_a_cell_for_each_pixel(kind, tmp_path):
    mode, suffix = kind.split()
    if mode == "clear":
        picture = Image.fromarray((WALLS[..., None] * [0, 0, 0, 255]).astype(np.uint8))
    elif mode == "16-bit":
        picture = Image.fromarray(np.where(WALLS, 1000, 65000).astype(np.uint16))
    else:
        picture = Image.fromarray(~WALLS).convert("L").convert(mode)
    picture.save(path := tmp_path / f"floor.{suffix}")
    assert load_map(path) == load_scenario(path).maps[0] == GameMap(WALLS)


def test_grey_in_a_picture_is_reported_and_other_files_are_told_what_loads(tmp_path):
    pixels = np.where(WALLS, 0, 255).astype(np.uint8)
    pixels[0, 2] = 100
    Image.fromarray(pixels).save(tmp_path / "soft.png")
    with pytest.warns(UserWarning, match=r"1 of 15 pixels are neither black nor white, first at \(0, 2\)"):
        assert load_map(tmp_path / "soft.png") == GameMap(WALLS)
    Image.fromarray(pixels // 2).save(tmp_path / "photo.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "soft.png").read_bytes()[:45])
    with pytest.raises(ValueError, match=r"cut\.png: cannot read the picture"):
        load_map(tmp_path / "cut.png")
    np.save(tmp_path / "walls.npy", WALLS)
    for name, cause in (("photo.png", "neither black nor white"), ("walls.npy", "not a map")):
        with pytest.raises(ValueError, match=rf"{name}: .*{cause}.*Moving AI.*GameMap\(array\)"):
            load_scenario(tmp_path / name)


def test_files_that_cannot_be_read_or_written(tmp_path):
    (tmp_path / "latin.txt").write_bytes(b"...\n.\xe9.\n")
    missing, folder = "(No such file|not found)", "(directory|denied)"  # As Linux and Windows say it.
    for name, cause in [("gone.txt", missing), ("", folder), ("latin.txt", "line 2: not UTF-8")]:
        with pytest.raises(ValueError, match=f"{re.escape(str(tmp_path / name))}.*{cause}"):
            load_map(tmp_path / name)
    with pytest.raises(ValueError, match="cannot write"):
        save_map(PLAIN, tmp_path / "gone" / "map.toml")


def random_map(rng):
    """Lists in any order, shared cells, touching boxes, and things in the yard and on doorways."""
    walls = rng.random((4, 5)) < 0.2
    walls[0, 0] = walls[3, 3:] = False
    yard = ~walls & (rng.random(walls.shape) < 0.2)

    def some(mask, again):
        cells = np.argwhere(mask[:3]).tolist()
        picks = [cells[i] for i in rng.choice(len(cells), min(len(cells), rng.integers(4)), replace=again)]
        return sorted(picks) if rng.random() < 0.7 else picks

    doorways = [cell for cell in some(~walls, False) if cell != [0, 0]]
    return GameMap(
        walls,
        seekers=some(~walls, True),
        hiders=some(~walls & ~yard, True),
        boxes=[[], [(3, 3, 3, 4)], [(3, 4, 3, 4), (3, 3, 3, 3)]][rng.integers(3)],
        spots=some(~walls & ~yard, False),
        doorways=doorways,
        furniture=walls & (rng.random(walls.shape) < 0.5),
        yard=yard,
        room_names={str(rng.choice(["hall", 'Zoë\'s "den" \\ 🛋'])): (0, 0)},
        header=[{}, HEADER, {"clock": None}, {"clock": 2_000_000}][rng.integers(4)],
    )


def test_saving_loses_nothing(tmp_path):
    rng = np.random.default_rng(0)
    for _ in range(300):
        game_map = random_map(rng)
        assert parse_map(format_map(game_map)) == game_map
    save_map(game_map, tmp_path / "map.toml")
    assert load_map(tmp_path / "map.toml") == game_map


def test_saving_draws_what_it_can():
    assert format_map(PLAIN) == own(ROWS.strip())


@pytest.mark.parametrize(
    "text",
    [
        'version = 1\nbase = "level3"',
        "\ufeff# mine\r\n[rules]\r\n",
        "[rules\nclock 5",
        'base "level3"',
        "a.b=1",
    ],
)
def test_toml_that_is_no_map_is_a_scenario_even_when_broken(text):
    assert is_scenario_text(text)
