"""The clinical-note preset."""
