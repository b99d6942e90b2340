"""XML, parsed without entities, and with the line of each element kept for messages."""

import math
import re
from collections.abc import Sequence
from xml.etree import ElementTree
from xml.parsers import expat

from stillmesh.errors import LoadError
from stillmesh.formats import limits

# A licence comment or a blank line often comes before the declaration. ROS and MuJoCo accept that.
_LATE_DECLARATION = re.compile(rb"(?s)((?:\xef\xbb\xbf)?(?:\s|<!--.*?-->)++)(<\?xml\s[^>]*\?>)")


class Element(ElementTree.Element):
    """An element that knows where in its file it starts."""

    line = 0


def parse_xml(data: bytes) -> ElementTree.Element:
    """The root element. Prefixes stay in the tags, as robot files often leave them undeclared."""
    if late := _LATE_DECLARATION.match(data):
        data = late[2] + late[1].removeprefix(b"\xef\xbb\xbf") + data[late.end() :]
    builder = ElementTree.TreeBuilder(element_factory=Element)
    parser = expat.ParserCreate()
    depth = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        if (depth := depth + 1) > limits.XML_DEPTH:
            line = parser.CurrentLineNumber
            raise LoadError(f"line {line} is nested past the limit of {limits.XML_DEPTH}.")
        element = builder.start(tag, attributes)
        assert isinstance(element, Element)
        element.line = parser.CurrentLineNumber

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag)

    def refuse_entity(name: str, *_: object) -> None:
        raise LoadError(
            f"it declares the XML entity {name!r}, and entities are never expanded. "
            "Write its text out in place, for instance with `xmllint --noent --dropdtd`."
        )

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, refuse_entity
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        raise LoadError(
            f"it is not well-formed XML: {error}. It may be cut short, or not saved in the "
            "encoding that it declares."
        ) from None
    except (ValueError, LookupError) as error:
        raise LoadError(f"its encoding cannot be read ({error}). Save it as UTF-8.") from None
    return builder.close()


def place_of(element: ElementTree.Element) -> str:
    """An element, as a message names it."""
    name = f" name={element.get('name')!r}" if "name" in element.attrib else ""
    return f"<{element.tag}{name}> on line {getattr(element, 'line', 0)}"


def required(element: ElementTree.Element, attribute: str) -> str:
    if not (text := element.get(attribute)):
        raise LoadError(f"{place_of(element)} has no {attribute}. Give it one.")
    return text


def numbers(
    element: ElementTree.Element | None, attribute: str, default: Sequence[float] | int
) -> list[float]:
    """The numbers of an attribute. `default` stands in for it, or counts a required one."""
    if isinstance(default, int):
        assert element is not None
        text, count = required(element, attribute), default
    elif element is None or not element.get(attribute, "").strip():
        return list(default)
    else:
        text, count = element.attrib[attribute], len(default)
    try:
        values = [float(word) for word in text.split()]
    except ValueError:
        values = []
    if len(values) != count or not all(math.fabs(value) < limits.MAGNITUDE for value in values):
        wanted = "a finite number" if count == 1 else f"{count} finite numbers with spaces between"
        raise LoadError(f"{place_of(element)} has {attribute}={text!r:.60}, expected {wanted}.")
    return values
