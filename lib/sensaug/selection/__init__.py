"""Splitting, scoring arms, and the search for a recipe."""
