"""Players' paths and choices, read from recordings and tables, and the export of Minari data sets."""
