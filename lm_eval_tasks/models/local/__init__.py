"""Fast generation with a model on this machine."""
