"""Tests, in Chromium, that the pages to choose and play a game always say what happened."""

import json
import re

import pytest
from playwright.sync_api import expect

from hideseek_env.web import session, session_player
from hideseek_env.web.app import create_app
from hideseek_env.web.database import Store
from hideseek_env.web.offered_games import OfferedGames
from web_client import PlayerClient, write_games, write_map
from web_pages import actions_of, button, cell_centre, press, start, wait_for_step
from web_support import PHONE, server_thread, visitor

EAST, WEST, CHECK_EAST = 3, 7, 4
SMALL_SCREENS = [(320, 568), (360, 640), (568, 320), (740, 360)]
RED_PIXELS = """canvas => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return data.filter((red, i) => i % 4 === 0 && red === 0xd6 && data[i + 1] === 0x30).length;
}"""
OFF_SCREEN = """parts => parts.filter((part) => {
    const { left, top, right, bottom } = part.getBoundingClientRect();
    return Math.min(left, top) < 0 || right > innerWidth || bottom > innerHeight;
}).map((part) => part.outerHTML)"""


@pytest.fixture(scope="module")
def app(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("web")
    write_map(folder / "open.toml", "..... " * 5)  # Everyone is always in sight.
    rules = 'map = "open.toml"\nview_angle = 360\ncapture = "none"'
    head = 'version = 1\nbase = "crowd"\nseeker = "still"\nhider = "still"'
    (folder / "small-crowd.toml").write_text(f"{head}\n[rules]\n{rules}")
    offered = OfferedGames([*write_games(folder), str(folder / "small-crowd.toml")])
    return create_app(Store(folder / "games.sqlite", rehearsal=True), offered)


@pytest.fixture(scope="module")
def server(app):
    with server_thread(app) as running:
        yield running


@pytest.fixture(scope="module")
def phone(browser, server):
    with visitor(browser, server.url, PHONE) as page:
        page.request.post("/consent")
        yield page


def open_game(page, scenario, role="seeker", **entries):
    request = {"scenario": scenario, "role": role, "pace": "turns", **entries}
    page.goto(path := f"/play/{page.request.post('/games', data=request).json()['game']}")
    return path


def key_of(page, name="#key"):
    return set(page.locator(f"{name} li").all_text_contents())


def test_a_hider_is_told_that_it_is_hidden_and_then_who_caught_it_and_how(app, server, phone):
    host, received = PlayerClient(server), []
    path = f"/play/{host.open('closet', shared=True)}"
    with host.connect(path) as seeker:
        phone.goto(path)
        phone.get_by_label("Seek", exact=True).check()
        expect(phone.locator("#lobby")).to_contain_text("You catch a hider", use_inner_text=True)
        phone.reload()
        expect(phone.locator("#players")).to_contain_text("2 players")
        expect(phone.get_by_label("Seek", exact=True)).to_be_checked()
        phone.get_by_label("Hide", exact=True).check()
        expect(phone.locator("#lobby")).to_contain_text("You are caught if", use_inner_text=True)
        assert "You catch a hider" not in phone.inner_text("#lobby")
        seeker.start()
        wait_for_step(phone, 0)
        assert key_of(phone) >= {"You", "Hiding spot", "Hider in a spot", "Wall", "Out of sight"}

        phone.keyboard.press("w")
        expect(phone.locator("#doing")).to_have_text("Waiting for the others…")
        phone.keyboard.press("s")  # These come out of turn, and would take the hider off its spot.
        button(phone, "East").tap()
        seeker.act(0, move=EAST)
        expect(phone.locator("#doing")).to_have_text("You are hidden. Your turn.")

        with phone.context.new_page() as second_tab:
            second_tab.goto(path)
            expect(phone.locator("#headline")).to_have_text("The game goes on in another tab")
        with phone.expect_websocket() as socket:
            button(phone, "Play here").tap()
        socket.value.on("framereceived", lambda text: received.append(json.loads(text)))
        for step, action in enumerate(({"move": EAST}, {"use": CHECK_EAST}), 1):
            wait_for_step(phone, step)
            button(phone, "Wait").tap()
            seeker.act(step, **action)
        expect(phone.locator("#doing")).to_contain_text("You were caught: a seeker checked your spot.")
        assert received[-1]["last_catch"] == {"step": 3, "how": "check"} and len(received[-1]["figures"]) == 1
        for step in (3, 4):
            seeker.receive("frame", step=step)
            seeker.act(step)
        expect(phone.locator("#headline")).to_have_text("You were caught, but your team won")
    assert [move for move, _ in actions_of(app, phone, 1)] == [1, 0, 0, 0, 0]
    story = phone.locator("#story li").all_inner_texts()
    assert story[:2] == [
        "The seeker caught 1 of 2 hiders in 5 turns.",
        "In turn 3, the seeker caught you by checking the spot.",
    ]
    assert re.fullmatch(r"Your score is \S+\. The seekers' score is \S+\.", story[2])
    expect(phone.locator("#caption")).to_have_text("The moment the seeker caught you.")
    assert phone.eval_on_selector("#end-board", RED_PIXELS) > 100 and "A catch" in key_of(phone, "#end-key")
    phone.get_by_role("link", name="Watch the replay").tap()
    expect(phone.locator("#viewer")).to_have_attribute("data-whole", "truth")
    expect(phone.locator("#status")).to_contain_text("seekers' score")
    assert key_of(phone) >= {"Seeker", "Hiding spot", "Hider in a spot", "Wall"}


def test_a_seeker_of_objects_is_told_of_an_absent_hider_a_miss_the_wait_and_each_find(
    server, phone, monkeypatch
):
    monkeypatch.setattr(session_player, "GRACE_SECONDS", 0)
    guest, path = PlayerClient(server), open_game(phone, "tiles", shared=True, grid=["Soo", "Hoo"])
    with guest.connect(path) as hider:
        hider.receive("lobby")
        start(phone)
    expect(phone.locator("#others")).to_have_text(
        "A player has lost the connection. The game waits for them."
    )
    with guest.connect(path) as hider:
        for step, action in enumerate(({"use": 4}, {"move": EAST}, {}, {"use": 3}, {"move": 7})):
            hider.receive("frame", step=step)  # It hides at (1, 1) and (0, 2), and walks back.
            hider.act(step, **action)
        expect(phone.locator("#doing")).to_have_text("Your turn.")
        phone.tap("#board", position=cell_centre(phone, 0, 1, 3))
        expect(phone.locator("#doing")).to_contain_text(
            "Nothing under that tile. You can check again in 2 turns."
        )
        assert key_of(phone) >= {"Checked, and empty", "Object, found", "Tile in reach"}
        press(phone, "Space", "Space", "x")  # The key aims past the tile that was empty.
        expect(phone.locator("#doing")).to_contain_text("You found an object!")
        phone.keyboard.press("Space")
        story = hider.receive("end")["story"]
    assert story["headline"] == "You won!" and sorted(story["frame"]["objects"]) == [
        [0, 2, False],
        [1, 1, True],
    ]
    expect(phone.locator("#headline")).to_have_text("The hider won")
    assert phone.locator("#story li").all_inner_texts()[:3] == [
        "You found 1 of 2 objects in 5 turns.",
        "In turn 4, you found the object at row 1, column 1.",
        "1 of 2 checks found nothing.",
    ]


@pytest.mark.parametrize("pace", ["turns", "real-time"])
def test_a_tap_on_a_far_cell_walks_round_the_walls_and_leave_asks(phone, monkeypatch, pace):
    monkeypatch.setattr(session, "COUNTDOWN_SECONDS", 0)
    open_game(phone, "maze", pace=pace)
    button(phone, "Start").tap()
    expect(phone.locator("#doing")).to_have_text("Your turn." if pace == "turns" else "Go!")
    phone.tap("#board", position=cell_centre(phone, 0, 4, 6))
    expect(phone.locator("#board")).to_have_attribute("aria-label", re.compile("row 0, column 4"))
    button(phone, "Leave the game").tap()
    button(phone, "Stay").tap()
    if pace == "turns":
        wait_for_step(phone, 4)  # The shortest way, and no turn more.
    button(phone, "Leave the game").tap()
    button(phone, "Leave").tap()
    expect(phone.locator("#headline")).to_have_text("You left the game")


def test_footsteps_behind_a_wall_are_reported_until_the_next_turn(server, phone):
    guest, path = PlayerClient(server), open_game(phone, "wall", shared=True)
    expect(phone.locator("#lobby")).to_contain_text("heard by opponents within 4 cells", use_inner_text=True)
    with guest.connect(path) as hider:
        hider.receive("lobby")
        start(phone)
        for step, (move, news) in enumerate(((WEST, " Footsteps: east."), (0, ""))):
            hider.receive("frame", step=step)
            hider.act(step, move=move)
            press(phone, "Space")
            expect(phone.locator("#news")).to_have_text(f"You see nobody.{news}")


def test_a_guest_is_told_when_the_host_goes(server, phone):
    host = PlayerClient(server)
    with host.connect(path := f"/play/{host.open('lane', shared=True)}"):
        phone.goto(path)
        expect(phone.locator("#players")).to_contain_text("2 players")
        expect(phone.locator("#lobby-notice")).to_be_empty()
    expect(phone.locator("#lobby-notice")).to_contain_text("host")


def test_a_long_lobby_opens_at_its_goal_on_a_small_screen(phone):
    phone.set_viewport_size({"width": 320, "height": 568})
    open_game(phone, "kit", "hider")
    expect(phone.locator("#start")).to_be_focused()
    scrolled, start_top = phone.evaluate("scrollY"), phone.locator("#start").bounding_box()["y"]
    phone.set_viewport_size(PHONE["viewport"])
    assert scrolled == 0 and start_top > 568


def test_two_votes_in_one_turn_are_both_cast_and_the_controls_fit_small_screens(phone):
    open_game(phone, "small-crowd")
    start(phone)
    first, second, *_ = sorted(set("ABCDEF") - {phone.inner_text("#who")[-1]})
    votes = [button(phone, f"{first} is human"), button(phone, f"{second} is a bot")]
    for vote in votes:
        vote.tap()
    expect(phone.locator("#judged")).to_contain_text(f"Not cast yet: {first}, {second}.")
    for second_state in ("mixed", "true"):
        press(phone, "Space")
        assert [vote.get_attribute("aria-pressed") for vote in votes] == ["true", second_state]

    for scenario in (None, "kit"):  # That has every kind of button but votes.
        if scenario:
            open_game(phone, scenario, "hider")
            start(phone)
        for width, height in SMALL_SCREENS:
            phone.set_viewport_size({"width": width, "height": height})
            phone.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
            assert phone.eval_on_selector_all("#board, #doing, #controls button:visible", OFF_SCREEN) == []
            assert phone.locator("#playing .board-box").bounding_box()["height"] > 150
            assert phone.evaluate("document.documentElement.scrollWidth") == width
    phone.set_viewport_size(PHONE["viewport"])


def test_the_forms_offer_policies_that_can_play_keep_the_choices_and_open_one_game(app, phone):
    def hiders_with(name):
        expect(phone.locator(f"[name=hider] [value={name}]")).to_have_count(1)
        return phone.locator("[name=hider] option").all_text_contents()

    for path in ("/watch", "/draw"):
        phone.goto(path)
        assert "builder" not in hiders_with("still")
        phone.select_option("#new-game [name=scenario]", "house")
        assert ("house-hard" in hiders_with("still")) == (path == "/watch")  # The drawing has no rooms.
    phone.goto("/")
    phone.check("[name=scenario][value=level4]")
    assert "house-hard" not in hiders_with("builder")
    phone.check("[name=scenario][value=lane]")
    phone.get_by_label("Turn by turn").check()
    phone.check("[name=shared]")
    phone.select_option("[name=hider]", "random")
    games = set(app.state.sessions.by_id)
    button(phone, "Play").evaluate("button => [button.click(), button.click()]")
    expect(phone.locator("#lobby")).to_be_visible()
    assert len(set(app.state.sessions.by_id) - games) == 1
    phone.go_back()
    hiders_with("still")
    chosen = phone.evaluate("Object.fromEntries(new FormData(document.forms['new-game']))")
    assert chosen.items() >= {"scenario": "lane", "pace": "turns", "shared": "on", "hider": "random"}.items()
