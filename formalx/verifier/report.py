"""What a verification found."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from formalx import checker
from formalx.core.documents import dumps
from formalx.core.files import FilePath, replacing
from formalx.core.text import aligned, printable, table_html
from formalx.errors import Unsupported

Status = Literal["agreed", "disagreed", "skipped", "out of time"]

Level = Literal["certified", "cross-checked", "sampled", "none"]
LEVELS: tuple[Level, ...] = ("certified", "cross-checked", "sampled", "none")


class Certificate(dict[str, Any]):
    """The JSON document of a certificate. It prints as the statement that the checker proved."""

    statement = ""

    def save(self, path: FilePath) -> None:
        """Write the file that `check` and `formalx/checker.py` read."""
        text = dumps(self)
        if len(text.encode()) > checker.BYTES:
            raise Unsupported(f"the certificate is past the checker's limit of {checker.BYTES >> 20} MiB")
        with replacing(path) as file:
            file.write(text + "\n")

    def __repr__(self) -> str:
        return f"Certificate: {self.statement}"


@dataclass
class Outcome:
    status: Status
    detail: str


@dataclass(repr=False)
class Report:
    engines: dict[str, Outcome] = field(default_factory=dict)
    checks: dict[str, Outcome] = field(default_factory=dict)
    """The checks that belong to no engine."""
    disagreements: list[str] = field(default_factory=list)
    families: set[str] = field(default_factory=set)
    """The families of method that reached the whole answer."""
    confirmed: int = 0
    """How many primes the model confirmed."""
    certificate: Certificate | None = None
    caveat: str = ""
    asked: set[str] = field(default_factory=set)
    """The engines that were asked for by name."""
    unchecked: list[str] = field(default_factory=list)
    """What the answer says, or rests on, that no check covers."""

    def disagree(self, check: str, problem: str) -> None:
        self.checks[check] = Outcome("disagreed", problem)
        self.disagreements.append(f"{check}: {problem}")

    def leave(self, what: str) -> None:
        """Note that something was not checked."""
        self.unchecked += [what] * (what not in self.unchecked)

    def include(self, check: str, other: Report) -> None:
        """Take in the report on a further part of the answer, as one check."""
        detail = "; ".join(f"{name}: {own.detail}" for name, own in (other.checks | other.engines).items())
        self.checks[check] = Outcome(
            "disagreed" if other.disagreements else "agreed" if other.ok else "skipped", detail
        )
        self.disagreements += other.disagreements
        for what in other.unchecked:
            self.leave(what)

    @property
    def level(self) -> Level:
        """How much is known: see `docs/verification.md`."""
        if self.disagreements:
            return "none"
        if self.certificate is not None:
            return "certified"
        if len(self.families) > 1 and "model" in self.checks and self.checks["model"].status == "agreed":
            return "cross-checked"
        return "sampled" if self.confirmed else "none"

    @property
    def ok(self) -> bool:
        return self.level in ("certified", "cross-checked")

    @property
    def verdict(self) -> str:
        return "DISAGREEMENT" if self.disagreements else "verified" if self.ok else "not verified"

    @property
    def title(self) -> str:
        return f"Verification: {self.verdict}" + ("" if self.level == "none" else f" ({self.level})")

    def rows(self) -> list[list[str]]:
        """An engine that does not serve the game has a row only if it was asked for."""
        engines = {name: own for name, own in self.engines.items() if own.status != "skipped" or name in self.asked}
        rows = [[name, outcome.status, outcome.detail] for name, outcome in engines.items()]
        return rows + [
            [name, own.status.replace("skipped", "not done"), own.detail] for name, own in self.checks.items()
        ]

    def left_unchecked(self) -> list[str]:
        return [f"Not checked: {'; '.join(self.unchecked)}."] if self.unchecked else []

    def as_dict(self) -> dict[str, Any]:
        outcomes = {key: {n: asdict(o) for n, o in getattr(self, key).items()} for key in ("engines", "checks")}
        return {
            "ok": self.ok,
            "level": self.level,
            **outcomes,
            "disagreements": self.disagreements,
            "unchecked": self.unchecked,
        }

    def as_cells(self) -> dict[str, Any]:
        """As one row of a table shows it."""
        left = {"unchecked": "; ".join(self.unchecked)} if self.unchecked else {}
        return {"verification": "; ".join([self.verdict, *self.disagreements]), "level": self.level} | left

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        problems = (printable(f"  ! {problem}") for problem in self.disagreements)
        return "\n".join(
            filter(None, [self.title, aligned(self.rows()), *problems, *self.left_unchecked(), self.caveat])
        )

    def _repr_html_(self) -> str:
        rows = [
            *self.rows(),
            *(["", "", problem] for problem in [*self.disagreements, *self.left_unchecked(), self.caveat] if problem),
        ]
        return table_html(self.title, ["check", "status", "detail"], rows)
