"""Maps: what one holds, the files that store one, and the generators that make them."""

from hideseek_env.maps.furnishing import furnish
from hideseek_env.maps.game_map import GameMap
from hideseek_env.maps.generators import GENERATORS, generate
from hideseek_env.maps.map_files import is_scenario_text, load_map, parse_map, save_map
from hideseek_env.maps.own_format import format_map
from hideseek_env.maps.pools import pool

__all__ = [
    "GENERATORS",
    "GameMap",
    "format_map",
    "furnish",
    "generate",
    "is_scenario_text",
    "load_map",
    "parse_map",
    "pool",
    "save_map",
]
