"""Metrics, intervals, verdicts and rank tests."""
