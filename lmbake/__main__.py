"""`python -m lmbake`."""

from .cli import run

run()
