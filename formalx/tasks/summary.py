"""The result of an experiment: its tables and plots. Rows that are decided are never pooled with those that are not."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any

from formalx.core.documents import Document
from formalx.core.text import aligned
from formalx.experiments.claims import TIMED_ENGINES, Explained
from formalx.experiments.runner import Experiment
from formalx.report.content import Batch, Figure, Section
from formalx.report.experiment_plots import Spread, draw_cactus, draw_curves, draw_right_and_wrong, quartiles
from formalx.report.plots import plot_values
from formalx.report.result import Result

if TYPE_CHECKING:
    import pandas as pd

_SCORES = {
    "determinacy": "determinacy",
    "single_accuracy": "single acc.",
    "set_accuracy": "set acc.",
    "u65": "u65",
    "u80": "u80",
    "bayes_where_decided": "Bayes, decided",
    "bayes_where_undecided": "Bayes, undecided",
}
_CURVES = {
    "accuracy": ("single_accuracy", "accuracy where one class is given"),
    "determinacy": ("determinacy", "determinacy"),
    "u65": ("u65", "u65"),
}
_MEASURES = {"size": "size of a smallest explanation", "count": "number of explanations"}
_SEARCHES = {"seconds": "smallest", "listing": "all"}
_ENGINES = ("auto", *TIMED_ENGINES)
PLOTS = ("scores", "sizes", "counts", *_CURVES, *_MEASURES, "cactus", "cactus-listing")

_TEXTS = {
    "scores": "In percent, over all test rows. Determinacy is the share of rows that get one class, and single "
    "accuracy how often that class is right. Set accuracy is how often a larger set holds the true class. u65 and u80 "
    "give partial credit for such sets. The Bayes columns are naive Bayes' accuracy where the credal classifier "
    "decides and where it does not.",
    "sizes": "On a sample of test rows: the median, and in brackets the quartiles. A pair is the predicted class over "
    "its runner-up. A search that ran out of time is counted as late, and left out of the sizes and counts.",
    "times": "Milliseconds for one smallest explanation, or to list all: the median, and in brackets the quartiles. A "
    "search that ran out of time counts as longer than any other. A dash means that the engine does not serve the "
    "claim.",
}


def _grouped(records: Iterable[Explained], key: Callable[[Explained], Any]) -> dict[Any, list[Explained]]:
    groups = defaultdict[Any, list[Explained]](list)
    for record in records:
        groups[key(record)].append(record)
    return groups


def _known(records: Iterable[Explained], key: str) -> list[float]:
    return [record[key] for record in records if record.get(key) is not None]


def _in_quarters(number: int | Fraction) -> str:
    whole, quarters = divmod(int(4 * number), 4)
    return f"{whole}{('', '.25', '.5', '.75')[quarters]}"


def _in_milliseconds(seconds: float) -> str:
    return "late" if seconds == math.inf else f"{1000 * seconds:.1f}"


def _spread(values: Sequence[float], shown: Callable[[Any], str]) -> str:
    if not values:
        return "-"
    first, middle, third = map(shown, quartiles(values))
    return f"{middle} [{first}, {third}]"


def _setting(record: Explained) -> str:
    return f"{record['dataset']}, s = {record['s']}" if record["s"] else str(record["dataset"])


class Summary(Result):
    """Its rows are tidy: one for each data set, s, fold and metric. `to_frame` has each explained row."""

    def __init__(self, folds: Experiment) -> None:
        self.settings, self.origin = folds.constants | {"s": [*folds.cautions]}, {"data_sha256": folds.digests}
        self.judges, self.done, self._total, self._constants = True, 0, len(folds.tasks), folds.constants
        self._protocol = folds.protocol
        self.means: dict[tuple[str, str], dict[str, float]] = {}
        """By data set and s, and then by metric."""
        self.explained: list[Explained] = []

    def to_frame(self) -> pd.DataFrame:
        """A row for each explained row and claim. Seconds are infinite for a search that ran out of time, and NaN for
        an engine that was not timed or does not serve the claim."""
        import pandas as pd

        times = [f"{search}_{engine}" for search in [*_SEARCHES][: 1 + self._protocol.count] for engine in _ENGINES]
        about = ["data", "model", "s", "fold", "row", "claim", "decided", "right"]
        frame = pd.DataFrame(self.explained, columns=[*about, *_MEASURES, *times, "verified", "disagreed"])
        counts = [record.get("count") for record in self.explained]
        frame["count"] = pd.Series(counts, dtype="Int64" if max(filter(None, counts), default=0) < 2**63 else object)
        frame["s"] = [float(Fraction(s)) if s else math.nan for s in frame["s"]]
        return frame.astype({"size": "Int64", "verified": "boolean"} | dict.fromkeys(times, "float64"))

    def extent(self) -> str:
        return f" after {self.done} of {self._total} folds"

    def fields(self) -> Document:
        results = [{"dataset": name, "s": s, **means} for (name, s), means in self.means.items()]
        return {"results": results, "settings": self._constants}

    def shows(self, listing: bool) -> bool:
        return False

    def scores(self) -> list[list[str]]:
        rows = (
            [name, s or "-", *(f"{100 * means[metric]:.1f}" if metric in means else "-" for metric in _SCORES)]
            for (name, s), means in self.means.items()
        )
        return [["data set", "s", *_SCORES.values()], *rows]

    def _cases(self) -> list[tuple[list[str], list[Explained]]]:
        """By data set, s, claim, and whether the rows are decided."""
        groups = _grouped(self.explained, lambda own: (own["dataset"], own["s"], own["claim"], own["decided"]))
        return [
            ([name, s or "-", claim, "yes" if decided else "no"], groups[key])
            for name, s in self.means
            for claim in self._protocol.claims
            for decided in (True, False)
            if (key := (name, s, claim, decided)) in groups
        ]

    def explanations(self) -> list[list[str]]:
        measures = [*_MEASURES][: 1 + self._protocol.count]
        rows = [["data set", "s", "claim", "decided", "rows", *measures, "late"]]
        for key, own in self._cases():
            late = sum(record["seconds_auto"] == math.inf or record.get("count", 0) is None for record in own)
            rows.append(
                [*key, str(len(own)), *(_spread(_known(own, name), _in_quarters) for name in measures), str(late)]
            )
        return rows

    def times(self) -> list[list[str]]:
        """Only over the rows that every engine was given."""
        rows = [["data set", "s", "claim", "decided", "search", "rows", *_ENGINES]]
        for (key, own), (search, words) in ((case, search) for case in self._cases() for search in _SEARCHES.items()):
            if timed := [record for record in own if any(f"{search}_{engine}" in record for engine in TIMED_ENGINES)]:
                cells = (_spread(_known(timed, f"{search}_{engine}"), _in_milliseconds) for engine in _ENGINES)
                rows.append([*key, words, str(len(timed)), *cells])
        return rows if rows[1:] else []

    def _checks(self) -> str:
        verified, wrong = _known(self.explained, "verified"), sum(_known(self.explained, "disagreed"))
        return f"Verified: {sum(verified):,} of the {len(verified):,} that were checked. Disagreements: {wrong:,}."

    def closing(self) -> list[str]:
        sizes = ["", "Explanations (median [quartiles]):", aligned(self.explanations())]
        times = ["", "Milliseconds (median [quartiles]):", aligned(table)] if (table := self.times()) else []
        return ["Scores (%):", aligned(self.scores()), *sizes, *times, "", self._checks(), *super().closing()]

    def _plotted(self) -> tuple[str, list[Explained]]:
        """The first claim that has decided rows, and those rows."""
        groups = _grouped((record for record in self.explained if record["decided"]), lambda record: record["claim"])
        claim = next((claim for claim in self._protocol.claims if claim in groups), "")
        return f"({claim}, decided rows)", groups[claim]

    def _against_s(self, plot: str) -> Figure:
        curves = defaultdict[str, dict[float, Spread]](dict)
        if plot in _CURVES:
            metric, title = _CURVES[plot][0], f"{_CURVES[plot][1]} (%)"
            values = {key: [100 * means[metric]] for key, means in self.means.items() if metric in means}
        else:
            about, records = self._plotted()
            title, groups = f"{_MEASURES[plot]}\n{about}", _grouped(records, lambda own: (own["dataset"], own["s"]))
            values = {key: [*map(float, _known(own, plot))] for key, own in groups.items()}
        for (name, s), own in values.items():
            if s and own:
                curves[name][float(Fraction(s))] = quartiles(own)
        rows = max(10, len(curves)) * (max(map(len, curves.values()), default=0) > 1)
        draw = partial(draw_curves, curves=curves, measure=title, wide=plot == "count")
        return Figure(plot, f"Against s: {' '.join(title.split())}", draw, rows)

    def _right_and_wrong(self, measure: str) -> Figure:
        about, records = self._plotted()
        samples = {
            name: {
                right: [*map(float, _known(some, measure))]
                for right, some in _grouped(own, lambda r: r["right"]).items()
            }
            for name, own in _grouped((own for own in records if own.get(measure) is not None), _setting).items()
        }
        title = f"{_MEASURES[measure]} {about}"
        draw = partial(draw_right_and_wrong, samples=samples, measure=title, wide=measure == "count")
        return Figure(
            f"{measure}s", f"Right against wrong: {title}", draw, min(200, 2 * len(samples) + 2) * bool(samples), True
        )

    def _cactus(self, plot: str) -> Figure:
        """Of one claim, a pair if there is one, on the decided rows that every engine of the plot was given."""
        search = "seconds" if plot == "cactus" else "listing"
        timed = [own for own in self.explained if own["decided"] and f"{search}_milp" in own]
        claim = min((own["claim"] for own in timed), key=lambda claim: claim != "pair", default="")
        timed = [own for own in timed if own["claim"] == claim]
        most = max(
            ({engine for engine in TIMED_ENGINES if f"{search}_{engine}" in own} for own in timed),
            key=len,
            default=set(),
        )
        keys = {engine: f"{search}_{engine}" for engine in _ENGINES if engine in most or engine == "auto"}
        timed = [own for own in timed if own.keys() >= {*keys.values()}]
        seconds, what = (
            {name: _known(timed, key) for name, key in keys.items()},
            f"{_SEARCHES[search]}, {claim}, decided rows",
        )
        drawable = any(time < math.inf for times in seconds.values() for time in times)
        return Figure(plot, f"Cactus plot: {what}", partial(draw_cactus, seconds=seconds, what=what), 12 * drawable)

    def figure(self, plot: str) -> Figure:
        if plot in (*_CURVES, *_MEASURES):
            return self._against_s(plot)
        if plot != "scores":
            return self._cactus(plot) if plot.startswith("cactus") else self._right_and_wrong(plot.removesuffix("s"))
        values = {
            f"{_SCORES[metric]} (%)": {
                _setting({"dataset": name, "s": s}): 100 * means.get(metric, 0)
                for (name, s), means in self.means.items()
            }
            for metric in ("determinacy", "single_accuracy", "bayes_where_undecided")
        }
        return Figure(plot, "Scores", partial(plot_values, values), min(200, 2 * len(self.means) + 1), wide=True)

    def page(self, first: Sequence[Batch], note: Sequence[str]) -> tuple[str, list[Section]]:
        scores, sizes, counts, *curves, cactus, listing = map(self.figure, PLOTS)
        times = self.times()
        return "Cross-validation", [
            Section("How often it decides, and how often it is right", [_TEXTS["scores"]], self.scores(), [scores]),
            Section(
                "How large the explanations are",
                [_TEXTS["sizes"], self._checks()],
                self.explanations(),
                [sizes, counts],
            ),
            *[Section("How long they take", [_TEXTS["times"]], times, [cactus, listing])] * bool(times),
            *[Section("Against s", figures=curves)] * (len(self.settings["s"]) > 1),
        ]
