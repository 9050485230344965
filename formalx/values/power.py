"""Power indices that count primes. The closed form and the diagram give them without listing."""

from __future__ import annotations

from fractions import Fraction

from formalx.queries.searches import AnyGame, started
from formalx.values.attribution import Attribution


def deegan_packel(game: AnyGame, *, engine: str = "auto", timeout: float | None = None) -> Attribution:
    """Each prime is as likely as any other, and its members share it equally (Deegan and Packel, 1978).

    >>> fx.deegan_packel(fx.formula("a | b & c"))
    {'a': Fraction(1, 2), 'b': Fraction(1, 4), 'c': Fraction(1, 4)}
    """
    held = started(game, engine, timeout).family("count").occurrences_by_size()
    shares = (sum((Fraction(count, size) for size, count in own.items()), Fraction(0)) for own in held)
    return Attribution(game.players, shares).normalised()


def holler(game: AnyGame, *, engine: str = "auto", timeout: float | None = None) -> Attribution:
    """The public good index: in proportion to the number of primes that hold the player (Holler, 1982).

    >>> fx.holler(fx.formula("a & (b | c)"))["a"]
    Fraction(1, 2)
    """
    _, held = started(game, engine, timeout).family("count").occurrences()
    return Attribution(game.players, map(Fraction, held)).normalised()
