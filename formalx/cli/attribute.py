"""`formalx attribute`."""

from click import option

from formalx.cli import options
from formalx.cli.options import READING, Given, command, exit_code, items, outputs
from formalx.cli.sources import Source
from formalx.functions.function import BooleanFunction
from formalx.queries.searches import AnyGame
from formalx.tasks import attribution
from formalx.values.catalogue import VALUES
from formalx.values.classical import tabulated


@command(
    source=options.SOURCE,
    own=[
        option("--value", metavar="NAME", multiple=True, help=f"One or more of: {', '.join(VALUES)}."),
        option("--axioms", is_flag=True, help="Check each value against Labreuche's properties."),
        option("--monotone-cover", is_flag=True, help="Give each coalition the worth of its best subset."),
    ],
    where=options.OBSERVATION,
    claim=options.CLAIM,
    how=options.ENGINE,
    out=options.OUTPUT,
    fitting=options.FITTING,
    reading=READING,
)
def attribute(
    source: Given, own: Given, where: Given, claim: Given, how: Given, out: Given, fitting: Given, reading: Given
) -> int:
    """Show what each player counts for, in a game, a Boolean function or a classifier's decision."""
    loaded = Source(source, where, fitting, reading, how.pop("timeout", None))

    def cover(game: AnyGame) -> AnyGame:
        table = game.tabulated() if isinstance(game, BooleanFunction) else tabulated(game, "auto", loaded.clock)
        return table.monotone_cover()

    game = loaded.game(claim, cover) if "monotone_cover" in own else loaded.game(claim)
    values, how["timeout"] = items(own.get("value", ()), "--value"), loaded.clock.remaining
    return exit_code(attribution.attribute(game, values, axioms="axioms" in own, **how, output=outputs(out)), out)
