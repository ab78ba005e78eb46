"""State an identity in a case, and hide it from a judge."""
