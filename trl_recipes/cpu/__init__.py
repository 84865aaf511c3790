"""The fast trainer for CPUs."""
