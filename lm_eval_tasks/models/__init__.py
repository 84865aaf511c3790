"""Our lm-eval model classes."""
