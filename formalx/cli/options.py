"""The groups of options that commands share. A command gets each group as a mapping of what was given."""

from __future__ import annotations

import csv
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any

import click
from click import IntRange, option
from click.core import ParameterSource

from formalx.cli import DISAGREED, UNFINISHED, once, streams
from formalx.core.documents import dumps
from formalx.core.exact import shown
from formalx.core.files import keeping_inputs
from formalx.core.names import several
from formalx.core.progress import advise, announcing
from formalx.core.text import joined
from formalx.engines import ENGINES
from formalx.errors import InputError, Timeout
from formalx.report.result import Outputs, Plot, Result, Screen
from formalx.report.writers import PICTURES

Decorator = Callable[[Any], Any]

_NOTHING: dict[str, dict[str, object]] = {
    "explain": {"explanations": []},
    "audit": {"audits": [], "holds": None},
    "recourse": {"ways": []},
    "primes": {"primes": []},
    "attribute": {"values": {}},
    "verify": {"ok": False, "level": "none", "checked": 0, "skipped": 1, "disagreements": []},
}


class Given(dict[str, Any]):
    """The options of one group that the user gave, by their names in Python."""

    def typed(self, *names: str) -> list[str]:
        flags = {parameter.name: parameter.opts[-1] for parameter in click.get_current_context().command.params}
        return [flags[name] for name in names or self if name in self]

    def at_most_one(self, *names: str) -> None:
        if len(given := self.typed(*names)) > 1:
            raise InputError(f"{given[0]} and {given[1]} cannot be used together")

    def refuse(self, reason: str, *names: str) -> None:
        """An option that would have no effect is an error, not a silent one."""
        if given := self.typed(*names):
            raise InputError(f"{given[0]} {reason}")


def users_object(address: str, flag: str) -> Any:
    """What `module:name` names. The module may be a file in the working folder."""
    import pkgutil

    sys.path.append(str(Path.cwd()))
    try:
        return pkgutil.resolve_name(address)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"{flag} takes module:name, and {address} is not found: {error}") from None


def command(**groups: Iterable[Decorator]) -> Callable[[Callable[..., int | None]], click.Command]:
    """Make a command of a function that takes one `Given` for each group of options."""

    def decorate(function: Callable[..., int | None]) -> click.Command:
        homes: dict[str, str] = {}

        @wraps(function)
        @keeping_inputs()
        @announcing()
        def run(**values: Any) -> int | None:
            context, given = click.get_current_context(), {group: Given() for group in groups}
            for name, value in values.items():
                if context.get_parameter_source(name) is not ParameterSource.DEFAULT and value != ():
                    given[homes[name]][name] = value
            if "timeout" in values and values["timeout"] is None:
                advise("--timeout SECONDS would stop it, with what was found by then.")
            try:
                return function(**given)
            except (Timeout, KeyboardInterrupt) as error:
                if values.get("json") and not (
                    isinstance(error, KeyboardInterrupt) and error.args
                ):  # nothing is out yet
                    mark = {"complete": False, "stopped": "timeout" if isinstance(error, Timeout) else "interrupt"}
                    click.echo(dumps(_NOTHING.get(function.__name__, {}) | mark))
                raise

        made = click.command()(run)
        for group, decorators in groups.items():
            for decorator in decorators:
                homes[decorator(made).params[-1].name] = group
        return made

    return decorate


def _files(out: Given) -> list[str]:
    return [*map(str, several(out.get("output")))]


def outputs(out: Given) -> Outputs:
    screen = Screen(sys.stdout, "json" in out, lambda: streams.failure() is not None)
    files = _files(out)
    pictures = [path for path in files if Path(path).suffix.lower()[1:] in PICTURES]
    if not pictures:
        out.refuse("goes with -o FILE.pdf, .svg or .png", "plot")
    return [screen, *(Plot(path, out["plot"]) if "plot" in out and path in pictures else path for path in files)]


def is_page(out: Given) -> bool:
    return any(path.lower().endswith(".html") for path in _files(out))


def exit_code(result: Result, out: Given) -> int:
    if "output" in out:
        click.echo(f"Written to {joined(_files(out))}{' (INCOMPLETE)' * (not result.complete)}.", err=True)
    return DISAGREED if result.disagreed else UNFINISHED * (result.stop == "timeout" or result.ok is False)


@contextmanager
def workers(parallel: Given) -> Iterator[int | None]:
    """The number of jobs, with joblib pointed at a Dask cluster if there is a --scheduler."""
    if (jobs := parallel.get("jobs")) == 0:
        raise InputError("--jobs must be 1 or more, or -1 for one per core")
    if (address := parallel.get("scheduler")) is None:
        yield jobs
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs Dask: in the formalx folder, run pip install ".[dask]"') from None
    from joblib import parallel_config

    try:
        client = Client(address, timeout=10)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the Dask scheduler at {address}: {error}") from None
    with client, parallel_config(backend="dask"):
        yield jobs or -1


def items(texts: Iterable[str], option: str) -> list[str]:
    """The cells of each text, read as one CSV line. The quotes may also go around the value alone."""
    lines = [re.sub(r'(^|,)\s*([^",=]+=)\s*"', r'\1"\2', text) for text in texts]
    try:
        return [cell for row in csv.reader(lines, skipinitialspace=True, strict=True) for cell in row if cell.strip()]
    except csv.Error as error:
        raise InputError(f"{option} is read as one CSV line: {error}") from None


def pairs(cells: Iterable[str], option: str) -> dict[str, str]:
    result: dict[str, str] = {}
    for cell in cells:
        name, equals, value = map(str.strip, cell.partition("="))
        if not equals:
            raise InputError(f"{option} takes NAME=VALUE, not {shown(cell)}; quote a pair that holds a comma")
        if name in result:
            raise InputError(f"{option} gives {name} twice")
        result[name] = value
    return result


IMPORT = [
    option(
        "--threshold",
        metavar="X",
        multiple=True,
        help="For a booster's file: the least probability of its second class, or the ends of a regressor's bands.",
    ),
    option(
        "--trained-on", metavar="FILE", help="For a booster's file: a table that shows what its features range over."
    ),
    option(
        "--group", metavar="NAME=COL,...", multiple=True, help="For a booster's file: the one-hot columns of a feature."
    ),
    option(
        "--bounds", metavar="NAME=LOW..HIGH", multiple=True, help="For a booster's file: what a number ranges over."
    ),
    option("--whole", metavar="NAME", multiple=True, help="For a booster's file: it takes whole numbers only."),
]
SOURCE = [
    click.argument("files", metavar="[SOURCE]...", nargs=-1),
    option("--formula", metavar="TEXT", help="A formula, a polynomial or [51; 49, 49, 2], in place of a file."),
    option("--top", metavar="NAME", help="The top gate or the output, where a file has several."),
    option("--quota", metavar="Q", help="Read SOURCE as a vote: a table of names and weights."),
    option("--mission-time", metavar="T", help="For a fault tree's exponential laws, in hours."),
    *IMPORT,
]
COLUMNS = [
    option("--target", metavar="COL", help="The column of classes, or a network's class."),
    option("--smoothing", metavar="X", help="Fictitious rows, spread evenly over the values.  [default: 1]"),
    option("--epsilon", metavar="X", help="In place of --smoothing: the weight of the uniform law."),
    option("--weights", metavar="COL", help="A column of row counts or weights."),
    option("--drop", metavar="COL", multiple=True, help="A column to leave out."),
    option("--bins", metavar="COL=HOW", multiple=True, help="COL=4 ranges, COL=1.5,3 cut points, or COL=none."),
    option("--missing", metavar="TEXT", multiple=True, help="A value that means missing, beside empty and ?."),
    option("--keep", metavar="TEXT", multiple=True, help="A value such as NA that does not mean missing."),
    option("--case", type=click.Choice(["fold", "keep"]), help="Are Yes and yes one value (fold) or two (keep)?"),
]
STRUCTURE = option("--structure", metavar="naive|tan", help="With tan, a feature may depend on one other.")
CONTAMINATE = option("--contaminate", metavar="E", help="Widen each probability p to [(1-E)p, (1-E)p + E].")
FITTING = [
    *COLUMNS,
    STRUCTURE,
    CONTAMINATE,
    option("-s", "s", metavar="X", help="Caution: the number of unseen rows.  [default: 1]"),
]
POINT = [
    option("--at", metavar="F=V,...", multiple=True, help="One observation, as a CSV line."),
    option("--row", type=click.IntRange(1), metavar="N", help="One data row, counted from 1."),
]
OBSERVATION = [*POINT, option("--data", metavar="FILE", help="The table that has the rows, if it is not SOURCE.")]
NAMES = option("--names", metavar="FILE", help="A JSON object: what a page calls features, values and classes.")
MOVES = [
    option("--up", metavar="NAME", multiple=True, help="Features that may only rise, on the way to another class."),
    option("--down", metavar="NAME", multiple=True, help="Features that may only fall."),
    NAMES,
]
DUAL = [
    option("--blocking", "--contrastive", "contrastive", is_flag=True, help="The dual: minimal sets that break it.")
]
KNOWN = [
    option("--fixed", metavar="NAME", multiple=True, help="Features that never change."),
    option("--allow", metavar="NAME=V,...", multiple=True, help="The values that it may take, or LOW..HIGH."),
    option("--given", metavar="TEXT", multiple=True, help="A formula that always holds, as in 'a = x -> b < 3'."),
]
CLAIM = [
    option("--prefer", metavar="A", help="Claim that A dominates."),
    option("--over", metavar="B", multiple=True, help="The rivals of A, or the one of --why-not.  [default: all]"),
    option("--undecided", nargs=2, metavar="A B", help="Claim that neither class dominates the other."),
    option("--why-not", metavar="CLASS", help="Claim that it is not this class. With --contrastive: what reaches it."),
    *KNOWN,
    *DUAL,
]
SEARCH = [
    option("--any", is_flag=True, help="Find any one, which is quicker than a smallest."),
    option("--count", is_flag=True, help="Only count them."),
    option("--by-size", is_flag=True, help="List the smallest first; with --count, count each size."),
    option("--max-size", type=click.IntRange(0), metavar="K", help="List or count only those of K members or fewer."),
    option("--sample", type=click.IntRange(1), metavar="K", help="Draw K of them, independently and uniformly."),
    option("--seed", type=click.IntRange(0), metavar="N", help="For --sample.  [default: 0]"),
    option("--limit", type=click.IntRange(0), metavar="K", help="List at most K; over a table, stop after K rows."),
    option("--cost", metavar="NAME=X", multiple=True, help="Find the cheapest; other costs are 1."),
    option("--without", metavar="NAME", multiple=True, help="Find the smallest that avoids these."),
    option("--containing", metavar="NAME", help="Find the smallest that holds this one."),
    option("--verify", is_flag=True, help="Check the answer that is printed, by a certificate where it can."),
    option("--certificate", metavar="FILE", help="Save a proof of the answer, for formalx check."),
    option("--export", metavar="FILE", help="Also write the solver's model, as .cnf, .lp or .mps."),
]
TIMEOUT = [option("--timeout", type=click.FloatRange(0), metavar="S", help="Stop after S seconds, with exit code 3.")]
ENGINE = [option("--engine", type=click.Choice(ENGINES.names, case_sensitive=False), default="auto"), *TIMEOUT]
PARALLEL = [
    option("--jobs", type=int, metavar="N", help="Processes or threads to work in; -1 is one per core."),
    option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster."),
]
JSON = [option("--json", is_flag=True, help="Print one JSON object.")]
PLOT = once("--plot", metavar="NAME", help="Which plot goes into a .pdf, .svg or .png.  [default: the first]")
OUTPUT = [
    *JSON,
    option(
        "-o",
        "--output",
        metavar="FILE",
        multiple=True,
        help="Write to .csv, .jsonl, .json, .html, .txt or .tex; a plot also as a picture.",
    ),
    PLOT,
]


# The options that say how to read a file. Each has the name of its keyword in `Reading`.
READING = [
    option("--encoding", metavar="NAME", help="If it is not UTF-8, UTF-16 or Windows-1252."),
    option("--sheet", metavar="NAME", help="The sheet of a workbook that has several tables."),
    option("--header/--no-header", default=None, help="Is the first row names? If not, the columns are 1, 2, ..."),
    option("--skip-line", type=IntRange(1), metavar="N", multiple=True, help="A line of the table to leave out."),
    option("--keep-line", type=IntRange(1), metavar="N", multiple=True, help="A line that is data, however it looks."),
    option("--comments/--no-comments", default=None, help="Does # start a comment in the table?"),
    option("--separator", metavar="MARK", help="What parts the cells: , ; | : tab or space."),
    option("--quote", metavar="KIND", help="What encloses a cell: double or single."),
    option("--decimal", metavar="MARK", help="The decimal mark: . or ,"),
]
