"""The model that a study hands over, and its files."""
