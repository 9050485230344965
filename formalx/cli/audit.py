"""`formalx audit`."""

from __future__ import annotations

from click import option

from formalx.audit.questions import independence, settle_all
from formalx.audit.result import Audit
from formalx.audit.statements import Statement
from formalx.classifiers.base import Classifier
from formalx.cli import DISAGREED, options
from formalx.cli.options import READING, Given, command, exit_code, is_page, outputs
from formalx.cli.sources import Source, names
from formalx.errors import InputError
from formalx.formats.loading import NoBooster
from formalx.report.result import run
from formalx.tasks.observations import Observations


@command(
    source=options.SOURCE,
    asked=[
        option("--independent", metavar="NAME,...", multiple=True, help="These alone never change the prediction."),
        option(
            "--monotone",
            "--increasing",
            "increasing",
            metavar="NAME",
            multiple=True,
            help="Raising it never loses --to.",
        ),
        option("--decreasing", metavar="NAME", multiple=True, help="Lowering it never loses --to."),
        option("--to", metavar="CLASS", help="The prediction that is not to be lost."),
        option("--equivalent", metavar="MODEL", multiple=True, help="This saved model always predicts the same."),
        option("--verify", is_flag=True, help="Check each answer by a second family of method."),
        options.NAMES,
    ],
    where=[option("--data", metavar="FILE", help="Also find the rows of this table that can start a witness.")],
    known=options.KNOWN[1:],
    how=options.ENGINE,
    out=options.OUTPUT[:2],
    fitting=options.FITTING,
    reading=READING,
)
def audit(
    source: Given, asked: Given, where: Given, known: Given, how: Given, out: Given, fitting: Given, reading: Given
) -> int:
    """Prove statements about every point of a classifier's domain, or refute them with a witness.

    The exit code is 1 if any fails, and otherwise 3 if any is not settled. With -o FILE.html, all go on one page.
    """
    paths, refusals = asked.get("equivalent", ()), list[NoBooster]()

    def read(own: Given, where: Given, fitting: Given, timeout: float | None) -> Source:
        """The options for a booster's own file apply to whichever of the models is one."""
        try:
            return Source(own, where, Given(fitting), reading, timeout)
        except NoBooster as error:
            refusals.append(error)
            if len(refusals) > len(paths):
                raise
            return Source(Given(files=own["files"]), where, fitting, reading, timeout)

    loaded = read(source, where, fitting, how.get("timeout"))
    if not isinstance(model := loaded.model, Classifier):
        raise InputError("an audit applies to a classifier only")
    if ("to" in asked) != bool(asked.typed("increasing", "decreasing")):
        raise InputError("--monotone and --decreasing go with --to CLASS, the prediction that is not to be lost")
    if not is_page(out):
        asked.refuse("is for a page, with -o FILE.html", "names")
    question, features = loaded.question(known), model.schema.features
    limits = question["allowed"], question["given"]
    statements = [
        independence(model, names(features, [own], "--independent"), *limits) for own in asked.get("independent", ())
    ]
    for key in "increasing", "decreasing":
        for name in names(features, asked.get(key, ()), f"--{key}"):
            statements.append(Statement(model, model, *limits))
            statements[-1].rise(name, asked["to"], key == "decreasing")
    for path in paths:
        other = read(Given(source | {"files": (path,)}), Given(), Given(), loaded.clock.remaining).model
        statements.append(Statement(model, other, *limits))
    if not statements:
        raise InputError("say what to audit: --independent, --monotone, --decreasing or --equivalent")
    seen = Observations(model, loaded.table, loaded.missing) if loaded.has_table else None
    findings = settle_all(statements, seen, how.get("engine", "auto"), "verify" in asked, loaded.clock)
    result = Audit(findings, loaded.moves(asked).get("names"))
    code = exit_code(run(result, result.batches(), outputs(out)), out)
    return DISAGREED if any(own.holds is False for own in findings) else code
