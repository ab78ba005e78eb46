"""Read answers from a model's reply."""
