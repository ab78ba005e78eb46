"""The tables behind single pages."""
