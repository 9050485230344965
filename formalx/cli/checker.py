"""`formalx checker`."""

from pathlib import Path

import click

from formalx import checker as program
from formalx.cli import once
from formalx.core.files import replacing


@click.command()
@once("-o", "--output", metavar="FILE", default=["checker.py"], help="Where to write.  [default: checker.py]")
def checker(output: str) -> None:
    """Write out the stand-alone checker, to send with a certificate. It needs only Python 3.11 or later."""
    with replacing(output, binary=True) as file:
        file.write(Path(program.__file__).read_bytes())
    click.echo(f"Written to {output}. To check a certificate: python -I -S {output} FILE", err=True)
