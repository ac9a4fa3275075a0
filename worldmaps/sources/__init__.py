"""What is examined: a model, or sequences that one generated."""
