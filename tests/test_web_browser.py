"""Tests the pages to play, watch and draw, in Chromium."""

import json
import re

import pytest
from playwright.sync_api import expect

import hideseek_env as hs
from hideseek_env.web import session
from hideseek_env.web.app import create_app
from hideseek_env.web.database import Store
from hideseek_env.web.offered_games import OfferedGames
from web_client import write_games, write_map
from web_pages import actions_of, button, cell_centre, press, request_game, start, wait_for_step
from web_support import PHONE, server_thread, visitor


@pytest.fixture(scope="module")
def app(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("web")
    write_map(folder / "open.toml", "..... " * 5)  # Everyone is always in sight, and no catch costs a vote.
    rules = 'map = "open.toml"\nclock = 4\nview_angle = 360\ncapture = "none"'
    head = 'version = 1\nbase = "crowd"\nseeker = "heatmap"\nhider = "coldest"'
    (folder / "small-crowd.toml").write_text(f"{head}\n[rules]\n{rules}")
    offered = OfferedGames([*write_games(folder), str(folder / "small-crowd.toml")])
    return create_app(Store(folder / "games.sqlite", rehearsal=True), offered)


@pytest.fixture(scope="module")
def server(app):
    with server_thread(app) as running:
        yield running


@pytest.fixture(scope="module")
def page(browser, server):
    with visitor(browser, server.url) as desktop:
        desktop.request.post("/consent")
        yield desktop


def test_a_new_visitor_consents_plays_by_touch_to_the_end_and_scrubs_the_replay(app, browser, server):
    with visitor(browser, server.url, PHONE) as phone:
        request_game(phone, "den")
        button(phone, "No, thanks").tap()
        assert phone.context.cookies() == []
        button(phone, "Play").tap()
        button(phone, "I agree").tap()
        start(phone)
        button(phone, "East").tap()
        wait_for_step(phone, 1)
        button(phone, "Sprint").tap()
        for step, col in enumerate((3, 5, 6, 7), 2):  # The last is a spot in reach: tapping it checks it.
            phone.tap("#board", position=cell_centre(phone, 0, col, 8))
            wait_for_step(phone, step)
        expect(phone.get_by_role("heading", name="You won!")).to_be_visible()
        assert actions_of(app, phone, 0) == [[3, 3, 0], [13, 3, 0], [13, 3, 0], [3, 3, 0], [0, 0, 4]]

        phone.get_by_role("link", name="Watch the replay").tap()
        expect(phone.locator("#viewer")).to_have_attribute("data-whole", "truth")
        phone.fill("#scrub", "3")
        button(phone, "One step back").tap()
        expect(phone.locator("#status")).to_contain_text("tick 2 ")
        whole_board = phone.evaluate("board.toDataURL()")
        phone.get_by_label("Sight", exact=True).check()
        expect(phone.locator("#viewer")).to_have_attribute("data-whole", "sight")
        expect(phone.locator("#status")).to_contain_text("tick 2 ")
        assert phone.evaluate("board.toDataURL()") != whole_board
        for path in (phone.url, "/", "/watch", "/draw", f"/records?token={server.token}"):
            phone.goto(path)
            assert phone.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]


def test_a_held_key_walks_in_real_time(page, monkeypatch):
    monkeypatch.setattr(session, "COUNTDOWN_SECONDS", 0)
    request_game(page, "lane", pace="Real time")
    button(page, "Start").click()
    expect(page.locator("#doing")).to_have_text("Go!")
    page.keyboard.down("ArrowRight")
    expect(page.get_by_role("heading", name="You won!")).to_be_visible()
    page.keyboard.up("ArrowRight")


def test_the_keys_reach_every_part_of_an_action_and_a_reload_rejoins(app, page):
    request_game(page, "kit", role="Hide")
    start(page)
    press(page, "d", "d", "l", "l")
    page.reload()
    wait_for_step(page, 4)
    page.keyboard.press("g")
    press(page, "a")
    page.keyboard.press("2")
    press(page, "q", "Numpad3")
    page.keyboard.down("Space")
    expect(page.locator("#clock-name")).to_have_text("Turns left")
    page.keyboard.up("Space")
    expect(page.get_by_role("button", name="Flare")).to_be_enabled()
    page.keyboard.press("f")
    page.keyboard.down("Space")
    actions = actions_of(app, page, 1)
    page.keyboard.up("Space")
    assert actions[:7] == [
        *([3, 3, 0, 0, 0], [0, 3, 2, 0, 0]),  # A step, and a push.
        *([0, 0, 10, 0, 0], [0, 0, 10, 0, 0], [0, 7, 6, 0, 0]),  # It locks the box, unlocks it and pulls it.
        *([0, 6, 0, 0, 2], [4, 4, 0, 0, 0]),  # A turn with a message, and a diagonal step.
    ]
    assert sum(action[3] for action in actions) == 1


def test_a_map_is_drawn_looked_at_saved_and_played(app, page, tmp_path):
    page.goto("/draw")
    button(page, "Clear").click()
    for name, cells in (("Rows", "3"), ("Columns", "5")):
        page.get_by_label(name).fill(cells)
        page.keyboard.press("Tab")
    board = page.locator("#board")
    board.drag_to(
        board, source_position=cell_centre(page, 1, 0, 5), target_position=cell_centre(page, 1, 3, 5)
    )
    strokes = (("Seeker", 0, 0), ("Hider", 0, 2), ("Box", 2, 0), ("Spot", 2, 4), ("Wall", 0, 1))
    for tool, row, col in strokes:
        page.get_by_label(tool, exact=True).check()
        board.click(position=cell_centre(page, row, col, 5))
    button(page, "Undo").click()
    page.get_by_label("Look").check()
    board.click(position=cell_centre(page, 0, 0, 5))
    with page.expect_download() as download:
        button(page, "Save as a file").click()
    download.value.save_as(tmp_path / "saved.toml")
    write_map(tmp_path / "meant.toml", "S.H.. XXXX. B...o")
    saved = hs.load_map(tmp_path / "saved.toml")
    assert saved == hs.load_map(tmp_path / "meant.toml")
    expect(page.locator("#seen")).to_contain_text(" sees 4 free cells")

    page.select_option("[name=scenario]", "lane")
    page.get_by_label("Turn by turn").check()
    button(page, "Play this map").click()
    start(page)
    press(page, "d", "d")
    assert actions_of(app, page, 0) == [[3, 0], [3, 0]]
    assert app.state.store.recording(page.url.rpartition("/")[2]).scenario.maps == (saved,)


def test_a_hidden_hiders_place_is_in_no_message(page):
    """Wherever the hider is, out of sight, the browser gets the very same bytes."""

    def all_that_is_sent(grid):
        entries = {"scenario": "lane", "grid": grid, "role": "seeker", "pace": "turns"}
        opened = page.request.post("/games", data=entries).json()
        received = []
        with page.expect_websocket() as socket:
            html = page.goto(f"/play/{opened['game']}").text()
        socket.value.on("framereceived", lambda text: received.append(text))
        start(page)
        press(page, "d", "s", "a")
        button(page, "Leave the game").click()
        button(page, "Leave").click()
        expect(page.locator("#end")).to_be_visible()
        played = [text for text in received if json.loads(text)["type"] != "lobby"]
        assert len(played) == 6
        return list(opened), html.replace(opened["game"], ""), played

    behind_the_wall = all_that_is_sent(["S.XH...", "..X....", "..X...."])
    assert all_that_is_sent(["S.X....", "..X...H", "..X...."]) == behind_the_wall
    assert all_that_is_sent(["S.X....", "..X....", "H.X...."])[2] != behind_the_wall[2]  # In plain sight.


def test_two_browsers_and_four_bots_finish_a_crowd_game_with_votes(app, browser, server, page):
    received = []
    with visitor(browser, server.url, PHONE) as phone:
        phone.on("websocket", lambda socket: socket.on("framereceived", lambda text: received.append(text)))
        request_game(page, "small-crowd", role="Hide", shared=True)
        expect(page.locator("#players")).to_contain_text("1 player")
        phone.goto(page.input_value("#invite"))
        button(phone, "I agree").tap()
        expect(page.locator("#players")).to_contain_text("2 players")
        start(page)
        wait_for_step(phone, 0)
        hider, seeker = (each.inner_text("#who")[-1] for each in (page, phone))
        bot, other_bot, *_ = sorted(set("ABCDEF") - {hider, seeker})
        votes = {
            page: [f"{seeker} is a bot", f"{bot} is human", f"{seeker} is human"],
            phone: [f"{bot} is a bot", f"{hider} is a bot", f"{other_bot} is a bot"],
        }
        for step in range(4):
            if step == 3:
                expect(page.locator("#judged")).to_contain_text(f"{seeker} calls you bot.")
                expect(phone.locator("#ballot")).to_contain_text(f"{hider}: human")
            for each, cast in votes.items():
                wait_for_step(each, step)
                if step < len(cast):
                    button(each, cast[step]).click()
                button(each, "Wait").click()
        for each in votes:
            expect(each.locator("#verdicts tbody tr")).to_have_count(6)
        rows = {
            text[0]: text.split("\t")[1:] for text in phone.locator("#verdicts tbody tr").all_inner_texts()
        }
    assert rows[hider] == ["rehearsal player", "0% (0 of 1)", "50% (1 of 2)"]
    assert rows[seeker] == ["rehearsal player", "100% (1 of 1)", "67% (2 of 3)"]
    assert (rows[bot][1], rows[other_bot][1]) == ("50% (1 of 2)", "0% (0 of 1)")
    assert sorted(row[0] for row in rows.values())[:4] == ["bot (coldest)"] * 3 + ["bot (heatmap)"]
    assert not re.search(r"bot|person|coldest|heatmap|[re]r_\d", "".join(received[:-1]))
    assert len(app.state.store.games(scenario="small-crowd")[0].players) == 2
