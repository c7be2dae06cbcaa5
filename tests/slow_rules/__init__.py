"""The rules of docs/rules.md, written with plain sets and loops, as a reference for the engine.

`referee` steps the engine beside these rules and compares the two.
"""
