"""From a run's counts to its metrics and findings."""
