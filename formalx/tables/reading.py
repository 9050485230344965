"""Any table: a CSV, TSV, ARFF or xlsx file, or a DataFrame."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, TypedDict, Unpack

from formalx.core import limits
from formalx.core.exact import shown
from formalx.core.files import FilePath, as_path, blaming, decode, read_bytes
from formalx.core.names import require_keywords
from formalx.core.table import Table
from formalx.errors import InputError
from formalx.tables.arff import read_arff
from formalx.tables.delimited import read_delimited
from formalx.tables.layout import Layout

if TYPE_CHECKING:
    import pandas as pd

SUFFIXES = (".csv", ".tsv", ".tab", ".data", ".arff", ".xlsx", ".xlsm")


class Reading(TypedDict, total=False):
    """How to read a file that does not say so itself. `read_table` describes each option."""

    encoding: str | None
    sheet: str | None
    header: bool | None
    skip_line: int | Iterable[int]
    keep_line: int | Iterable[int]
    comments: bool | None
    separator: str | None
    quote: str | None
    decimal: str | None


def as_table(data: FilePath | pd.DataFrame | Table, **reading: Unpack[Reading]) -> Table:
    require_keywords(reading, Reading)
    if isinstance(data, Table):
        return data
    if not isinstance(data, str | PathLike):
        import pandas as pd

        if not isinstance(data, pd.DataFrame):
            raise InputError(f"expected the path of a table, or a DataFrame, not {shown(data)}")
        return Table.from_frame(data)
    layout = Layout.of(str(data), reading)
    with blaming(data):
        content, suffix = read_bytes(data, limits.FILE_BYTES), as_path(data).suffix.lower()
        digest = hashlib.sha256(content).hexdigest()
        if suffix in (".xlsx", ".xlsm"):
            from formalx.tables.workbook import read_workbook

            return replace(read_workbook(content, layout, reading.get("sheet")), file_digest=digest)
        if suffix in (".xls", ".ods", ".json", ".parquet", ".gz", ".zip"):
            raise InputError(f"a table cannot be read from a {suffix} file; save it as CSV or xlsx")
        text = decode(content, reading.get("encoding"))
        del content
        return replace((read_arff if suffix == ".arff" else read_delimited)(text, layout), file_digest=digest)


def read_table(path: FilePath, **reading: Unpack[Reading]) -> pd.DataFrame:
    """A CSV, TSV, ARFF or xlsx file as formalx reads it: a DataFrame of text, with None for each missing cell.

    Most files need no option. One that can be read in two ways raises an InputError, which names the line and the
    option that settles it. Every function that reads a table takes the same options:

    - `encoding`: the name of the text's encoding, if it is not UTF-8, UTF-16 or Windows-1252.
    - `sheet`: the name of a workbook's sheet, if several hold a table or the table is hidden.
    - `header`: False if there is none, and the columns are then "1", "2", ... True if the first row of several cells
      holds the names, however much it looks like data.
    - `skip_line`: the number of a line to leave out, counted from 1, or several. In a workbook, a line is a row.
    - `keep_line`: the number of a line that is data though it looks like units, totals or a heading, or several.
    - `comments`: whether `#` starts a comment, at the start of a line or between spaces.
    - `separator`: what parts the cells: ",", ";", "|", ":", "tab" or "space".
    - `quote`: what encloses a cell: "double" or "single".
    - `decimal`: the decimal mark, "." or ",". Thousands separators are then taken out of columns of numbers.

    An option that a format has no use for is passed over. The rows' weights, which ARFF and Orange files may give,
    count in fitting but are not in the DataFrame. `docs/tables.md` has the rules.

    >>> table = fx.read_table("instances/animals.csv")
    >>> list(table.columns)
    ['ears', 'tail', 'hair', 'animal']
    >>> fx.read_table("instances/animals.csv", header=False, skip_line=1).columns.tolist()
    ['1', '2', '3', '4']
    """
    return as_table(path, **reading).to_frame()
