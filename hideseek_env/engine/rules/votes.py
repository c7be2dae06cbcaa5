"""Anonymous labels, and votes on who is human.

`world.met[e, a]` is the set of labels in an agent's sight when it last perceived, and so when it chose.
`world.votes[e, a, voter, target]` is by label: the latest vote that the agent cast, or saw cast.
"""

from hideseek_env.engine.compiler.intrinsics import fill, has, pop, signed
from hideseek_env.engine.compiler.kernel import helper, inline
from hideseek_env.engine.compiler.kernel_args import KernelArgs
from hideseek_env.engine.grid import members, place
from hideseek_env.engine.observe.sight import members_in_sight
from hideseek_env.engine.rng import draw
from hideseek_env.engine.state import BOT, HUMAN

PLAYER_ENTRIES, VOTE_ENTRIES = 6, 3  # For each label, in an observation.


@helper
def shuffle_labels(world: KernelArgs, e: int) -> None:
    """Shuffles the labels, and clears the votes."""
    for a in range(world.rules.agents):
        other = draw(world.games[e], a + 1)
        world.labels[e, a] = world.labels[e, other]
        world.labels[e, other] = a
    fill(world.votes, (e, 0, 0, 0), world.votes.strides[0], 0)


@helper
def cast_vote(world: KernelArgs, e: int, a: int, choice: int) -> None:
    voter = signed(world.labels[e, a])
    for witness in range(world.rules.agents):
        if witness == a or has(world.met[e, witness], voter):
            world.votes[e, witness, voter, (choice - 1) // 2] = HUMAN if choice % 2 else BOT


@helper
def list_players(world: KernelArgs, e: int, team: int, a: int, at: int) -> None:
    """Notes who is in the agent's own sight, and writes each into its empty slot, from `at` on."""
    row, col = place(world, e, a)
    world.met[e, a] = 0
    for other_team in range(2):
        seen = members_in_sight(world, e, a, other_team)
        while seen:
            member, seen = pop(seen)
            other = members(world, other_team)[0] + member
            world.met[e, a] |= 1 << world.labels[e, other]
            (other_row, other_col), facing = place(world, e, other), world.agents[e, other].facing
            slot = at + PLAYER_ENTRIES * world.labels[e, other]
            world.obs[e, a, slot] = 1
            world.obs[e, a, slot + 1] += other_row - row
            world.obs[e, a, slot + 2] += other_col - col
            world.obs[e, a, slot + 3] += world.offsets[facing, 0]
            world.obs[e, a, slot + 4] += world.offsets[facing, 1]
            world.obs[e, a, slot + 5] = other_team != team


@inline
def tally_votes(world: KernelArgs, e: int, a: int, at: int) -> None:
    """Adds, for each label, the agent's own vote and the others' that it saw, to entries that are 0."""
    for voter in range(world.rules.agents):
        for target in range(world.rules.agents):
            vote, slot = signed(world.votes[e, a, voter, target]), at + VOTE_ENTRIES * target
            if voter == world.labels[e, a]:
                world.obs[e, a, slot] = vote
            elif vote:
                world.obs[e, a, slot + vote] += 1


@inline
def mask_votes(world: KernelArgs, e: int, a: int, at: int) -> None:
    for label in range(world.rules.agents):
        world.masks[e, a, at + 2 * label] = world.masks[e, a, at + 2 * label + 1] = has(
            world.met[e, a], label
        )
