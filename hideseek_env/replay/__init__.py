"""Recordings, pictures and export."""
