"""`cloned`, a seeker that is behaviour-cloned from people searching mazes."""
