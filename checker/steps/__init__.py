"""The second verdict: whether the steps that lead to the answer are sound."""
