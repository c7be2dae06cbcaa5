"""Where players went and what they chose, from recordings and people's tables; and data sets."""
