"""What a run's findings add up to: caveats, each model's verdict, and the gate."""
