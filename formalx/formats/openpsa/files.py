"""From the files of a model to XML elements, with what they include put in place."""

from __future__ import annotations

import os
import re
import warnings
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import defusedxml.ElementTree

from formalx.core import limits
from formalx.core.exact import shown
from formalx.core.files import FilePath, blaming, decode, read_bytes
from formalx.errors import DataWarning, InputError
from formalx.formats.foreign import refusal

ROOTS = ("opsa-mef", "open-psa")

_XINCLUDE = "{http://www.w3.org/2001/XInclude}"
_INCLUDES = (f"{_XINCLUDE}include", "include")
_BASE = "{http://www.w3.org/XML/1998/namespace}base"
# A declaration that can be read as ASCII is wrong if it says UTF-16, as those that .NET writes to a string do.
_DECLARED = re.compile(rb"""\s*<\?xml[^>]*?\sencoding\s*=\s*["'](?!utf-?16)([\w.:-]{1,40})""", re.IGNORECASE)
_POINTER = re.compile(r"xpointer\(((?:/(?:[A-Za-z][\w-]*|\*)){1,20})\)")
_URL = re.compile(r"[A-Za-z][\w+.-]+:|[/\\]{2}")


def _parse(data: bytes, encoding: str | None) -> Element:
    declared = _DECLARED.match(data)
    text = decode(data, encoding or (declared[1].decode() if declared else None)).lstrip()
    try:
        # Only a document type can declare entities, and the parser that refuses them is the slower one.
        root: Element = (defusedxml.ElementTree if "<!DOCTYPE" in text else ElementTree).fromstring(text)
    except defusedxml.DefusedXmlException:
        raise InputError("XML entities are not allowed; to split a model, use XInclude or give several files") from None
    except (ElementTree.ParseError, UnicodeError) as error:
        raise InputError(f"this is not well-formed XML: {error}") from None
    namespace, brace, _ = root.tag.rpartition("}")
    if brace and not root.tag.startswith(_XINCLUDE):
        for element in root.iter():
            element.tag = element.tag.removeprefix(namespace + brace)
    return root


def _pointed_at(document: Element, pointer: str | None) -> list[Element]:
    if pointer is None:
        return [*document]
    if (match := _POINTER.fullmatch(pointer.strip())) is None:
        raise InputError(f"the xpointer {shown(pointer)} is not supported; write it as xpointer(/opsa-mef/*)")
    if not (found := document.findall(f".{match[1]}")):
        raise InputError(f"the xpointer {shown(pointer)} selects nothing")
    return found


class _Reader:
    """Reads one file and those that it includes, none of which may lie outside its folder."""

    def __init__(self, folder: Path, encoding: str | None) -> None:
        self.folder = folder
        self.encoding = encoding
        self.open: list[Path] = []
        self.seen: set[tuple[int, int]] = set()
        self.includes = self.size = self.repeated = 0

    def document(self, path: Path, data: bytes) -> Element:
        """An element whose children are the file's root, or what that includes."""
        document = Element("document")
        document.append(_parse(data, self.encoding))
        if any(document.find(f".//{tag}") is not None for tag in _INCLUDES):
            if any(_BASE in element.attrib for element in document.iter()):
                raise InputError("xml:base is not supported; write each href relative to its own file")
            self.open.append(path)
            self._expand(document)
            self.open.pop()
        return document

    def _expand(self, document: Element) -> None:
        parents = [document]
        while parents:
            parent = parents.pop()
            children, waiting = [], parent[::-1]
            while waiting:
                if (child := waiting.pop()).tag in _INCLUDES:
                    waiting += reversed(self._included(child, whole=parent is document))
                else:
                    children.append(child)
            parent[:] = children
            parents += reversed(children)

    def _target(self, include: Element) -> tuple[str, Path]:
        name = (include.get("href") or include.get("file") or "").strip()
        if _URL.match(name):
            raise InputError(f"cannot include {shown(name)}: only local files under the model's folder are read")
        relative = (unquote(name) if "href" in include.attrib else name).replace("\\", "/")
        if not relative or "\0" in relative:
            raise InputError("an <include> names no file")
        if include.get("parse", "xml") != "xml":
            raise InputError(f"cannot include {shown(name)}: only XML is included, not text")
        path = Path(os.path.realpath(self.open[-1].parent / relative))
        if not path.is_relative_to(self.folder):
            raise InputError(f"cannot include {shown(name)}: it leads out of the model's folder")
        if path in self.open:
            raise InputError(f"cannot include {shown(name)}: the files include each other in a cycle")
        return name, path

    def _charge(self, path: Path) -> None:
        status = path.stat()
        self.size += status.st_size
        self.repeated += status.st_size * ((status.st_dev, status.st_ino) in self.seen)
        self.seen.add((status.st_dev, status.st_ino))
        if self.size > limits.MODEL_BYTES:
            raise InputError(f"the included files are past the limit of {limits.MODEL_BYTES >> 20:,} MiB")
        if self.repeated > limits.REPEATED_BYTES:
            raise InputError(
                f"the files that are included again are past the limit of {limits.REPEATED_BYTES >> 20} MiB"
            )

    def _included(self, include: Element, whole: bool) -> list[Element]:
        name, path = self._target(include)
        self.includes += 1
        if self.includes > limits.INCLUDES or len(self.open) > limits.INCLUDE_DEPTH:
            raise InputError(f"past the limit of {limits.INCLUDES:,} includes, nested {limits.INCLUDE_DEPTH} deep")
        if not os.path.isfile(path):  # a named pipe would never end
            if (fallback := include.find(f"{_XINCLUDE}fallback")) is None:
                raise InputError(f"cannot include {shown(name)}: there is no such file")
            warnings.warn(f"there is no file {shown(name)}, so its fallback is read", DataWarning, stacklevel=2)
            return [*fallback]
        self._charge(path)
        with blaming(name):
            found = _pointed_at(self.document(path, read_bytes(path)), include.get("xpointer"))
        return [part for element in found for part in (element if element.tag in ROOTS and not whole else [element])]


def read_root(path: FilePath, encoding: str | None) -> Element:
    """The root element of one file of a model."""
    with blaming(path):
        data, folder = read_bytes(path), Path(os.path.realpath(Path(path).parent))
        roots = _Reader(folder, encoding).document(folder / Path(path).name, data)
        if [root.tag for root in roots] == ["BIF"]:
            raise InputError(refusal(".xmlbif"))
        if len(roots) != 1 or roots[0].tag not in ROOTS:
            raise InputError(f"the root element is <{roots[0].tag if len(roots) else 'include'}>, not <opsa-mef>")
        return roots[0]
