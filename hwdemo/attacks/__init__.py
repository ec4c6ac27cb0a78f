"""Attacks and their verdicts. A model is seen here only as texts -> probabilities."""
