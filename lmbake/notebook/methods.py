"""What a `Result` offers in a notebook."""


class NotebookMethods:
    """The part of `Result` that displays and stores it."""
