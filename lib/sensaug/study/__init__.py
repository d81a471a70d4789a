"""Splits, the two studies, and running and caching their fits."""
