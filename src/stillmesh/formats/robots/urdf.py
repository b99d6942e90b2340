"""URDF: a tree of links, and the joints between them."""

import math
from xml.etree.ElementTree import Element

import numpy as np

from stillmesh.errors import LoadError
from stillmesh.formats import limits
from stillmesh.formats.markup import numbers, parse_xml, place_of, required
from stillmesh.formats.robots.packages import package_in, widen_root
from stillmesh.formats.robots.visuals import Visuals, origin_of
from stillmesh.formats.source import Source
from stillmesh.world.models.builder import RigBuilder
from stillmesh.world.models.kinematics import Coordinate, Joint, Kinematics
from stillmesh.world.models.model import Model, assemble_model
from stillmesh.world.models.overrides import listing
from stillmesh.world.models.rig import generations_of

_MOVING = ("revolute", "continuous", "prismatic")
# These have no value or several, so they rest at their origin and move by `links=` alone.
_RESTING = ("fixed", "floating", "planar", "spherical")
_HARMLESS_XACRO = ("xacro:property", "xacro:arg")


def read(data: bytes, source: Source) -> Model:
    robot = parse_xml(data)
    if robot.tag != "robot":
        raise LoadError(f"it starts with <{robot.tag}>, but URDF starts with <robot>.")
    _refuse_xacro(robot)
    links, joints = _by_name(robot, "link"), _by_name(robot, "joint")
    if not links:
        raise LoadError("it has no <link>, so it describes no robot.")
    nodes = {name: node for node, name in enumerate(links)}
    parents, joint_above = _tree(nodes, joints, source)

    builder = RigBuilder()
    rest = np.array([origin_of(joint_above.get(node)) for node in nodes.values()])
    builder.coordinates, builder.joints, offsets = _joints(joints, nodes)
    # A mimic joint stands at its offset while the joint that it follows is at 0.
    for joint, offset in zip(builder.joints, offsets, strict=True):
        if offset:
            alone = Kinematics([Coordinate("", 0, 0)], [Joint(joint.node, 0, *joint[2:4])])
            alone.move(rest[None], np.array([[offset]]))
    builder.joints = [joint for joint in builder.joints if joint.multiplier]
    for name, node in nodes.items():
        builder.add_node(name, parents[node], rest[node])

    widen_root(source, {package_in(each.get("filename", "")) for each in robot.iter("mesh")})
    visuals = Visuals(robot, source)
    for name, link in links.items():
        for visual in link.findall("visual"):
            for leaf, matrix in visuals.parts(visual):
                builder.add_part(leaf, nodes[name], matrix)
    return assemble_model(builder.leaves, builder.rig())


def _refuse_xacro(robot: Element) -> None:
    """Plain files often keep a stray xacro property, or `$(find ...)` in a simulator's section."""
    for section in robot:
        if section.tag in _HARMLESS_XACRO:
            continue
        if section.tag.startswith("xacro:") or section.tag in ("link", "joint", "material"):
            for element in section.iter():
                macros = [v for v in element.attrib.values() if "${" in v or "$(" in v]
                if macros or element.tag.startswith("xacro:"):
                    found = place_of(element) + (f" has {macros[0]!r:.60}" if macros else "")
                    raise LoadError(
                        f"it is a xacro template, not plain URDF: {found}. Expand it first, with "
                        "`xacro robot.urdf.xacro > robot.urdf`."
                    )


def _by_name(robot: Element, tag: str) -> dict[str, Element]:
    found: dict[str, Element] = {}
    for element in robot.findall(tag):
        if (first := found.setdefault(required(element, "name"), element)) is not element:
            raise LoadError(f"{place_of(element)} repeats {place_of(first)}. Rename one of them.")
    if len(found) > limits.NODES:
        raise LoadError(f"it has {len(found):,} {tag}s, and the limit is {limits.NODES:,}.")
    return found


def _link_at(joint: Element, end: str, nodes: dict[str, int]) -> int:
    """The node of a joint's parent or child."""
    if (element := joint.find(end)) is None:
        raise LoadError(f'{place_of(joint)} has no {end}. Add <{end} link="..."/>.')
    if (name := required(element, "link")) not in nodes:
        raise LoadError(
            f"{place_of(joint)} has the {end} {name!r}, but the links are: {listing(list(nodes))}."
        )
    return nodes[name]


def _tree(
    nodes: dict[str, int], joints: dict[str, Element], source: Source
) -> tuple[list[int], dict[int, Element]]:
    """Each link's parent, and the joint that leads to it."""
    names, parents = list(nodes), [-1] * len(nodes)
    joint_above: dict[int, Element] = {}
    for joint in joints.values():
        child = _link_at(joint, "child", nodes)
        if child in joint_above:
            raise LoadError(
                f"the link {names[child]!r} is the child of {place_of(joint_above[child])} and of "
                f"{place_of(joint)}. Links must form a tree with no cycle: remove one joint."
            )
        parents[child], joint_above[child] = _link_at(joint, "parent", nodes), joint
    generations = generations_of(parents)
    if len(generations) >= limits.NODE_DEPTH:
        raise LoadError(f"its links are nested past the limit of {limits.NODE_DEPTH}.")
    reached = {node for children, _ in generations for node in children.tolist()}
    if stranded := sorted(joint_above.keys() - reached):
        path: dict[int, int] = {}
        node = stranded[0]
        while node not in path:
            path[node], node = len(path), parents[node]
        cycle = listing([names[each] for each in list(path)[path[node] :]])
        raise LoadError(f"the links {cycle} form a cycle. Remove one of the joints between them.")
    if len(roots := [name for name, node in nodes.items() if parents[node] < 0]) > 1:
        source.warn(f"no joint connects the links {listing(roots)}, so each is at the origin.")
    return parents, joint_above


def _joints(
    elements: dict[str, Element], nodes: dict[str, int]
) -> tuple[list[Coordinate], list[Joint], list[float]]:
    """The numbers of the robot's state, its moving joints, and the offset of each of those."""
    for element in elements.values():
        if (kind := required(element, "type")) not in (*_MOVING, *_RESTING):
            known = ", ".join((*_MOVING, *_RESTING))
            raise LoadError(f"{place_of(element)} has the type {kind!r}, expected one of {known}.")
    moving = {name: each for name, each in elements.items() if each.get("type") in _MOVING}
    free = [name for name, element in moving.items() if element.find("mimic") is None]
    indices = {name: index for index, name in enumerate(free)}
    joints, offsets = [], []
    for name, element in moving.items():
        x, y, z = numbers(element.find("axis"), "xyz", (1, 0, 0))
        if not (length := math.hypot(x, y, z)):
            raise LoadError(f"{place_of(element)} has the axis 0 0 0. Give it a direction.")
        leader, multiplier, offset = _leader(name, elements)
        node, slides = _link_at(element, "child", nodes), element.get("type") == "prismatic"
        joint = Joint(node, indices.get(leader, 0), slides, (x / length, y / length, z / length))
        joints.append(joint._replace(multiplier=multiplier if leader in indices else 0.0))
        offsets.append(offset)
    return [Coordinate(name, *_limits(moving[name])) for name in free], joints, offsets


def _limits(joint: Element) -> tuple[float, float]:
    limit = joint.find("limit")
    if limit is None or joint.get("type") == "continuous":
        return -math.inf, math.inf

    def bound(name: str) -> float:
        text = limit.get(name, "").strip().lower()
        return float(text) if text in ("inf", "+inf", "-inf") else numbers(limit, name, (0.0,))[0]

    return bound("lower"), bound("upper")


def _leader(name: str, joints: dict[str, Element]) -> tuple[str, float, float]:
    """The joint at the end of a chain of mimics, with the whole chain's multiplier and offset."""
    chain, multiplier, offset = {name: None}, 1.0, 0.0
    while joints[name].get("type") in _MOVING and (mimic := joints[name].find("mimic")) is not None:
        follower, name = joints[name], required(mimic, "joint")
        if name not in joints:
            known = listing(list(joints))
            raise LoadError(f"{place_of(follower)} mimics {name!r}, but the joints are: {known}.")
        if name in chain or len(chain) > limits.NODE_DEPTH:
            raise LoadError(
                f"the joints {listing(list(chain))} mimic in a cycle. Remove one <mimic>."
            )
        chain[name] = None
        offset += multiplier * numbers(mimic, "offset", (0.0,))[0]
        multiplier *= numbers(mimic, "multiplier", (1.0,))[0]
    return name, multiplier, offset
