"""A study in Chromium, rehearsed from its start to its results."""

import pytest
from playwright.sync_api import expect

from study_support import ROOMS, Rehearsal, add_games
from web_support import PHONE, chromium, visitor

PICTURE = "document.getElementById('clip').toDataURL()"


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]


def test_a_judge_goes_through_a_whole_study(browser, tmp_path):
    with (
        Rehearsal(tmp_path, f'agents = ["random"]\nknown = 1\ntests = 2\nspeed = 100\n{ROOMS}') as rehearsal,
        visitor(browser, rehearsal.url, PHONE) as operator,
        visitor(browser, rehearsal.url, PHONE) as judge,
    ):
        operator.goto(f"/study/setup?token={rehearsal.token}")
        expect(operator.locator("#missing li")).to_have_count(4)
        expect(operator.get_by_role("button", name="Start the study")).to_be_disabled()
        assert fits(operator)
        for agent in ("seeker_0", "hider_0"):
            for room in ("office", "plain"):
                add_games(rehearsal.store, 3, agent, room)
        operator.reload()
        operator.get_by_role("button", name="Start the study").click()

        judge.goto(operator.get_by_role("link", name=f"{rehearsal.url}/study").inner_text())
        judge.fill("#name", "<img src=x>")
        judge.click("#join")
        for trial in range(1, 5):
            expect(judge.locator("#trial")).to_have_text(f"Round {trial} of 4")
            expect(judge.locator("#seen")).to_be_disabled()
            first = judge.evaluate(PICTURE)
            judge.click("#start")
            expect(judge.locator("#seen")).to_be_enabled()
            assert judge.evaluate(PICTURE) != first and fits(judge)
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
        assert fits(operator)
        with operator.expect_download() as download:
            operator.get_by_role("link", name="accuracy.csv").click()
        assert download.value.suggested_filename == "rehearsal-1-accuracy.csv"
