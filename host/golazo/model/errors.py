"""The exception that the command line prints as a message instead of a traceback."""


class UserError(Exception):
    """An error that the user can correct. The message is one line with the cause and the remedy."""
