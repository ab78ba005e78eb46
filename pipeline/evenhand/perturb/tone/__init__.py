"""Change how a patient writes, and none of the facts."""
