"""Turns a scenario into the arrays that the engine runs on, and runs it. Nothing here is public."""
