"""Writes the table of `auto` in docs/engines.md, from the plan itself: `python -m tests.plan_table`."""

import re

from formalx.engines.plan import PLAN
from tests.support import ROOT

PAGE = ROOT / "docs" / "engines.md"
HEAD = "| Game | Query | `auto` tries, in order |\n|---|---|---|\n"


def step_in_words(step):
    words = f"`{step.engine}`"
    if step.budget:
        amount = f"for {step.budget.amount:,}" if step.budget.amount else "with no"
        words += " in turns" * step.in_turns + f" {amount} {step.budget.of.value}"
    return words + (" if " + " and ".join(condition.words for condition in step.when) if step.when else "")


def page():
    rows = (
        f"| {'' if place else form.value} | {', '.join(queries.split())} | {'; '.join(map(step_in_words, steps))} |\n"
        for form, own in PLAN.items()
        for place, (queries, steps) in enumerate(own.items())
    )
    return re.sub(re.escape(HEAD) + r"(\|.*\n)*", HEAD + "".join(rows), PAGE.read_text())


if __name__ == "__main__":
    PAGE.write_text(page())
