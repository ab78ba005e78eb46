"""The controls that change the store."""
