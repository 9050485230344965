"""The probability of each basic event. It is worked out only when asked for, so cut sets never need one."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from decimal import Context
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple
from xml.etree.ElementTree import Element

from formalx.core import limits
from formalx.core.exact import rational, shown
from formalx.core.names import listed
from formalx.core.text import plural
from formalx.errors import InputError
from formalx.formats.openpsa.common_cause import CommonCause, factors
from formalx.formats.openpsa.model import REMARKS, Event, Model, Scope, name_of

_DIGITS = 40
"""Significant digits kept of 1 - exp(-x), which is no fraction."""

_PLAIN_UNITS = ("", "float", "int", "demands", "hours", "hours-1")


def _failing(exposure: Fraction) -> Fraction:
    if exposure > 200:
        return 1 - Fraction(1, 10**_DIGITS)
    wide = Context(2 * _DIGITS + exposure.denominator.bit_length() // 3)
    survives = wide.exp(wide.divide(-exposure.numerator, exposure.denominator))
    return Fraction(Context(_DIGITS).subtract(1, survives))


def _repaired(on_demand: Fraction, failure: Fraction, repair: Fraction, time: Fraction) -> Fraction:
    """The unavailability of a repairable component, which moves from `on_demand` to its steady state."""
    rate = failure + repair
    return on_demand + (failure / (rate or 1) - on_demand) * _failing(rate * time)


class _Operation(NamedTuple):
    arguments: int | None
    """How many it takes, or None for any number from one."""
    value: Callable[..., Fraction]
    accepts: Callable[..., bool] = lambda *_: True
    needs: str = ""
    """What `accepts` asks of the arguments, in words."""


def _positive(*numbers: Fraction) -> bool:
    return min(numbers) > 0


_MEANS = {
    "uniform-deviate": _Operation(
        2, lambda low, high: (low + high) / 2, lambda low, high: low <= high, "its lower bound first"
    ),
    "normal-deviate": _Operation(
        2, lambda mean, _: mean, lambda _, deviation: deviation >= 0, "a standard deviation of 0 or more"
    ),
    "lognormal-deviate": _Operation(
        3,
        lambda mean, *_: mean,
        lambda mean, factor, level: mean > 0 and factor >= 1 and 0 < level < 1,
        "a mean above 0, an error factor of 1 or more, and a confidence level between 0 and 1",
    ),
    "gamma-deviate": _Operation(2, lambda shape, scale: shape * scale, _positive, "a shape and a scale above 0"),
    "beta-deviate": _Operation(2, lambda alpha, beta: alpha / (alpha + beta), _positive, "two shapes above 0"),
}
"""A histogram is left out: the format reads its bins as values, and SCRAM as weights, which gives another mean."""

_OPERATIONS = {
    "add": _Operation(None, lambda first, *rest: first + sum(rest)),
    "sub": _Operation(None, lambda first, *rest: first - sum(rest)),
    "mul": _Operation(None, lambda first, *rest: first * math.prod(rest)),
    "div": _Operation(
        None, lambda first, *rest: first / math.prod(rest), lambda _, *rest: all(rest), "divisors other than 0"
    ),
    "neg": _Operation(1, lambda value: -value),
    "exponential": _Operation(
        2, lambda rate, time: _failing(rate * time), lambda *both: min(both) >= 0, "a rate and a time of 0 or more"
    ),
    "GLM": _Operation(
        4,
        _repaired,
        lambda on_demand, *rest: 0 <= on_demand <= 1 and min(rest) >= 0,
        "a probability of failure on demand, and then two rates and a time of 0 or more",
    ),
    **_MEANS,
}


def caveat_of(roots: Sequence[Element]) -> str:
    """What a reader must know of the probabilities of these files."""
    is_uncertain = any(element.tag in _MEANS for root in roots for element in root.iter())
    return "Probabilities are point estimates: each random deviate of the model is taken at its mean." * is_uncertain


def _share(kind: str, given: dict[int, Fraction], members: int, size: int) -> Fraction:
    """The part of a member's probability that one cause of `size` members has."""
    ways = math.comb(members - 1, size - 1)
    if kind == "beta-factor":
        return given[members] if size > 1 else 1 - given[members]
    if kind == "MGL":
        return math.prod((given[k] for k in range(2, size + 1)), start=1 - given.get(size + 1, Fraction(0))) / ways
    if kind == "alpha-factor":
        return size * given[size] / (ways * sum(level * alpha for level, alpha in given.items()) or 1)
    return given[size]


class Chances:
    """Called with a variable's position, it gives that event's probability."""

    def __init__(self, model: Model, events: Sequence[Event], causes: Sequence[CommonCause], time: object) -> None:
        self._model, self._events, self._causes = model, events, causes
        self._time = None if time is None else rational(time, "the mission time")
        self._parameters: dict[Element, Fraction | None] = {}
        self._known: dict[int, Fraction] = {}
        if self._time is not None and self._time < 0:
            raise InputError(f"the mission time must be 0 or more, not {time}")

    def _parameter(self, name: str, scope: Scope) -> Fraction:
        definition, home = self._model.parameter(name, scope)
        if definition not in self._parameters:
            self._parameters[definition] = None
            try:
                self._parameters[definition] = self._held(definition, home)
            finally:
                if self._parameters[definition] is None:
                    del self._parameters[definition]
        if (value := self._parameters[definition]) is None:
            raise InputError(f"the parameter {name} depends on itself")
        return value

    def _held(self, holder: Element | None, scope: Scope) -> Fraction:
        """The value of the one expression in an element."""
        parts = [] if holder is None else [child for child in holder if child.tag not in REMARKS]
        if holder is None or len(parts) != 1:
            raise InputError(
                "it has no probability" if not parts else f"a <{holder and holder.tag}> has several values"
            )
        _require_plain(holder)
        return self._value(parts[0], scope)

    def _value(self, element: Element, scope: Scope) -> Fraction:
        _require_plain(element)
        if (tag := element.tag) in ("float", "int"):
            return rational(element.get("value"), f"the value of a <{tag}>")
        if tag == "parameter":
            return self._parameter(name_of(element), scope)
        if tag == "system-mission-time":
            if self._time is None:
                raise InputError("it needs a mission time; give --mission-time, or mission_time= in load")
            return self._time
        if tag not in _OPERATIONS:
            supported = listed(_OPERATIONS, most=len(_OPERATIONS))
            raise InputError(f"<{tag}> is not supported; constants and parameters are, and {supported}")
        operation = _OPERATIONS[tag]
        if len(element) != (operation.arguments or len(element) or 1):
            raise InputError(
                f"<{tag}> has {plural(len(element), 'argument')}, and takes {operation.arguments or 'some'}"
            )
        arguments = [self._value(child, scope) for child in element]
        if not operation.accepts(*arguments):
            raise InputError(f"<{tag}> needs {operation.needs}")
        value = operation.value(*arguments)
        if max(abs(value.numerator), value.denominator).bit_length() > 8 * limits.DIGITS:
            raise InputError(f"a <{tag}> is past the limit of {limits.DIGITS:,} digits")
        return value

    @cached_property
    def _groups(self) -> dict[Event, CommonCause]:
        return {member: cause for cause in self._causes for member in cause.members}

    def _common(self, cause: CommonCause, size: int) -> Fraction:
        group, members = cause.group, len(cause.group.findall("members/*"))
        scope = next(scope for element, scope in self._model.groups if element is group)
        given = {level: self._held(factor, scope) for level, factor in factors(group, members)}
        if not given or not all(0 <= factor <= 1 for factor in given.values()):
            raise InputError("its common-cause group needs factors from 0 to 1")
        return self._held(group.find("distribution"), scope) * _share(
            group.get("model", "").strip(), given, members, size
        )

    def __call__(self, variable: int) -> Fraction:
        if variable not in self._known:  # each cut set asks for those of its events
            self._known[variable] = self._read(variable)
        return self._known[variable]

    def _read(self, variable: int) -> Fraction:
        event = self._events[variable] if variable < len(self._events) else self._causes[variable - len(self._events)]
        try:
            if isinstance(event, CommonCause):
                chance = self._common(event, len(event.members))
            elif event in self._groups:
                chance = self._common(self._groups[event], 1)
            else:
                chance = self._held(event.definition, event.scope)
        except (InputError, RecursionError) as error:
            why = error if isinstance(error, InputError) else "its expression is nested too deeply"
            raise InputError(f"the probability of {event.name} cannot be had: {why}") from None
        if not 0 <= chance <= 1:
            raise InputError(f"the probability of {event.name} is not between 0 and 1")
        return chance


def _require_plain(element: Element) -> None:
    if (unit := element.get("unit", "").strip()) not in _PLAIN_UNITS:
        raise InputError(f"the unit {shown(unit)} is not converted; give times in hours, and rates per hour")
