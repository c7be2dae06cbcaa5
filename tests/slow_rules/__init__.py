"""The rules of docs/rules.md, written slowly and plainly with sets and loops, to hold the engine to.

Only `referee` touches the engine.
"""
