"""`cloned`. Its kernel has a folder to itself, as any edit beside a kernel compiles it again."""
