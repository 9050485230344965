"""The `formalx` command. Each subcommand is a module, imported when it is called."""

from __future__ import annotations

import sys
import traceback
import warnings
from collections.abc import Callable
from importlib import import_module
from typing import Any

import click

from formalx import __version__
from formalx.cli import streams
from formalx.core.signals import sigterm_as_interrupt
from formalx.errors import ClaimError, DataWarning, InputError, Timeout

DISAGREED, BAD_INPUT, UNFINISHED, CRASHED, INTERRUPTED = 1, 2, 3, 70, 130

_COMMANDS = {
    "fit": "Fit a credal classifier on a table, and save it.",
    "predict": "Say which classes remain possible for each row.",
    "explain": "Find the feature values that force a decision.",
    "recourse": "Find the cheapest changes that lead to a wanted class.",
    "audit": "Prove or refute that a model is independent, monotone or equivalent.",
    "primes": "List the prime implicants of a Boolean function or a vote.",
    "attribute": "Show what each feature or player counts for.",
    "verify": "Verify a list of primes, or someone else's explanations.",
    "check": "Check a certificate.",
    "checker": "Write out the stand-alone checker, for a referee.",
    "experiment": "Cross-validate over data sets and values of s.",
}


def once(*flags: str, **settings: Any) -> Callable[[Any], Any]:
    """An option that refuses a second value. Otherwise click would keep the last, and drop the first without a word."""

    def only(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> str | None:
        if values[1:]:
            raise InputError(f"{flags[0]} can be given only once here")
        return next(iter(values), None)

    return click.option(*flags, multiple=True, callback=only, **settings)


def _note(message: Warning | str, *_: Any, **__: Any) -> None:
    click.echo(f"Note: {message}", err=True)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*_COMMANDS]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"formalx.cli.{cmd_name}"), cmd_name) if cmd_name in _COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([*_COMMANDS.items()])

    def main(self, *arguments: Any, **named: Any) -> Any:
        streams.prepare()
        try:
            with sigterm_as_interrupt():
                return super().main(*arguments, **named)
        finally:
            sys.stdout.flush()
            if (error := streams.failure()) and not isinstance(error, BrokenPipeError):  # `head` has all it wants
                sys.exit(_fail(f"Error: cannot write to standard output: {error.strerror}", BAD_INPUT))

    def invoke(self, ctx: click.Context) -> None:
        """Turns each failure into one message and its exit code."""
        try:
            with warnings.catch_warnings(action="default", category=DataWarning):
                warnings.showwarning = _note
                code = super().invoke(ctx) or 0
        except Timeout as error:
            code = _fail(f"INCOMPLETE: {error}.", UNFINISHED)
        except (InputError, ClaimError, OSError) as error:
            code = _fail(f"Error: {error}", BAD_INPUT)
        except MemoryError:
            code = _fail("Error: out of memory", BAD_INPUT)
        except KeyboardInterrupt:
            code = _fail("INCOMPLETE: interrupted.", INTERRUPTED)
        except (click.ClickException, click.exceptions.Exit, click.Abort, SystemExit):
            raise
        except BaseException:  # a panic in a Rust library is no `Exception`
            code = _fail(f"{traceback.format_exc()}Error: formalx crashed. This says nothing of the answer.", CRASHED)
        ctx.exit(code)


def _fail(message: str, code: int) -> int:
    click.echo(message, err=True)
    return code


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="formalx")
def main() -> None:
    """Formal explanations: which features are enough to force a decision, with a proof.

    Exit codes: 0 done, 1 disagreement, 2 bad input or a false claim, 3 out of time or not verified, 70 a crash,
    130 Ctrl-C or SIGTERM.
    """
