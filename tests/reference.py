"""Writes docs/reference.md from the docstrings: `python -m tests.reference`."""

import inspect
import re
from itertools import groupby

import formalx as fx
from formalx.games.models import Model
from tests.support import ROOT

PAGE = ROOT / "docs" / "reference.md"

SECTIONS = {
    "For everyone: models, functions and games": (
        "classifiers.base",
        "models",
        "formats",
        "functions",
        "games",
        "tables",
    ),
    "For everyone: explanations of one decision": ("queries", "engines"),
    "For validators: audits of a whole model": ("audit",),
    "For game theorists: values": ("values",),
    "For analysts: whole tables, scores and caution": ("classifiers",),
    "For researchers and referees: verifying": ("verifier",),
    "For scripts and experiments: what the commands do": ("tasks", "report.result"),
    "For papers: plots": ("report",),
    "For programmers: errors": ("errors",),
}


def section(name):
    home = getattr(thing := getattr(fx, name), "__module__", thing.__name__).removeprefix("formalx.")
    return next(place for place, homes in enumerate(SECTIONS.values()) if home.startswith(homes))


def signature(thing):
    if inspect.isclass(thing) and "__init__" not in vars(thing):
        return ""
    parameters = inspect.signature(thing).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return str(inspect.Signature(bare))


def prose(thing):
    """Examples become code blocks, and the entries under "Args:" a list."""
    text = re.sub(r"(?m)^>>>.*(?:\n.+)*", r"```pycon\n\g<0>\n```", inspect.getdoc(thing))
    return re.sub(r"(?m)^    (\w+): ", r"- `\1`: ", re.sub(r"(?m)^(Args|Attributes):\n", "", text))


def entry(name):
    thing = getattr(fx, name)
    if inspect.ismodule(thing):
        yield f"### {name}\n\n{prose(thing)}"
        yield from (
            f"`fx.{name}.{own}{signature(vars(thing)[own])}`: {prose(vars(thing)[own])}" for own in thing.__all__
        )
        return
    built = inspect.isclass(thing) and f"fx.{name}(" not in thing.__doc__
    yield f"### {name}\n\n" + ("" if built else f"`fx.{name}{signature(thing)}`\n\n") + prose(thing)
    for member, value in vars(thing).items() if inspect.isclass(thing) else ():
        method = getattr(thing, member, None)
        hook = member in vars(Model) and member not in ("stored", "origin")
        hidden = hook or member.startswith("_") or (name == "Result" and member != "save")
        if inspect.isroutine(method) and value.__doc__ and not hidden and "_request" not in member:
            yield f"`{name}.{member}{signature(method)}`: {prose(method)}"


def reference():
    parts = [
        "# Reference",
        "Every public name, from its docstring. The examples follow `import formalx as fx` and `import pandas as pd`,\n"
        "in the project's folder. `python -m tests.reference` writes this page.",
    ]
    for place, names in groupby(sorted(fx.__all__, key=lambda name: (section(name), name.lower())), section):
        parts += [f"## {[*SECTIONS][place]}", *(part for name in names for part in entry(name))]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference())
