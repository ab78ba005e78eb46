"""Results and clinicians' reads that were made elsewhere."""
