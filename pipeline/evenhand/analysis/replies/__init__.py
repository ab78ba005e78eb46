"""The search of replies for what one group is told more or less often than another."""
