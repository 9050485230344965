"""`formalx fit`."""

import click

from formalx.classifiers.base import Classifier
from formalx.cli import once, options
from formalx.cli.options import READING, Given, command
from formalx.cli.sources import fit_keywords
from formalx.core.documents import dumps
from formalx.core.files import refuse_input
from formalx.core.text import plural
from formalx.errors import InputError
from formalx.models.credal import fitting as credal
from formalx.tables.reading import as_table


@command(
    files=[
        click.argument("data", metavar="DATA"),
        once("-o", "--output", metavar="MODEL.json", required=True, help="Where to save the model."),
    ],
    fitting=options.FITTING,
    reading=READING,
    out=options.JSON,
)
def fit(files: Given, fitting: Given, reading: Given, out: Given) -> None:
    """Fit a credal classifier on DATA (CSV, TSV, ARFF or xlsx), and save it."""
    table, path = as_table(files["data"], **reading), files["output"]
    refuse_input(path)
    if not path.lower().endswith(".json"):
        raise InputError(f"a model is saved as JSON, so -o must end in .json, not {path}")
    contamination = fitting.pop("contaminate", None)
    model: Classifier = credal.fit(table, **fit_keywords(fitting, table))
    model = model if contamination is None else model.contaminated(contamination)
    model.save(path)
    binned = [feature.name for feature in model.domains if feature.bins]
    cut = f", {len(binned)} of them cut into ranges" if binned else ""
    text = f"{plural(table.size, 'row')}, {len(model.classes)} classes, {plural(len(model.features), 'feature')}{cut}"
    fields = {"model": path, "rows": table.size, "classes": model.classes, "features": model.features, "binned": binned}
    click.echo(dumps(fields) if out else f"Saved {path}: {text}.")
