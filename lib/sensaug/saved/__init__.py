"""The model that a study hands over, and its files."""

MODEL_FORMAT = 2
SUMMARY_FORMAT = 2
