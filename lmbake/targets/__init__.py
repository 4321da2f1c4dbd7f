"""Targets: each writes a Result in the way that one consumer reads."""
