"""The error of a run that cannot go on. It is apart so that the command can name it without torch."""


class TrainingError(RuntimeError):
    """A run stopped for a reason other than bad input. Its folder holds the last good checkpoint."""
