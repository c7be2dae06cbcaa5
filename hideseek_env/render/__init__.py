"""Draws a game: as a picture, in the terminal, and as a GIF or a video."""

from hideseek_env.render.pictures import picture
from hideseek_env.render.terminal import Display, text

__all__ = ["Display", "picture", "text"]
