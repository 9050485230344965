"""`formalx attribute`."""

from click import IntRange, option

from formalx.classifiers.base import Classifier
from formalx.cli import options
from formalx.cli.options import READING, Given, command, exit_code, items, outputs, pairs, users_object
from formalx.cli.sources import Source
from formalx.errors import InputError
from formalx.functions.function import BooleanFunction
from formalx.queries.searches import AnyGame
from formalx.tables.reading import read_table
from formalx.tasks import attribution
from formalx.values.catalogue import VALUES
from formalx.values.classical import tabulated
from formalx.values.mobius import choquet


def _against_baseline(loaded: Source, where: Given, own: Given, reading: Given) -> AnyGame:
    """For a capacity, --at and --baseline give a number for each criterion, or --baseline one for all."""
    if isinstance(model := loaded.loaded, Classifier):
        return model.score_game(loaded.point[0], read_table(own["baseline"], **reading), own.get("of"))
    own.refuse("applies to a classifier only", "of")
    if "at" not in where:
        raise InputError("a Choquet integral needs --at, with a number for each criterion")
    baseline = pairs(items([text], "--baseline"), "--baseline") if "=" in (text := own["baseline"]) else text
    return choquet(model, pairs(items(where["at"], "--at"), "--at"), baseline)


@command(
    source=options.SOURCE,
    own=[
        option("--value", metavar="NAME", multiple=True, help=f"Of: {', '.join(VALUES)}; or your own MODULE:NAME."),
        option("--interactions", type=IntRange(1), metavar="K", help="Add the interaction index of sets up to size K."),
        option("--mobius", is_flag=True, help="Add the Möbius transform."),
        option("--baseline", metavar="B", help="Explain a model's score against this table, or a Choquet integral."),
        option("--of", metavar="CLASS", help="With --baseline: the class whose score is explained."),
        option("--verify", is_flag=True, help="Set the engines against one another on these values."),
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
    """Show what each player counts for, in a game, a Boolean function or a classifier's decision.

    A decision's Shapley values are those of its explanation game, and are not SHAP values. For those, give --baseline.
    """
    loaded = Source(source, where, fitting, reading, how.pop("timeout", None), of_games="baseline" in own)

    def cover(game: AnyGame) -> AnyGame:
        table = game.tabulated() if isinstance(game, BooleanFunction) else tabulated(game, "auto", loaded.clock)
        return table.monotone_cover()

    change = cover if "monotone_cover" in own else lambda game: game
    if "baseline" in own:
        claim.refuse("does not go with --baseline")
        game = change(_against_baseline(loaded, where, own, reading))
    else:
        own.refuse("goes with --baseline", "of")
        game = loaded.game(claim, change)
    values = [users_object(name, "--value") if ":" in name else name for name in items(own.get("value", ()), "--value")]
    how |= {key: own[key] for key in ("axioms", "interactions", "mobius", "verify") if key in own}
    return exit_code(
        attribution.attribute(game, values, **how, timeout=loaded.clock.remaining, output=outputs(out)), out
    )
