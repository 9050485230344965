"""The `formalx/game` format: the worth of every coalition, or from version 2 the terms of a game."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from itertools import count
from typing import NamedTuple

from formalx.core.documents import Document, Format, field, name_list, shaped, written
from formalx.core.exact import rational
from formalx.domains.stored import double
from formalx.errors import InputError
from formalx.games import subsets
from formalx.games.players import Players
from formalx.games.terms import Product, Terms
from formalx.games.worths import Worths


class Stored(NamedTuple):
    players: Players
    worths: Worths | Terms
    caveat: str


def _mask(players: Players, names: object, what: str) -> int:
    mask = players.mask(listed := name_list(names, f"the coalition of {what}"))
    if mask.bit_count() != len(listed):
        raise InputError(f"{what} names a player twice")
    return mask


def _entries(document: Document, key: str, players: Players) -> Iterator[tuple[str, int, Document]]:
    for number, entry in enumerate(shaped(field(document, key), list, f'"{key}"'), 1):
        what = f'entry {number} of "{key}"'
        yield what, _mask(players, field(entry, "coalition", what), what), entry


def _read_table(document: Document, players: Players) -> Worths:
    subsets.check_width(len(players.players))
    worths, read = dict[int, Fraction | float](), double if "noise" in document else rational
    for what, mask, entry in _entries(document, "worth", players):
        if mask in worths:
            raise InputError(f"the coalition {players.braces(mask)} is listed twice")
        worths[mask] = read(field(entry, "value", what), f"the value of {what}")
    worths.setdefault(0, Fraction(0))
    if len(worths) <= players.everyone:
        missing = next(mask for mask in count() if mask not in worths)
        raise InputError(f"the coalition {players.braces(missing)} has no worth")
    table = Worths.of([worths[mask] for mask in range(len(worths))])
    return table if table.exact else Worths(table.table, 1, abs(double(document["noise"], '"noise"')))


def _read_terms(document: Document, players: Players) -> Terms:
    if others := document.keys() & {"worth", "noise"}:
        raise InputError(f'a game that has "terms" takes no "{min(others)}"')
    products: dict[Product, Fraction] = {}
    for what, held, entry in _entries(document, "terms", players):
        if unknown := entry.keys() - {"coalition", "without", "value"}:
            raise InputError(f'{what} has the unknown key "{min(unknown)}"')
        if (lacked := _mask(players, entry.get("without", []), what)) & held:
            raise InputError(f"{what} names a player twice")
        if (held, lacked) in products:
            raise InputError(f"the term of {players.braces(held)} is listed twice")
        products[held, lacked] = rational(field(entry, "value", what), f"the value of {what}")
    return Terms.of(products)


def _read(document: Document) -> Stored:
    players = Players(name_list(field(document, "players"), '"players"'))
    worths = (_read_terms if "terms" in document else _read_table)(document, players)
    return Stored(players, worths, shaped(document.get("caveat", ""), str, '"caveat"'))


def document_of(players: Players, worths: Worths | Terms) -> Document:
    body: Document = {"players": [*players.players]} | ({"caveat": players.caveat} if players.caveat else {})
    if isinstance(worths, Terms):
        body["terms"] = [
            {"coalition": players.names(held)}
            | ({"without": players.names(lacked)} if lacked else {})
            | {"value": written(Fraction(number, worths.scale))}
            for (held, lacked), number in sorted(worths.products.items())
        ]
        return FORMAT.document(body)
    numbers = map(worths.__getitem__, range(players.everyone + 1))
    values = (written(number) if isinstance(number, Fraction) else float(number) for number in numbers)
    body["worth"] = [{"coalition": players.names(mask), "value": value} for mask, value in enumerate(values)]
    return FORMAT.document(body | ({} if worths.exact else {"noise": worths.noise}))


FORMAT = Format("formalx/game", ("players worth", "terms noise caveat about"), _read)
