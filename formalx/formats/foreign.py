"""Formats that formalx does not read. A file in one is refused by name, with the way to convert it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from formalx.core.files import FilePath, as_path
from formalx.errors import InputError

_TO_BIF = "convert it to BIF, as with pyAgrum's saveBN(loadBN(path), 'network.bif')"
_EXPORT_BIF = "save it as BIF from the program that made it"
_REIMPORT = "give from_sklearn the estimator that it was made from, and then save"

_FORMATS = {
    ".net": ("Hugin's NET format", _TO_BIF),
    ".xdsl": ("GeNIe's XDSL format", _TO_BIF),
    ".dsl": ("GeNIe's DSL format", _TO_BIF),
    ".uai": ("the UAI format", _TO_BIF),
    ".bifxml": ("XMLBIF", _TO_BIF),
    ".xmlbif": ("XMLBIF", f"rename it to end in .bifxml, and {_TO_BIF}"),
    ".dsc": ("Microsoft's DSC format", _EXPORT_BIF),
    ".dne": ("Netica's format", _EXPORT_BIF),
    ".neta": ("Netica's format", _EXPORT_BIF),
    ".rds": ("R's format", "save a network with bnlearn's write.bif, or a booster in its library's own format"),
    ".onnx": ("ONNX", _REIMPORT),
    ".pmml": ("PMML", _REIMPORT),
    ".skops": ("the skops format", _REIMPORT),
    "xgboost": (
        "XGBoost's old binary format",
        "convert it with xgboost.Booster(model_file=path).save_model('model.json'), in an XGBoost before 3.1",
    ),
}
"""By extension: the format's name, and the way on."""


def refusal(kind: str) -> str:
    return "formalx does not read {}; {}".format(*_FORMATS[kind])


def names_one(path: str) -> bool:
    """Whether a file's name says that it is in one of these formats."""
    return as_path(path).suffix.lower() in (*_FORMATS, ".model", ".ubj")


def _is_old_xgboost(data: bytes) -> bool:
    """That format has no extension of its own. It is binary, and soon names its kind of booster."""
    return b"\0" in data[:400] and any(booster in data[:400] for booster in (b"gbtree", b"dart", b"gblinear"))


@contextmanager
def naming_the_format(path: FilePath, data: bytes) -> Iterator[None]:
    """If the block cannot read the file, and that is in one of these formats, the error says so.

    The block is tried first, since a formula may be saved under any name.
    """
    try:
        yield
    except InputError:
        if (kind := "xgboost" if _is_old_xgboost(data) else as_path(path).suffix.lower()) in _FORMATS:
            raise InputError(refusal(kind)) from None
        raise
