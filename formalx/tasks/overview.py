"""`summarize`: what the explanations of a whole table have in common, class by class."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Unpack

import numpy as np

from formalx.classifiers.base import Classifier
from formalx.classifiers.rows import TableExplainer
from formalx.core.clock import Clock
from formalx.core.documents import Document
from formalx.core.exact import shown
from formalx.core.files import keeping_inputs
from formalx.core.progress import progress_bar
from formalx.core.text import aligned, fixing, plural, printable
from formalx.domains.assumptions import of_rows
from formalx.domains.boxes import point_in
from formalx.errors import InputError, Timeout
from formalx.games.claims import Claim
from formalx.games.models import Assertion
from formalx.queries.searches import null_players, veto_players
from formalx.report.content import Batch, Figure, Record, Records, Section
from formalx.report.result import Outputs, Result, run
from formalx.tables.reading import Reading
from formalx.tasks.observations import Observations

if TYPE_CHECKING:
    import pandas as pd

    from formalx.tasks.observations import Data

_SHARES = ("smallest", "necessary", "relevant")
_COMMONEST = 5
_MEANINGS = {
    "smallest": "the feature is in the one smallest explanation that was found; another may do without it",
    "necessary": "changing it alone can change the class, which is the same as being in every explanation",
    "relevant": "it is in some explanation; it may matter only together with other changes, and never alone",
}
_MEANING = ["Shares of the rows that get that class alone:", *(f"{s.capitalize()}: {m}." for s, m in _MEANINGS.items())]
_HEADINGS = ["class", "feature", "rows", "smallest", "necessary (flips it alone)", "relevant"]


class Overview(Result):
    columns, lists = ("class", "feature", "rows", *_SHARES), ("rows",)

    def __init__(self, seen: Observations, engine: str) -> None:
        self._model, self._rows, self.origin = seen.model, len(seen), seen.origin()
        self._assumed = of_rows(seen.model.schema, seen.rows.codes)
        self.settings = {"summary": True, "engine": engine} | ({"assumes": self._assumed} if self._assumed else {})
        self.done = 0
        self.explanations = {name: Counter[str]() for name in seen.model.classes}
        self.held = {name: Counter[tuple[str, str]]() for name in seen.model.classes}

    def records(self) -> list[Record]:
        return [
            {"class": name, "feature": feature, "rows": total}
            | {share: held[share, feature] / total for share in _SHARES}
            for name, held in self.held.items()
            if (total := self.explanations[name].total())
            for feature in self._model.features
        ]

    def commonest(self) -> list[Record]:
        return [
            {"class": name, "rows": rows, "explanation": words}
            for name, found in self.explanations.items()
            for words, rows in found.most_common(_COMMONEST)
        ]

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        frame = pd.DataFrame(self.records(), columns=[*self.columns]).set_index(["class", "feature"])
        frame.attrs |= {"commonest": self.commonest(), "assumes": self._assumed, "meanings": _MEANINGS}
        return frame

    def _shares(self) -> list[list[str]]:
        rows = sorted(self.records(), key=lambda r: (self._model.classes.index(r["class"]), -r["smallest"]))
        cells = ([r["class"], r["feature"], f"{r['rows']:,}", *(_percent(r[s]) for s in _SHARES)] for r in rows)
        return [_HEADINGS, *cells]

    def _usual(self) -> list[list[str]]:
        return [["class", "rows", "explanation"], *([*map(str, row.values())] for row in self.commonest())]

    def _left(self) -> list[str]:
        left = self.done - sum(found.total() for found in self.explanations.values())
        assumed = [printable(f"Assumed: {'; '.join(self._assumed)}.")] * bool(self._assumed)
        return [f"Left out, as several classes remain possible: {plural(left, 'row')}."] * bool(left) + assumed

    def shows(self, listing: bool) -> bool:
        return False

    def extent(self) -> str:
        return f" after {self.done:,} of {plural(self._rows, 'row')}"

    def closing(self) -> list[str]:
        usual = ["", "The commonest smallest explanations:", aligned(self._usual())]
        return [*_MEANING, aligned(self._shares()), *usual, *self._left(), *super().closing()]

    def fields(self) -> Document:
        return {"commonest": self.commonest()}

    def page(self, first: Sequence[Batch], note: Sequence[str]) -> tuple[str, list[Section]]:
        from formalx.report.plots import plot_summary

        rows = (len(self._model.features) + 2) * bool(self.records())
        maps = [Figure(s, f"Share of rows: {s}", partial(plot_summary, self.frame(), s), rows) for s in _SHARES]
        return "What explains each class", [
            Section("The commonest smallest explanations", self._left(), self._usual()),
            Section("Each feature's part", _MEANING, self._shares(), maps),
        ]


def _tally(result: Overview, seen: Observations, engine: str, clock: Clock, progress: bool | None) -> None:
    model, rows, roles = seen.model, seen.rows, {}
    explainer = TableExplainer(model, rows, engine, clock)
    with progress_bar(progress) as show:
        for row in (row for ready in explainer.run() for row in range(result.done, ready)):
            clock.check()
            (name, *others), x = explainer.predictions[row], point_in(rows.codes, row)
            if not others:
                smallest = explainer.explanations[row]
                if x not in roles:
                    game = Claim(model, x, Assertion("prediction", (model.classes.index(name),)))
                    null = null_players(game, engine=engine, timeout=clock.remaining)
                    roles[x] = veto_players(game, engine=engine, timeout=clock.remaining), {*game.players} - null
                sets = zip(_SHARES, (smallest, *roles[x]), strict=True)
                result.held[name].update((share, feature) for share, features in sets for feature in features)
                held = (
                    (domain, code) for domain, code in zip(model.domains, x, strict=True) if domain.name in smallest
                )
                words = ", ".join(d.name if d.is_numeric else fixing(d.name, d.text(code)) for d, code in held)
                result.explanations[name][words or "(nothing is needed)"] += 1
            result.done += 1
            show("rows", result.done, len(rows))


def _work(result: Overview, seen: Observations, engine: str, clock: Clock, progress: bool | None) -> Iterator[Batch]:
    try:
        _tally(result, seen, engine, clock, progress)
    except (Timeout, KeyboardInterrupt):
        yield Records(result.columns, result.records())
        raise
    yield Records(result.columns, result.records())


def _percent(share: float) -> str:
    """Only none and all round to 0% and 100%."""
    return f"{share if share in (0, 1) else np.clip(share, 0.001, 0.999):.1%}"


@keeping_inputs()
def explain_summary(
    model: Classifier,
    table: Data,
    *,
    engine: str = "auto",
    timeout: float | None = None,
    missing: Iterable[object] = (),
    output: Outputs = None,
    progress: bool | None = None,
    **reading: Unpack[Reading],
) -> Overview:
    """What `formalx explain --summary` does: `summarize` as text, a table, a page or a heat map.

    >>> model = fx.fit("instances/animals.csv", target="animal")
    >>> fx.explain_summary(model, "instances/animals.csv", output="summary.html").complete
    True
    """
    if not isinstance(model, Classifier):
        raise InputError(f"a summary needs a classifier, not {shown(model)}")
    clock, seen = Clock(timeout), Observations(model, table, missing, **reading)
    return run(result := Overview(seen, engine), _work(result, seen, engine, clock, progress), output)


def summarize(
    model: Classifier,
    table: Data,
    *,
    engine: str = "auto",
    timeout: float | None = None,
    missing: Iterable[object] = (),
    progress: bool | None = None,
    **reading: Unpack[Reading],
) -> pd.DataFrame:
    """By class and feature, over the `rows` that are predicted as that class alone: the shares of them in which the
    feature is in the `smallest` explanation found, is `necessary` (changing it alone can change the class) and is
    `relevant` (it is in some explanation, though it may never matter alone).

    `attrs["commonest"]` has each class's commonest smallest explanations, and `attrs["assumes"]` what they assume.

    >>> model = fx.fit("instances/animals.csv", target="animal")
    >>> list(fx.summarize(model, "instances/animals.csv").columns)
    ['rows', 'smallest', 'necessary', 'relevant']
    """
    found = explain_summary(model, table, engine=engine, timeout=timeout, missing=missing, progress=progress, **reading)
    if not found.complete:
        raise Timeout(f"out of time{found.extent()}")
    return found.frame()
