"""Transformers: encoding, alignment, windows and memory."""
