"""The public datasets."""
