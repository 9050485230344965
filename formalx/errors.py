"""The errors and the warning that formalx raises on purpose."""

from __future__ import annotations

from typing import Any


class InputError(ValueError):
    """A bad file, name or argument. The message names the cause.

    >>> fx.formula("a & b").wins(["c"])
    Traceback (most recent call last):
    formalx.errors.InputError: unknown variable: 'c'; known: a, b
    """


class Unsupported(InputError):
    """The method that was asked for cannot answer this question, or the question is past a limit.

    >>> fx.count(fx.formula("a & b | c"), engine="closed")
    Traceback (most recent call last):
    formalx.errors.Unsupported: the closed engine serves one inequality only...
    """


class OverBudget(Unsupported):
    """An engine has used up the work that `auto` gave it. The next one is then tried."""


class Inapplicable(InputError):
    """The question cannot be asked of this observation, though it may be of the other rows of a table."""


class ClaimError(ValueError):
    """The claim is false at the observation, or no prime meets the request.

    >>> fx.smallest(fx.formula("a & b"), without=["a"])
    Traceback (most recent call last):
    formalx.errors.ClaimError: no prime avoids {a}
    """


class Timeout(TimeoutError):
    """The time ran out. A listing yields what it found before it raises this.

    From `smallest`, `best` is the least prime found, or None. No prime is smaller (or cheaper) than `bound`. From
    `explain_rows`, `best` has the rows that were finished. From `sufficient_value` over terms, each player's value is
    between `best` and `bound`.

    >>> try:
    ...     fx.smallest(fx.formula("a & b"), timeout=0)
    ... except fx.Timeout as late:
    ...     print(late.best, late.bound)
    None 0
    """

    best: Any = None
    bound: Any = 0


class DataWarning(UserWarning):
    """Something in the data deserves a look, though the result is right for that data.

    >>> import warnings
    >>> warnings.simplefilter("ignore", fx.DataWarning)
    """
