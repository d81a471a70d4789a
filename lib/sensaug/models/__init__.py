"""Forests, networks and classifiers, and the files they are saved in."""
