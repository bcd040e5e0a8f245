"""XML for the formats that use it: parsed by Expat, with line numbers and without entities."""

import codecs
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from xml.etree import ElementTree
from xml.parsers import expat

from abduce.errors import AbduceError, located
from abduce.formats import limits
from abduce.formats.storage import text_of

# The text is decoded already, and JavaBayes writes this line in capitals, which XML forbids.
_DECLARATION = re.compile(r"\s*+<\?xml\s[^>]*+>", re.IGNORECASE)
_ENCODING = re.compile(rb"""\s*+<\?xml\s[^>]*?encoding\s*+=\s*+["']([\w.-]++)""", re.IGNORECASE)
# Weka and GeNIe declare these whatever they write, and editors leave them when they re-encode.
_DECLARED_BY_HABIT = {"ascii", "iso8859-1", "cp1252", "utf-8", "utf-16"}


@dataclass(slots=True)
class Element:
    """An element. Its tag and its attributes' names are in lower case, with no namespace."""

    tag: str
    attributes: dict[str, str]
    line: int
    children: list["Element"] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()

    def all(self, *tags: str) -> list["Element"]:
        """The children that have one of these tags."""
        return [child for child in self.children if child.tag in tags]

    def texts(self, *tags: str) -> list[str]:
        return [child.text for child in self.all(*tags)]

    def text_of(self, tag: str) -> str:
        """The text of the only child with this tag. Where there is no such child, it is empty."""
        texts = self.texts(tag)
        if len(texts) > 1:
            raise AbduceError(f"<{self.tag}> has more than one <{tag}>")
        return texts[0] if texts else ""

    def descendants(self, tag: str, *inner: str) -> Iterator["Element"]:
        """The elements with this tag at any depth, or those with the `inner` tags within them."""
        for child in self.children:
            if child.tag == tag:
                yield from child.descendants(*inner) if inner else [child]
            elif child.children:
                yield from child.descendants(tag, *inner)

    def naming_line(self) -> AbstractContextManager[None]:
        """Put this element's line in front of any error raised inside."""
        return located(f"line {self.line}")


def parsed(data: bytes) -> Element:
    """The root of a document."""
    text = _decoded(data)
    if declaration := _DECLARATION.match(text):
        text = "\n" * declaration[0].count("\n") + text[declaration.end() :]
    parser = expat.ParserCreate()
    open_elements = [Element("", {}, 1)]

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(open_elements) > limits.MAX_DEPTH:
            raise AbduceError(f"line {parser.CurrentLineNumber}: {limits.TOO_DEEP}")
        lowered = {key.lower(): value for key, value in attributes.items()}
        element = Element(tag.rpartition(":")[2].lower(), lowered, parser.CurrentLineNumber)
        open_elements[-1].children.append(element)
        open_elements.append(element)

    def refuse_entity(name: str, *_: object) -> None:
        line = parser.CurrentLineNumber
        raise AbduceError(f"line {line}: entities are not expanded; write out {name!r} in full")

    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda tag: open_elements.pop()
    parser.CharacterDataHandler = lambda piece: open_elements[-1].pieces.append(piece)
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        raise AbduceError(f"line {error.lineno}: the XML cannot be read: {cause}") from None
    return open_elements[0].children[0]


def _decoded(data: bytes) -> str:
    """Not left to Expat, which believes every declaration and lacks the East Asian encodings."""
    match = None if data.isascii() else _ENCODING.match(data)
    declared = match[1].decode() if match else "utf-8"
    try:
        if codecs.lookup(declared).name not in _DECLARED_BY_HABIT:
            data = data.decode(declared).encode()
    except (LookupError, UnicodeError):
        raise AbduceError(
            f"line 1: the text cannot be read as {declared}, which it declares; use UTF-8"
        ) from None
    return text_of(data)


def add(
    parent: ElementTree.Element, tag: str, text: str | None = None, /, **attributes: str
) -> ElementTree.Element:
    """A new last child of an element that is being written."""
    child = ElementTree.SubElement(parent, tag, attributes)
    child.text = text
    return child


def written(root: ElementTree.Element) -> str:
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'
