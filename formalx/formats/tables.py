"""Any table: a CSV, TSV, ARFF or xlsx file, or a DataFrame."""

from __future__ import annotations

from os import PathLike
from typing import TYPE_CHECKING

from formalx import limits
from formalx.errors import InputError
from formalx.exact import shown
from formalx.formats.arff import read_arff
from formalx.formats.delimited import read_delimited
from formalx.formats.files import FilePath, as_path, blaming, decode, read_bytes
from formalx.table import Table

if TYPE_CHECKING:
    import pandas as pd

SUFFIXES = (".csv", ".tsv", ".tab", ".data", ".arff", ".xlsx", ".xlsm")


def as_table(
    data: FilePath | pd.DataFrame | Table, encoding: str | None = None, header: bool = True, sheet: str | None = None
) -> Table:
    if isinstance(data, Table):
        return data
    if not isinstance(data, str | PathLike):
        import pandas as pd

        if not isinstance(data, pd.DataFrame):
            raise InputError(f"expected the path of a table, or a DataFrame, not {shown(data)}")
        return Table.from_frame(data)
    with blaming(data):
        content, suffix = read_bytes(data, limits.FILE_BYTES), as_path(data).suffix.lower()
        if suffix in (".xlsx", ".xlsm"):
            from formalx.formats.workbook import read_workbook

            return read_workbook(content, str(data), header, sheet)
        if suffix in (".xls", ".ods", ".json", ".parquet", ".gz", ".zip"):
            raise InputError(f"a table cannot be read from a {suffix} file; save it as CSV or xlsx")
        text = decode(content, encoding)
        del content
        return read_arff(text, str(data)) if suffix == ".arff" else read_delimited(text, str(data), header)


def read_table(
    path: FilePath, *, encoding: str | None = None, header: bool = True, sheet: str | None = None
) -> pd.DataFrame:
    """A table as formalx reads it: a DataFrame of text, with None for each missing cell."""
    return as_table(path, encoding, header, sheet).to_frame()
