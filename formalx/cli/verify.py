"""`formalx verify`."""

from typing import Any

import click
from click import option

from formalx.cli import options
from formalx.cli.options import READING, Given, command, exit_code, items, outputs, users_object, workers
from formalx.cli.sources import Source
from formalx.core.limits import CERTIFIED_PRIMES
from formalx.errors import InputError
from formalx.formats.claims import read_claims
from formalx.tasks.verifying import campaign, verify_game, verify_table

_SAID = {"smallest": "smallest", "any": "one", "all": "all"}


@command(
    source=options.SOURCE,
    own=[
        option("--claims", metavar="FILE", help="Judge the explanations in this file."),
        option("--random", type=click.IntRange(1), metavar="N", help="Verify N random cases instead."),
        option("--seed", type=int, metavar="K", help="The seed of the random cases.  [default: 0]"),
        option("--limit", type=click.IntRange(1), metavar="K", help="Check a longer list in bulk, or sample it."),
        option("--thorough", is_flag=True, help="As in a campaign, also check the ways that only wide games take."),
        option("--algorithm", metavar="MODULE:NAME", help="With --random: check this function of yours."),
        option("--kind", metavar="KIND,...", multiple=True, help="With --random: only these kinds of case."),
        option("--smallest", is_flag=True, help="The sets of --claims or --algorithm are each a smallest."),
        option("--any", is_flag=True, help="They are each a prime."),
        option("--all", is_flag=True, help="They are all the primes.  [default for --claims]"),
        option("--count", "--by-size", "--verify", "unused", is_flag=True, hidden=True),
    ],
    where=options.OBSERVATION,
    claim=options.CLAIM,
    how=options.ENGINE,
    out=[
        *options.JSON,
        option("-o", "--output", metavar="FILE", multiple=True, help="Also write a .json or .txt file."),
    ],
    fitting=options.FITTING,
    reading=READING,
    parallel=options.PARALLEL,
)
def verify(
    source: Given,
    own: Given,
    where: Given,
    claim: Given,
    how: Given,
    out: Given,
    fitting: Given,
    reading: Given,
    parallel: Given,
) -> int:
    """Verify the whole list of primes of what explain or primes takes, and compare the engines on it.

    A named --engine joins the comparison. With --claims, it is the one that looks for a missing prime.
    """
    if own.typed("claims", "algorithm"):
        own.at_most_one(*_SAID)
    said: dict[str, Any] = next(({"what": what} for flag, what in _SAID.items() if flag in own), {})
    if "random" in own:
        if source or "claims" in own:
            raise InputError("--random makes its own cases, so it takes no file, formula or --claims")
        Given(where | claim | fitting | reading).refuse("does not apply to --random")
        own.refuse("does not apply to --random", "limit")
        asked: dict[str, Any] = how | said | {"kinds": items(own.get("kind", ()), "--kind"), "output": outputs(out)}
        asked |= {"algorithm": users_object(own["algorithm"], "--algorithm")} if "algorithm" in own else {}
        with workers(parallel) as jobs:
            return exit_code(campaign(own["random"], own.get("seed", 0), **asked, n_jobs=jobs), out)
    own.refuse("applies to --random only", "algorithm", "kind")
    parallel.refuse("applies to --random only")
    engine, limit = how.get("engine", "auto"), own.get("limit", CERTIFIED_PRIMES)
    loaded = Source(source, where, fitting, reading, how.get("timeout"))
    if loaded.has_rows and loaded.table.size > 1 and "claims" not in own:
        own.refuse("applies to one game only", "thorough")
        asked = loaded.question(claim) | {"engine": engine, "limit": limit, "missing": loaded.missing}
        result = verify_table(loaded.model, loaded.table, **asked, timeout=loaded.clock.remaining, output=outputs(out))
    else:
        claims = read_claims(own["claims"], reading.get("encoding")) if "claims" in own else None
        game = loaded.game(claim)
        result = verify_game(game, claims, engine, limit, "thorough" in own, loaded.clock, outputs(out), **said)
    return exit_code(result, out)
