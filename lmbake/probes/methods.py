"""What a `Result` offers for moving objects."""


class ProbeMethods:
    """The part of `Result` that lights moving objects."""
