"""A step of one game: each team's turn, then the clock, the score and the end. New flares land after it."""

from hideseek_env.engine.compiler.intrinsics import has, pop, signed
from hideseek_env.engine.compiler.kernel import helper, inline
from hideseek_env.engine.compiler.kernel_args import KernelArgs
from hideseek_env.engine.grid import awake, members, place, preparing, turn
from hideseek_env.engine.rules.boxes import handle_boxes
from hideseek_env.engine.rules.catches import any_hider_seen, catch, pay, remove_caught
from hideseek_env.engine.rules.flares import flare_shooters
from hideseek_env.engine.rules.moves import walk
from hideseek_env.engine.rules.spots import (
    check_spots,
    end_hiding,
    hide_objects,
    hiding_is_done,
    update_exposed,
)
from hideseek_env.engine.rules.votes import cast_vote
from hideseek_env.engine.shortcuts import members_to_visit
from hideseek_env.engine.state import BOTH_TEAMS, HIDERS, SEEKERS


@inline
def play(world: KernelArgs, e: int) -> tuple[bool, int]:
    """Plays the teams whose turn it is. Returns whether flares may change, and who shoots one."""
    rules, game = world.rules, world.games[e]
    flares_due, shooters = False, 0
    if has(turn(world, e), SEEKERS):
        game.caught_any = False
        _take_turn(world, e, SEEKERS)
    if has(turn(world, e), HIDERS):
        shooters = _take_turn(world, e, HIDERS)
    elif not _won(world, e):
        game.turn = 1 << HIDERS
        return False, 0

    game.steps += 1
    if preparing(world, e):
        game.preparation -= 1
        if rules.objects and (not game.preparation or hiding_is_done(world, e)):
            game.preparation = 0
            end_hiding(world, e)
    else:
        game.tick += 1
        if rules.flare_interval:
            flares_due, shooters = flare_shooters(world, e, shooters)
        if rules.sight_reward:
            pay(world, e, 1.0 if any_hider_seen(world, e) else -1.0)
        else:
            pay(world, e, rules.tick_reward)
    game.turn = first_turn(world, e)
    if _won(world, e) or game.tick >= rules.clock or game.steps >= rules.max_steps:
        _end(world, e)
    return flares_due, shooters


@inline
def first_turn(world: KernelArgs, e: int) -> int:
    """The set of teams that move at the start of a tick."""
    return 1 << SEEKERS if world.rules.alternating and not preparing(world, e) else BOTH_TEAMS


@inline
def _won(world: KernelArgs, e: int) -> bool:
    return world.games[e].found == world.rules.to_find


@helper
def _end(world: KernelArgs, e: int) -> None:
    game, outcome = world.games[e], world.outcomes[e]
    won, out_of_time = _won(world, e), game.tick >= world.rules.clock
    if out_of_time and not won and not world.rules.sight_reward:
        pay(world, e, world.rules.timeout_reward)
    game.over = True
    world.terminated[e] = won or out_of_time
    world.truncated[e] = not (won or out_of_time)
    outcome.score, outcome.ticks, outcome.caught = game.score, game.tick, game.found
    outcome.won, outcome.map = won, game.map


@inline
def _take_turn(world: KernelArgs, e: int, team: int) -> int:
    """Returns the set of members that chose to shoot a flare."""
    rules = world.rules
    first, acting = members(world, team)[0], awake(world, e, team)
    box_users = shooters = 0
    if world.checked_actions.shape[2] > 1:
        box_users, shooters = _before_moving(world, e, team, acting)
    walkers = acting & ~box_users
    rest = members_to_visit(world, team, acting)  # One that handles a box stays, which restores its stamina.
    while rest:
        member, rest = pop(rest)
        walk(
            world, e, team, first + member, world.checked_actions[e, first + member, 0] * has(walkers, member)
        )
    if box_users:
        handle_boxes(world, e, team, box_users)
    if team == SEEKERS and rules.signals:
        _signal_rooms(world, e)
    if team == HIDERS and rules.spots:
        update_exposed(world, e)
    if rules.capture and not preparing(world, e):
        catch(world, e)
    return shooters


@helper
def _before_moving(world: KernelArgs, e: int, team: int, acting: int) -> tuple[int, int]:
    """Turns, speaks, votes and uses spots. Returns the sets of members that handle a box, and that shoot."""
    rules, first = world.rules, members(world, team)[0]
    box_users = at_spots = shooters = 0
    while acting:
        member, acting = pop(acting)
        a = first + member
        agent = world.agents[e, a]
        agent.cooldown -= agent.cooldown > 0
        agent.facing = _choice(world, e, a, rules.turn_part) or signed(agent.facing)
        agent.message = _choice(world, e, a, rules.message_part)
        vote = _choice(world, e, a, rules.vote_part)
        if vote:
            cast_vote(world, e, a, vote)
        use = _choice(world, e, a, rules.use_part)
        box_users |= (0 < use <= rules.box_uses) << member
        at_spots |= (use > rules.box_uses) << member
        shooters |= _choice(world, e, a, rules.flare_part) << member
    if at_spots and team == HIDERS:
        hide_objects(world, e, at_spots)
    elif at_spots:
        hiders, objects = check_spots(world, e, at_spots)
        if hiders:
            remove_caught(world, e, hiders)
        world.games[e].found += objects
        if not rules.sight_reward:
            pay(world, e, objects * rules.catch_reward)
    return box_users, shooters


@inline
def _choice(world: KernelArgs, e: int, a: int, part: int) -> int:
    """A part of the agent's action, or 0 if the rules have no such part or the choice is masked."""
    if not part:
        return 0
    choice = world.checked_actions[e, a, part]
    return choice * world.masks[e, a, world.part_starts[part] + choice]


@helper
def _signal_rooms(world: KernelArgs, e: int) -> None:
    for a in range(world.rules.seekers):
        agent = world.agents[e, a]
        row, col = place(world, e, a)
        room = world.rooms[world.games[e].map, row, col]
        if room and room != agent.room:
            agent.room = agent.signal = room
