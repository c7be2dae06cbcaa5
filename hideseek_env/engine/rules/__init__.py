"""The rules of the game. Each file is one part of the rules page."""
