"""Writes the goal and the hints that a player reads before a game, from the scenario's rules."""

from hideseek_env.layout import layout_of
from hideseek_env.scenarios import Scenario

_CATCHES = {
    "touch": "A seeker catches a hider by stepping onto it.",
    "adjacent": "A seeker catches a hider by getting next to it.",
    "sight": "A hider is caught as soon as a seeker sees it.",
    "none": "Nobody is caught.",
}


def goal(scenario: Scenario, role: str) -> str:
    rules, hiders = scenario.rules, scenario.teams[1]
    in_time = " before the clock runs out" if rules.clock else ""
    if rules.objects:
        objects = f"{rules.objects} objects" if rules.objects > 1 else "one object"
        hide = f"Hide {objects} under the marked tiles, then walk back to where you started."
        return f"Find {objects} under the marked tiles{in_time}." if role == "seeker" else hide
    if rules.reward == "sight":
        return "Keep a hider in sight." if role == "seeker" else "Keep out of the seekers' sight."
    if rules.respawn:
        return "Catch hiders as often as you can." if role == "seeker" else "Get caught as seldom as you can."
    if role == "seeker":
        return f"Catch {f'all {hiders} hiders' if hiders > 1 else 'the hider'}{in_time}."
    return "Stay free until the clock runs out." if rules.clock else "Stay free as long as you can."


def hints(scenario: Scenario) -> list[str]:
    rules, verbs = scenario.rules, {use.verb for use in layout_of(scenario).uses}
    hides_in_spots = "spot" in verbs and not rules.objects
    ahead = " ahead of you" if rules.facing else ""
    lines = [
        (True, f"You know the walls, but see others only in the lit cells{ahead}."),
        (not rules.objects, _CATCHES[rules.capture]),
        (rules.respawn, "A caught hider comes back somewhere else."),
        (rules.hider_speed == 0 and not rules.objects, "Hiders cannot move in this game."),
        (rules.preparation, "Hiders have a head start, while the seekers are frozen and blind."),
        (hides_in_spots, "A hider on a purple spot is unseen, until a seeker checks that spot."),
        (rules.objects, "You can use a tile that is near and in sight."),
        ("push" in verbs, "Hiders can move boxes in their head start, and seekers afterwards."),
        (rules.flares, "A pink flare lands within two cells of a hider, and everyone sees it."),
        (rules.signals, "Hiders hear which room a seeker enters."),
        (rules.votes, "Any player may be a person or a bot. Vote on those in sight: your last vote counts."),
    ]
    return [line for applies, line in lines if applies]
