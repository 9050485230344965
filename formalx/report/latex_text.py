"""Any text as LaTeX that pdflatex sets with no package, and an estimate of how wide it is."""

from __future__ import annotations

import re
import unicodedata

from formalx.core.text import printable

_TEXT = (
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {mark: f"{{{mark}}}" for mark in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", '"': r"\texttt{\char34}", "`": r"\textasciigrave{}"}
)
_SYMBOLS = dict(
    zip(
        "≥≤≠≈∞∈∧∨⊂⊆∪∩∅→←↔⇒−′·√∑",  # noqa: RUF001
        "geq leq neq approx infty in wedge vee subset subseteq cup cap emptyset to gets leftrightarrow Rightarrow "  # noqa: SIM905
        "relax- prime cdot surd Sigma".split(),
        strict=True,
    )
)
_GREEK = re.compile(r"GREEK (SMALL|CAPITAL) LETTER (\w+)")
_CAPITALS = {"Gamma", "Delta", "Theta", "Lambda", "Xi", "Pi", "Sigma", "Upsilon", "Phi", "Psi", "Omega"}
_LIKE_LATIN = str.maketrans("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo")  # noqa: RUF001
_KNOWN = re.compile("[ -~¡-ª¬®-º¼-ÏÑ-Ýß-ïñ-ýÿ-ăĆ-ďĒ-ėĚ-ĥĨ-ĭİıĹ-ľŁ-ňŌ-ťŨ-űŴ-žȘ-ț–—‘’“”…€™]")  # noqa: RUF001
"""The letters and signs that pdflatex sets with no further package."""

_UNBROKEN = 10
"""Breakable text may end a line after so many characters of a word."""


def _letter(letter: str) -> str:
    """A letter that pdflatex lacks is shown by its code point, so that two names never look alike."""
    if letter in _SYMBOLS:
        return f"$\\{_SYMBOLS[letter]}$"
    if greek := _GREEK.fullmatch(unicodedata.name(letter, "").replace("LAMDA", "LAMBDA")):
        name = greek[2].lower() if greek[1] == "SMALL" else greek[2].title()
        if "α" <= letter <= "ω" or name in _CAPITALS:  # noqa: RUF001
            return f"$\\{name}$"
    return _TEXT.get(letter, letter) if _KNOWN.match(letter) else f"{{[}}U+{ord(letter):04X}{{]}}"


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", printable(text)).translate(_LIKE_LATIN)


def _letter_width(letter: str) -> float:
    if "U+" in _letter(letter):
        return 10
    is_narrow = (letter.islower() and letter not in "mw") or letter in "0123456789 .,/-[]()"
    return 1 if is_narrow else 1.7


def width_of(text: str) -> int:
    """In characters such as a digit. Capitals and signs count for more than one."""
    return round(sum(map(_letter_width, _plain(text))) + 0.3)


def escaped(text: str, breakable: bool = False) -> str:
    """If it is `breakable`, a line may end inside a long word."""
    letters, run = [], 0
    for letter in _plain(text):
        letters.append(_letter(letter))
        run = 0 if letter == " " else run + width_of(letter)
        if breakable and run >= _UNBROKEN:
            letters.append(r"\hspace{0pt}")
            run = 0
    return re.sub("-(?=-)", "-{}", "".join(letters))  # two hyphens would make a dash
