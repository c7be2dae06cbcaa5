"""Compiled players that know only what their `TeamView` tells them."""
