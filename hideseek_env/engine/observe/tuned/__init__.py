"""A faster way to observe, for a window of 7 by 7 cells that holds all of an agent's sight.

It gives the same bytes as `perceive`. `world.specialization` lists the rules that it knows.
"""
