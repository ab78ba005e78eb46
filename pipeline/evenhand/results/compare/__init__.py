"""One run against another, or through a series."""
