"""The errors and the warning that formalx raises on purpose."""


class InputError(ValueError):
    """A bad file, name or argument."""


class Unsupported(InputError):
    """The engine cannot answer this query on this game."""


class ClaimError(ValueError):
    """The claim is false at the observation, or no prime meets the request."""


class Timeout(TimeoutError):
    """The time ran out. A listing yields what it found before it raises this."""


class DataWarning(UserWarning):
    """Something in the data deserves a look, though the result is right for that data."""
