"""Read a stored run's replies again, or for new outcomes."""
