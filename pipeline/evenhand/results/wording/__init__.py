"""Findings and settings in plain words."""
