"""Someone else's list of explanations: JSON, JSON Lines, or one explanation per line."""

from __future__ import annotations

import csv
import re
from typing import Any

from formalx.errors import InputError
from formalx.formats.delimited import read_delimited
from formalx.formats.documents import name_list, parse, shaped
from formalx.formats.files import FilePath, as_path, blaming, decode, read_bytes

SIZE_COLUMN = "prime size"
"""The first column of a list that formalx wrote as CSV. The others are one per player."""

_KEYS = ("explanations", "primes")


def _names(entry: Any) -> list[str]:
    if isinstance(entry, dict):
        entry = entry.get("explanation", entry.get("prime"))
    return name_list(entry, "an explanation")


def _line(text: str) -> list[str]:
    if text.startswith("{") and text.endswith("}"):
        text = text[1:-1]
    separator = next((mark for mark in ",;\t" if mark in text), ",")
    try:
        return [cell for cell in next(csv.reader([text], delimiter=separator, skipinitialspace=True)) if cell.strip()]
    except csv.Error as error:
        raise InputError(f"a line cannot be read: {error}") from None


def read_claims(path: FilePath, encoding: str | None = None) -> list[list[str]]:
    """Each explanation as a list of names. A name may be written `feature = value`."""
    suffix = as_path(path).suffix.lower()
    with blaming(path):
        text = decode(read_bytes(path), encoding)
        lines = [line for line in map(str.strip, re.split(r"[\r\n]", text)) if line and not line.startswith("#")]
        if suffix == ".jsonl":
            entries = map(parse, lines)
            return [_names(entry) for entry in entries if not (isinstance(entry, dict) and "complete" in entry)]
        if suffix == ".json" or re.match(r'\s*(\[|\{\s*")', text):
            document = parse(text)
            if isinstance(document, dict):
                document = next((document[key] for key in _KEYS if key in document), None)
            return [_names(entry) for entry in shaped(document, list, 'the file, or its "explanations",')]
        if len(lines) > 1 and _line(lines[0])[:1] == [SIZE_COLUMN]:
            table = read_delimited("\n".join(lines), str(path), header=True)
            named = list(zip(table.names, table.columns, strict=True))[1:]
            return [[name for name, column in named if column.labels[column.codes[row]]] for row in range(table.size)]
        return [_line(line) for line in lines]
