"""The chance that a Boolean function is true, and what each variable does to it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from formalx.core.exact import shown
from formalx.errors import InputError
from formalx.functions.function import BooleanFunction
from formalx.queries.searches import started
from formalx.values.attribution import Attribution

if TYPE_CHECKING:
    import pandas as pd

MEASURES = ("birnbaum", "criticality", "raw", "rrw")


def _weighed(f: object, p: Mapping[Any, object] | None) -> BooleanFunction:
    if not isinstance(f, BooleanFunction):
        raise InputError(f"expected a Boolean function, such as a fault tree, not {shown(f)}")
    return f if p is None else f.with_probabilities(p)


def probability(f: BooleanFunction, p: Mapping[Any, object] | None = None, *, timeout: float | None = None) -> Fraction:
    """The exact chance that a function is true, its variables independent.

    `p` maps names to chances. A fault tree's own stand for those that it leaves out.

    >>> fx.probability(fx.formula("a | b"), {"a": "1/2", "b": 0.1})
    Fraction(11, 20)
    """
    return started(_weighed(f, p), "auto", timeout, literals=True).chance(False)[0]


def _over(top: Fraction, bottom: Fraction) -> Fraction | float:
    return top / bottom if bottom else math.copysign(math.inf, top) if top else math.nan


def measures(f: object, p: Mapping[Any, object] | None, engine: str, timeout: float | None) -> dict[str, Attribution]:
    """Those of `importance`, as fractions."""
    f = _weighed(f, p)
    top, slopes = started(f, engine, timeout, literals=True).chance(True)
    rows = []
    for variable in range(len(f.players)):
        own, slope = slopes.get(variable, (Fraction(0), Fraction(0)))
        rows.append(
            (slope, _over(own * slope, top), _over(top + (1 - own) * slope, top), _over(top, top - own * slope))
        )
    return {name: Attribution(f.players, (row[k] for row in rows)) for k, name in enumerate(MEASURES)}


def measure(name: str, f: object, *, engine: str = "auto", timeout: float | None = None) -> Attribution:
    return measures(f, None, engine, timeout)[name]


def importance(
    f: BooleanFunction, p: Mapping[Any, object] | None = None, *, timeout: float | None = None
) -> pd.DataFrame:
    """By variable: the measures of importance, computed exactly and then rounded to floats.

    With P the chance of f, and P1 and P0 that with the variable true and false: `birnbaum` is P1 - P0, `criticality`
    is that times p / P, `raw` (risk achievement worth) is P1 / P, and `rrw` (risk reduction worth) is P / P0.
    Division by 0 gives `inf`, or NaN for 0/0.

    >>> fx.importance(fx.formula("a & b"), {"a": 0.5, "b": 0.1}).loc["b"].to_dict()
    {'birnbaum': 0.5, 'criticality': 1.0, 'raw': 10.0, 'rrw': inf}
    """
    import pandas as pd

    found = measures(f, p, "auto", timeout)
    columns = {name: [math.inf if x > 1e308 else float(x) for x in own.values()] for name, own in found.items()}
    return pd.DataFrame(columns, index=pd.Index(f.players, name="variable"))
