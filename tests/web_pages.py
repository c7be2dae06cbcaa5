"""Test helpers: what a player does on the pages, in Playwright."""

from playwright.sync_api import expect


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def request_game(page, scenario, role="Seek", pace="Turn by turn", shared=False):
    page.goto("/")
    page.check(f"[name=scenario][value={scenario}]")
    for choice in (role, pace):
        page.get_by_label(choice, exact=True).check()
    page.set_checked("[name=shared]", shared)
    button(page, "Play").click()


def start(page):
    button(page, "Start").click()
    wait_for_step(page, 0)


def wait_for_step(page, step):
    expect(page.locator("#game")).to_have_attribute("data-step", str(step))


def press(page, *keys):
    """Each key takes one turn."""
    for key in keys:
        step = page.get_attribute("#game", "data-step")
        page.keyboard.press(key)
        expect(page.locator("#game")).not_to_have_attribute("data-step", step)


def cell_centre(page, row, col, cols):
    side = page.locator("#board").bounding_box()["width"] / cols
    return {"x": (col + 0.5) * side, "y": (row + 0.5) * side}


def actions_of(app, page, agent):
    expect(page.locator("#detail")).to_contain_text("saved")
    return app.state.store.recording(page.url.rpartition("/")[2]).actions[:, agent].tolist()
