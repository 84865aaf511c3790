"""Training with TRL: recipes, tuning and rewards."""
