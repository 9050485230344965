"""The Bayesian Interchange Format, as JavaBayes, bnlearn and pgmpy write it."""

from __future__ import annotations

import gzip
import io
import math
import re
import zlib
from collections.abc import Callable
from functools import cache
from itertools import product
from typing import Any

from lark import Lark, Token, UnexpectedInput

from formalx.core import limits
from formalx.core.documents import Document
from formalx.core.exact import shown
from formalx.core.files import decode
from formalx.core.names import listed
from formalx.errors import InputError
from formalx.models.catalogue import Loading
from formalx.models.networks.model import FORMAT, Network
from formalx.models.networks.stored import require_narrow

_QUOTED = r'"[^"\n]*"'
_COMMENT = r"\/\/[^\r\n]*|\/\*[\s\S]*?\*\/"
_WORD = rf'{_QUOTED}|(?:(?!\/\/|\/\*)[^\s,;|(){{}}\[\]"])+'
_PIECE = rf"(?>{_QUOTED}|{_COMMENT}|[^;{{}}])"

# Names may hold spaces and brackets, so the grammar takes a list of them as one text, which `_names` then splits.
_GRAMMAR = rf"""
start: (network | variable | probability | ";")*
network: "network" NAMES? "{{" _PROPERTY* "}}"
variable: "variable" NAMES "{{" _PROPERTY* "type" "discrete" "[" WORD "]" "{{" NAMES "}}" ";"? _PROPERTY* "}}"
probability: "probability" BRACKETED "{{" (row | default | table | _PROPERTY)* "}}"
row: BRACKETED words ";"
default: "default" words ";"
table: "table" words ";"
words: WORD*
WORD: /{_WORD}/
NAMES: /(?![\s,|]|\/\/|\/\*){_PIECE}+/
BRACKETED: /\({_PIECE}*\)/
_PROPERTY: /property\b(?:"[^"]*"|[^;"])*;/
%ignore /[\s,|]+/
%ignore /{_COMMENT}/
"""

_UP_TO_A_COMMA = rf"(?:{_QUOTED}|[(\[][^()\[\]]*[)\]]|[^,])+"
"""A comma inside quotes, or inside a range such as (0, 20], is part of a name."""


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr")


def _words(tree: Any) -> list[str]:
    return [word.strip('"') for word in tree.children]


def _bare(text: str) -> str:
    """Without its comments."""
    return re.sub(f"({_QUOTED})|{_COMMENT}", lambda match: match[1] or " ", text).strip()


def _names(text: str, fits: Callable[[list[str]], bool]) -> list[str]:
    """pgmpy parts names by commas, and JavaBayes by spaces. Spaces part them only if that alone gives what fits."""
    by_commas, by_spaces = (
        [name.strip().strip('"') for name in re.findall(pattern, _bare(text)) if name.strip()]
        for pattern in (_UP_TO_A_COMMA, _WORD)
    )
    return by_spaces if not fits(by_commas) and (fits(by_spaces) or "," not in text) else by_commas


def _variable(name: str, count: Token, text: str) -> Document:
    def fits(values: list[str]) -> bool:
        return count.isdecimal() and count.lstrip("0") == str(len(values))

    if not fits(values := _names(text, fits)):
        raise InputError(f"line {count.line}: {name} is said to have {count} values, but {len(values)} are listed")
    return {"values": values}


def _table(name: str, sides: list[list[str]], size: int, entries: list[Any], where: str) -> list[Document]:
    rows, defaults, count = list[Document](), [], math.prod(map(len, sides))
    for entry in entries:
        numbers = _words(entry.children[-1])
        if entry.data == "row":
            rows.append(
                {"given": _names(entry.children[0][1:-1], lambda given: len(given) == len(sides)), "p": numbers}
            )
        elif entry.data == "default":
            defaults.append(numbers)
        elif len(numbers) != size * count:
            raise InputError(f"{where}the table of {name} needs {size * count} numbers, and has {len(numbers)}")
        else:  # the variable's own value changes slowest
            rows += ({"given": [*given], "p": numbers[k::count]} for k, given in enumerate(product(*sides)))
    if len(defaults) > 1:
        raise InputError(f"{where}{name} has two defaults")
    known = {(*row["given"],) for row in rows}
    return rows + [{"given": [*given], "p": p} for p in defaults for given in product(*sides) if given not in known]


def _variables(text: str) -> Document:
    try:
        blocks: list[Any] = _parser().parse(text).children
    except UnexpectedInput as error:
        ended = getattr(getattr(error, "token", None), "type", "") == "$END"
        near = (
            "the file ends too soon" if ended else f"{shown(text[error.pos_in_stream :][:20])} is not expected in BIF"
        )
        raise InputError(f"line {error.line}: {near}") from None
    variables, cells = dict[str, Document](), 0
    for written, count, values in (block.children for block in blocks if block.data == "variable"):
        if (name := _bare(written).strip('"')) in variables:
            raise InputError(f"line {written.line}: the variable {name} is declared twice")
        variables[name] = _variable(name, count, values)
    for head, *entries in (block.children for block in blocks if block.data == "probability"):
        barless = re.sub(rf"({_QUOTED})|\|", lambda match: match[1] or ",", head[1:-1])
        if not (named := _names(barless, lambda names: variables.keys() >= {*names})):
            raise InputError("a probability names no variable")
        (name, *parents), where = named, f"line {head.line}: "
        if strangers := [each for each in (name, *parents) if each not in variables]:
            raise InputError(f"{where}{strangers[0]} is not declared as a variable")
        if "table" in variables[name]:
            raise InputError(f"{where}the probability of {name} is given twice")
        sides, size = [variables[parent]["values"] for parent in parents], len(variables[name]["values"])
        require_narrow(cells := cells + size * math.prod(map(len, sides)))
        variables[name] |= {"parents": parents, "table": _table(name, sides, size, entries, where)}
    if absent := [name for name, variable in variables.items() if "table" not in variable]:
        raise InputError(f"no probability is given for {listed(absent)}")
    return variables


def read_file(data: bytes, options: Loading) -> Network:
    if data.startswith(b"\x1f\x8b"):
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.BIF_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"it cannot be unpacked: {error}") from None
    if len(data) > limits.BIF_BYTES:
        raise InputError(f"a BIF file is past the limit of {limits.BIF_BYTES >> 20} MiB")
    variables = _variables(decode(data, options.encoding))
    if options.target is None:
        raise InputError(f"name the class with --target (target= in Python); the variables are {listed(variables)}")
    network = FORMAT.read(FORMAT.document({"target": options.target, "variables": variables}))
    network.unchecked = "the reading of the BIF file"
    return network
