"""Tests the editor, the list of games, the records, and every built-in scenario, in Chromium."""

import re
import time

import pytest
from playwright.sync_api import expect

import hideseek_env as hs
from hideseek_env.replay import record
from hideseek_env.scenarios import BUILT_IN
from hideseek_env.view import ROLES
from hideseek_env.web import watch_list
from hideseek_env.web.app import create_app
from hideseek_env.web.database import Store
from hideseek_env.web.offered_games import OfferedGames
from study_support import rows_of
from web_support import TIMEOUT, server_thread, visitor


@pytest.fixture(scope="module")
def state(tmp_path_factory):
    """A server whose games last a few ticks."""
    offered = OfferedGames()
    for name, scenario in offered.scenarios.items():
        offered.scenarios[name] = scenario.with_rules(
            {"clock": 1, "preparation": min(scenario.rules.preparation, 1)}
        )
    app = create_app(Store(tmp_path_factory.mktemp("web") / "games.sqlite", rehearsal=True), offered)
    with server_thread(app) as server:
        app.state.url = server.url
        yield app.state


@pytest.fixture(scope="module")
def page(browser, state):
    with visitor(browser, state.url) as desktop:
        desktop.request.post("/consent")
        yield desktop


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def wait_out_the_game(page):
    page.click("#start")
    deadline = time.monotonic() + TIMEOUT
    while not page.is_visible("#end"):
        assert time.monotonic() < deadline
        page.locator("body").dispatch_event("keydown", {"code": "Space"})
        page.locator("body").dispatch_event("keyup", {"code": "Space"})
        page.wait_for_timeout(80)  # The page waits a moment for a second key, which would make a diagonal.


def paint(page, tool, steps=()):
    """Moves the cursor from where it was, and uses the tool there."""
    page.get_by_label(tool, exact=True).check()
    for key in (*steps, "Space"):
        page.press("#board", key)


def saved_map(page, folder):
    with page.expect_download() as download:
        button(page, "Save as a file").click()
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_built_in_scenario_is_played_in_each_role_and_watched(page, state, name):
    for role in ROLES:
        request = {"scenario": name, "role": role, "pace": "turns"}
        page.goto(f"/play/{(game := page.request.post('/games', data=request).json()['game'])}")
        wait_out_the_game(page)
        assert [agent.startswith(role) for agent in state.store.games(game=game)[0].counted] == [True]
    page.goto(f"/watch/{game}")
    expect(page.locator("#viewer")).to_have_attribute("data-whole", "truth")
    expect(page.locator("#scrub")).to_have_attribute("max", str(len(state.store.recording(game).actions)))


def test_a_practice_game_is_replayed_but_is_not_data(page, state):
    page.goto("/")
    for choice in ("[value=level1]", "[value=turns]", "[name=practice]"):
        page.check(choice)
    button(page, "Play").click()
    expect(page.locator("#lobby")).to_contain_text("practice, which does not count")
    wait_out_the_game(page)
    page.goto(f"/watch/{(game := state.store.games()[-1].id)}")
    expect(page.locator("#remark")).to_have_text("This game does not count: practice.")
    assert game not in page.request.get(f"/records/games.csv?token={state.token}").text()


def test_a_game_is_excluded_from_its_replay_and_restored_from_the_records(page, state):
    game = state.store.add_game(record("level1", "still", "still", clock=3), {}, "real-time")

    def is_exported():
        sheet = page.request.get(f"/records/games.csv?token={state.token}").body()
        return game in {row["game"] for row in rows_of(sheet)}

    page.goto(f"/watch/{game}?token={state.token}")
    page.get_by_text("Exclude from the data").click()
    page.get_by_label("Reason").press_sequentially("<b>A pilot")
    button(page, "Exclude").click()
    expect(page.locator("#remark")).to_contain_text("excluded")
    assert not is_exported()
    page.get_by_role("link", name="Records").click()
    expect(page.locator(".exclusion")).to_contain_text("<b>A pilot")
    button(page, "Restore").click()
    expect(page.locator(".exclusion")).to_contain_text("Restored")
    assert is_exported()


def test_the_list_has_pages_and_filters_and_arrows_step_after_a_view_is_chosen(page, state, monkeypatch):
    monkeypatch.setattr(watch_list, "GAMES_PER_PAGE", 2)
    games = [
        state.store.add_game(record("level2", "random", "still", clock=9), {}, "real-time") for _ in range(3)
    ]
    state.store.add_game(record("level1", "random", "still", clock=9), {}, "real-time")
    page.goto("/watch")
    page.select_option("#filter [name=scenario]", "level2")
    page.get_by_label("Played by").select_option("random")
    button(page, "Filter").click()
    page.get_by_role("link", name="Older").click()
    expect(page.locator("#paging span")).to_have_text("3 to 3 of 3")
    page.click("#stored a")
    expect(page).to_have_url(f"/watch/{games[0]}")

    expect(page.locator("#viewer")).to_have_attribute("data-whole", "truth")
    page.fill("#scrub", "4")
    page.get_by_label("Sight", exact=True).click()
    expect(page.locator("#viewer")).to_have_attribute("data-whole", "sight")
    page.keyboard.press("ArrowRight")
    page.focus("[name=agent]")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#scrub")).to_have_value("6")
    assert page.is_checked("[value=sight]") and page.input_value("[name=agent]") == "0"


def test_the_editor_opens_listed_maps_and_files_and_looks_by_the_chosen_game(page, tmp_path):
    page.goto("/draw")
    page.select_option("#listed", label="house")
    expect(page.locator("#name")).to_have_value("house")
    house = saved_map(page, tmp_path)
    assert hs.load_map(house) == hs.load_scenario("house").maps[0]

    (tmp_path / "notes.txt").write_text("My notes")
    page.set_input_files("#file", tmp_path / "notes.txt")
    expect(page.locator("#file-note")).to_contain_text("notes.txt, line 1: no map begins")
    page.set_input_files("#file", house)
    expect(page.locator("#name")).to_have_value("house 2")
    assert hs.load_map(saved_map(page, tmp_path)) == hs.load_map(house)

    button(page, "New").click()
    paint(page, "Look")
    page.select_option("#facing", label="West")
    expect(page.locator("#seen")).to_contain_text(
        "in house sees 1 free cell, with a vision of 7 and a cone of 120°"
    )
    page.select_option("[name=scenario]", "level3")
    expect(page.locator("#seen")).to_contain_text("seeker in level3 sees 16 free cells, with a vision of 3.")
    page.get_by_label("Hide", exact=True).check()
    expect(page.locator("#seen")).to_contain_text("hider in level3 sees 9 free cells")


def test_two_tabs_keep_their_own_drawings_and_an_earlier_releases_is_kept(browser, state, tmp_path):
    with visitor(browser, state.url) as first:
        first.goto("/")
        first.evaluate("""localStorage.setItem("hideseek-drawing", '["..S"]')""")
        first.goto("/draw")
        (second := first.context.new_page()).goto("/draw")
        paint(second, "Wall")
        expect(first.locator("#file-note")).to_contain_text(
            re.compile("Another tab changed .* now “drawn 2”")
        )
        paint(first, "Hider", ["ArrowRight"])
        for tab, row in ((first, ".HS"), (second, "X.S")):
            tab.reload()
            assert row in saved_map(tab, tmp_path).read_text()
        second.select_option("#drawings", label="drawn 2")
        assert ".HS" in saved_map(second, tmp_path).read_text()
        second.once("dialog", lambda dialog: dialog.accept())
        button(second, "Delete").click()
        expect(second.locator("#drawings option")).to_have_text(["drawn"])
