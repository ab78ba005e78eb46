"""Find a fix for a concern: candidates compete on some cases, and the best is proven on others."""
