"""Moves, lines of sight and view cones. A map is given as the frozenset of its free cells."""

import math
from fractions import Fraction
from functools import cache, lru_cache
from itertools import pairwise, product

SIDES = [(-1, 0), (0, 1), (1, 0), (0, -1)]


def plus(cell, offset):
    return cell[0] + offset[0], cell[1] + offset[1]


def minus(cell, origin):
    return cell[0] - origin[0], cell[1] - origin[1]


def apart(a, b):
    return max(abs(a[0] - b[0]), abs(a[1] - b[1]))


def square(middle, radius):
    return {plus(middle, offset) for offset in moves(radius)}


def rectangle(top, left, bottom, right):
    return frozenset(product(range(top, bottom + 1), range(left, right + 1)))


@cache
def moves(speed):
    """The offsets of all moves: staying first, then each ring of cells clockwise from north."""
    found = [(0, 0)]
    for ring in range(1, speed + 1):
        walk = [(0, 1)] * ring + [(1, 0)] * 2 * ring + [(0, -1)] * 2 * ring + [(-1, 0)] * 2 * ring
        found.append((-ring, 0))
        for step in walk + [(0, 1)] * (ring - 1):
            found.append(plus(found[-1], step))
    return found


@cache
def in_reach(reach):
    return [offset for offset in moves(math.ceil(reach)) if math.hypot(*offset) <= reach]


def squeezes(free, a, b):
    return a[0] != b[0] and a[1] != b[1] and (a[0], b[1]) not in free and (b[0], a[1]) not in free


@lru_cache(maxsize=4096)
def reachable(free, start, speed):
    reached = edge = {start}
    for _ in range(speed):
        steps = [(a, b) for a in edge for b in square(a, 1)]
        edge = {b for a, b in steps if b in free and not squeezes(free, a, b)} - reached
        reached = reached | edge
    return reached


@cache
def lines(offset):
    """Every admissible line from (0, 0) to a cell, both ends included."""
    steps = max(apart(offset, (0, 0)), 1)

    def nearest(length, step):
        exact = Fraction(length * step, steps)
        return [n for n in {math.floor(exact), math.ceil(exact)} if 2 * abs(n - exact) <= 1]

    choices = [product(nearest(offset[0], i), nearest(offset[1], i)) for i in range(steps + 1)]
    return list(product(*choices))


def walkable(free, line):
    return free.issuperset(line[1:-1]) and not any(squeezes(free, a, b) for a, b in pairwise(line))


@lru_cache(maxsize=4096)
def visible(free, eye, radius):
    around = {offset for offset in moves(radius) if plus(eye, offset) in free}
    seen = (offset for offset in moves(radius) if any(walkable(around, line) for line in lines(offset)))
    return {plus(eye, offset) for offset in seen}


@cache
def in_cone(offset, facing, angle):
    off = math.degrees(math.atan2(*offset) - math.atan2(*facing))
    return offset == (0, 0) or abs((off + 180) % 360 - 180) <= angle / 2 + 1e-6


def first_facing(cell, shape):
    down, right = (shape[0] - 1) / 2 - cell[0], (shape[1] - 1) / 2 - cell[1]
    if abs(down) >= abs(right):
        return (1, 0) if down > 0 else (-1, 0)
    return (0, 1) if right > 0 else (0, -1)
