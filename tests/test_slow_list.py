"""The list of slow tests in conftest.py is up to date."""


def test_every_entry_matches_a_test(unmatched_slow_patterns):
    assert unmatched_slow_patterns == []
