"""Rewrite a case, and check that only what was meant has changed."""
