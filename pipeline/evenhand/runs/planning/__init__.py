"""What is settled before a model is asked: settings, cases, variants and limits."""
