"""The plots of an experiment."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter

from formalx.core.text import plural
from formalx.report.pictures import literal
from formalx.report.plots import FAINT, STRONG, axes_for, label_rows

Spread = tuple[float, float, float]
"""The first quartile, the median and the third quartile."""

_MARKERS = "os^Dv"


def _legend(ax: Axes, names: Sequence[str]) -> None:
    ax.legend(ax.lines, [*map(literal, names)], frameon=False, loc="upper left", bbox_to_anchor=(1, 1))


def draw_curves(ax: Axes, curves: Mapping[str, Mapping[float, Spread]], measure: str, wide: bool = False) -> None:
    """One curve for each name. The axis of s is logarithmic if s spans a wide range, and so is a `wide` measure's."""
    ax, steps = axes_for(ax), sorted({s for curve in curves.values() for s in curve})
    for number, curve in enumerate(curves.values()):
        lows, middles, highs = zip(*(curve.get(s, (math.nan,) * 3) for s in steps), strict=True)
        (line,) = ax.plot(steps, middles, marker=_MARKERS[number // 10 % 5])
        ax.fill_between(steps, lows, highs, color=line.get_color(), alpha=0.15, linewidth=0)
    least = min(filter(None, steps), default=1)
    if steps[-1] > 20 * least:
        if steps[0]:
            ax.set_xscale("log")
        else:
            ax.set_xscale("symlog", linthresh=least)
        ax.xaxis.set_major_formatter(FuncFormatter(lambda s, _: f"{s:g}"))
    ax.set(xlabel="s", ylabel=measure, yscale="log" if wide else "linear")
    _legend(ax, [*curves])


def draw_right_and_wrong(
    ax: Axes, samples: Mapping[str, Mapping[bool, Sequence[float]]], measure: str, wide: bool = False
) -> None:
    """Name -> whether the prediction was right -> values. Each box has its number of rows beside it."""
    ax, colours = axes_for(ax), {True: STRONG, False: "#c77700"}
    for row, sides in enumerate(samples.values()):
        for right, values in sides.items():
            place = row + (-0.2 if right else 0.2)
            first, middle, third = quartiles(values)
            ax.hlines(place, min(values), max(values), color=FAINT, linewidth=1, zorder=1)
            ax.hlines(place, first, third, color=colours[right], linewidth=7)
            ax.scatter([middle], [place], c="white", edgecolors=colours[right], s=28, zorder=3)
            ax.text(
                1.01, place, plural(len(values), "row"), transform=ax.get_yaxis_transform(), va="center", size="small"
            )
    label_rows(ax, [*samples])
    ax.set(xlabel=f"{measure}: range, quartiles and median", xscale="log" if wide else "linear")
    patches = [Patch(color=colours[True], label="right"), Patch(color=colours[False], label="wrong")]
    ax.legend(handles=patches, frameon=False, loc="lower left", bbox_to_anchor=(0, 1), ncols=2)


def draw_cactus(ax: Axes, seconds: Mapping[str, Sequence[float]], what: str) -> None:
    """For each engine, how many instances it finishes within each time. One that ran out of time is infinite."""
    ax = axes_for(ax)
    for number, times in enumerate(seconds.values()):
        finished = sorted(time for time in times if time < math.inf)
        ax.plot(range(1, len(finished) + 1), finished, marker=_MARKERS[number % 5], markersize=3)
    ax.set(xlabel=f"instances finished: {what}", ylabel="seconds for one instance", yscale="log")
    ax.locator_params(axis="x", integer=True)
    _legend(ax, [f"{name} ({sum(t < math.inf for t in times)} of {len(times)})" for name, times in seconds.items()])


def quartiles(values: Sequence[Any]) -> tuple[Any, Any, Any]:
    """Interpolated linearly, as numpy and pandas do by default. Those of whole numbers are exact, however long."""
    ranked = sorted(values)

    def at(quarter: int) -> Any:
        place, part = divmod((len(ranked) - 1) * quarter, 4)
        return ranked[place] * Fraction(4 - part, 4) + ranked[place + 1] * Fraction(part, 4) if part else ranked[place]

    return at(1), at(2), at(3)
