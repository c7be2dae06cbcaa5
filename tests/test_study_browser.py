"""Tests a study in Chromium, from its start to its results."""

import re
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from hideseek_baselines.human.fit_command import fit
from hideseek_env.study import add_study
from hideseek_env.web.app import create_app
from hideseek_env.web.database import Store
from hideseek_env.web.offered_games import OfferedGames
from study_support import ROOMS, SMALL, StudyServer, add_games
from web_support import PHONE, server_thread, visitor

SMALL_STUDY = Path(__file__).parents[1] / "configs" / "study-small.toml"
PICTURE = "document.getElementById('clip').toDataURL()"


def fits_the_screen(page):
    page.wait_for_load_state()  # The text appears before the stylesheets have loaded.
    return page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]


def test_a_judge_goes_through_a_whole_study(browser, tmp_path):
    with (
        StudyServer(
            tmp_path, f'agents = ["random"]\nknown = 1\ntests = 2\nspeed = 100\n{ROOMS}'
        ) as rehearsal,
        visitor(browser, rehearsal.url, PHONE) as operator,
        visitor(browser, rehearsal.url, PHONE) as judge,
    ):
        operator.goto(f"/study/setup?token={rehearsal.token}")
        expect(operator.locator("#missing li")).to_have_count(4)
        expect(operator.get_by_role("button", name="Start the study")).to_be_disabled()
        assert fits_the_screen(operator)
        for agent in ("seeker_0", "hider_0"):
            for room in ("office", "plain"):
                add_games(rehearsal.store, 3, agent, room)
        operator.reload()
        operator.get_by_role("button", name="Start the study").click()

        expect(operator.locator("#local-only")).to_contain_text("--host 0.0.0.0")
        judge.goto(operator.get_by_role("link", name=f"{rehearsal.url}/study").inner_text())
        judge.fill("#name", "<img src=x>")
        judge.click("#join")
        for trial in range(1, 5):
            expect(judge.locator("#trial")).to_have_text(f"Round {trial} of 4")
            expect(judge.locator("#seen")).to_be_disabled()
            first = judge.evaluate(PICTURE)
            judge.click("#start")
            expect(judge.locator("#seen")).to_be_enabled()
            assert judge.evaluate(PICTURE) != first and fits_the_screen(judge)
            judge.click("#seen")

            expect(judge.locator("#heading")).to_have_text("Clip 1 of 2")
            expect(judge.locator("#human")).to_be_disabled()
            judge.click("#start")
            judge.click("#again")
            expect(judge.locator("#again")).to_be_enabled()
            if trial == 1:
                judge.context.set_offline(True)
                judge.click("#human")
                expect(judge.locator("#cause")).to_contain_text("cannot be reached")
                judge.context.set_offline(False)
            judge.click("#retry" if trial == 1 else "#human")

            expect(judge.locator("#heading")).to_have_text("Clip 2 of 2")
            if trial == 2:
                judge.reload()
                judge.click("#start")
            expect(judge.locator("#computer")).to_be_enabled()
            judge.keyboard.press("c")
        judge.fill("#comment", "<script>alert(1)</script>")
        judge.get_by_role("button", name="Save the comment").click()
        expect(judge.locator("#saved")).to_have_text("Your comment is saved.")
        expect(judge.get_by_role("note")).to_contain_text("not people")

        votes = rehearsal.sheet("votes")
        assert [(row["vote"], row["watched"]) for row in votes] == [("human", "2"), ("computer", "1")] * 4
        operator.once("dialog", lambda dialog: dialog.accept())
        operator.get_by_role("button", name="Close the study").click()
        operator.get_by_role("link", name="Study 1").click()
        expect(operator.locator("#too-few")).to_contain_text("random has 1.")
        scores = [
            sum(int(row["correct"]) for row in votes if row["task"] == task) for task in ("hide", "seek")
        ]
        cells = ["<img src=x>", "random", "8", *map(str, scores), "<script>alert(1)</script>"]
        expect(operator.locator("#judges td")).to_have_text(cells)
        assert fits_the_screen(operator)
        with operator.expect_download() as download:
            operator.get_by_role("link", name="accuracy.csv").click()
        assert download.value.suggested_filename == "rehearsal-1-accuracy.csv"


@pytest.fixture
def running(tmp_path):
    with StudyServer(tmp_path, f'completion_code = "C0DE"\n{SMALL}') as rehearsal:
        add_games(rehearsal.store, 4)
        rehearsal.start()
        yield rehearsal


def click(page, *buttons):
    for button in buttons:
        page.click(f"#{button}")


def comment(page, text):
    page.fill("#comment", text)
    page.click("#save")
    expect(page.locator("#saved")).to_have_text("Your comment is saved.")


def test_a_page_left_open_ends_with_its_own_study(browser, running):
    with visitor(browser, running.url) as old:
        unjoined, new = old.context.new_page(), old.context.new_page()
        for page in (old, unjoined):
            page.goto("/study")
        click(old, "join", "start", "seen", "start")
        running.operator.post("/study/1/close")
        running.start()
        click(unjoined, "join")
        expect(unjoined.locator("#cause")).to_contain_text("has closed, and another is running")
        new.goto("/study")
        click(new, "join", "start", "seen", "start")

        click(old, "human")
        expect(old.locator("#farewell")).to_contain_text("The study has closed")
        expect(old.locator("#completion-code")).to_have_text("C0DE")
        comment(old, "Too short.")
    assert [running.sheet("votes", study) for study in (1, 2)] == [[], []]
    assert [row["comment"] for study in (1, 2) for row in running.sheet("judges", study)] == [
        "Too short.",
        "",
    ]


def test_a_second_tab_and_a_bad_gateway_are_explained(browser, running):
    with visitor(browser, running.url) as first:
        first.goto("/study")
        click(first, "join", "start", "seen", "start")
        (second := first.context.new_page()).goto(first.url)
        click(first, "human")
        expect(first.locator("#heading")).to_have_text("Clip 2 of 3")
        click(second, "start", "computer")
        expect(second.locator("#other-tab")).to_contain_text("Your first answer, “human”, stands.")

        first.route("**/study/next*", lambda route: route.fulfill(status=502, body="<h1>Bad</h1>"), times=1)
        click(first, "computer")
        expect(first.locator("#cause")).to_contain_text("did not answer properly (status 502)")
        click(first, "retry")
        expect(first.locator("#heading")).to_have_text("Clip 3 of 3")
    assert [row["vote"] for row in running.sheet("votes")] == ["human", "computer"]


def test_judges_share_a_lab_computer(browser, running):
    with visitor(browser, running.url) as lab:
        addresses = []
        for number, address in enumerate(("/study?participant=P1", "/study", "/study")):
            lab.goto(address)
            expect(lab.locator("#earlier")).to_have_count(min(number, 1))
            click(lab, "join", "start", "seen", "start", "human", "human", "human")
            expect(lab.locator("#completion-code")).to_have_text("C0DE")
            comment(lab, f"Judge {number}")
            addresses.append(lab.url)
        lab.reload()
        expect(lab.locator("#comment")).not_to_be_editable()
        lab.goto(addresses[1])
        expect(lab.locator("#welcome")).to_be_visible()
        assert "Judge 1" not in lab.content()
    judges = [(row["participant"], row["votes"], row["comment"]) for row in running.sheet("judges")]
    assert judges == [("P1", "3", "Judge 0"), ("", "3", "Judge 1"), ("", "3", "Judge 2")]


def test_the_clip_and_its_buttons_fit_small_phones_both_ways_up(browser, running):
    with visitor(browser, running.url, PHONE) as phone:
        phone.goto("/study")
        click(phone, "join", "start", "seen", "start")
        for width, height in ((320, 568), (360, 640), (568, 320), (640, 360), (780, 390)):
            phone.set_viewport_size({"width": width, "height": height})
            phone.evaluate("scrollTo(0, 0)")
            for name in ("clip", "again", "human", "computer"):
                expect(phone.locator(f"#{name}")).to_be_in_viewport(ratio=0.999, timeout=2000)
            assert phone.evaluate("[again, human, computer].every((b) => b.scrollWidth <= b.clientWidth)")
            assert fits_the_screen(phone)


def play(page, role, keys, against=None):
    page.goto("/")
    for name, value in {"scenario": "objects", "role": role, "pace": "turns"}.items():
        page.check(f"[name={name}][value={value}]")
    if against:
        page.select_option("select[name=hider]", against)
    is_new = not page.context.cookies()
    page.get_by_role("button", name="Play", exact=True).click()
    if is_new:
        page.get_by_role("button", name="I agree").click()
    page.click("#start")
    step = ""
    for key in keys:
        expect(page.locator("#game")).to_have_attribute("data-step", re.compile(rf"^(?!{step}$)\d"))
        step = page.get_attribute("#game", "data-step")
        page.keyboard.press(key)
    expect(page.locator("#detail")).to_contain_text("The game is saved")


@contextmanager
def server(folder, policies=(), study=None):
    """As `hideseek serve --rehearsal`, with games of four ticks for each player."""
    with closing(Store(folder / "rehearsal.sqlite", rehearsal=True)) as store:
        app = create_app(store, OfferedGames(policies=policies, rules={"preparation": 4, "clock": 4}))
        add_study(app, study)
        with server_thread(app) as running:
            yield running


def test_play_ten_games_fit_a_prior_play_against_it_and_judge_it(browser, tmp_path):
    games, prior = tmp_path / "games.zip", tmp_path / "prior.json"
    with server(tmp_path) as (url, token, _), visitor(browser, url) as player:
        for role in ("hider", "seeker") * 5:
            play(player, role, "wwxd")
        player.goto(f"/records?token={token}")
        with player.expect_download() as download:
            player.get_by_role("link", name="All recordings").click()
        download.value.save_as(games)
        cookies = player.context.cookies()

    fit([games], prior, played_by="rehearsal")

    with (
        server(tmp_path, [str(prior)], SMALL_STUDY) as (url, token, _),
        visitor(browser, url) as player,
        visitor(browser, url) as friend,
    ):
        player.context.add_cookies(cookies)
        play(player, "seeker", "wwxa", against="prior")
        player.goto(f"/study/setup?token={token}")
        player.get_by_role("button", name="Start the study").click()
        results = player.get_by_role("link", name="See the results").get_attribute("href")
        player.get_by_role("link", name="Judge").click()
        player.click("#join")
        expect(player.locator("#cause")).to_contain_text("never see their own games")

        friend.goto("/study")
        friend.click("#join")
        for button in ("start", "seen", "start", "human", "computer", "human", "computer") * 2:
            friend.click(f"#{button}")
        expect(friend.locator("#thanks")).to_be_visible()
        player.goto(results)
        expect(player.locator("#too-few")).to_contain_text("prior has 1.")
        expect(player.get_by_role("note")).to_contain_text("not people")
