"""Failures with a known cause. Their text is one line, written for the user."""


class GoalkeeperError(Exception):
    """Something outside our code is wrong, such as a full disk. Any other exception is our bug."""


class RefusedError(GoalkeeperError):
    """A request that can't be carried out as given. Nothing was changed."""
