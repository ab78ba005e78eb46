"""What a judge, a reader or a checker is asked. `query` is the one routine that asks them all."""
