"""glTF animations."""

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.errors import LoadError
from stillmesh.formats.gltf.buffers import Buffers
from stillmesh.formats.gltf.document import Entry
from stillmesh.formats.gltf.nodes import Nodes
from stillmesh.formats.source import Source
from stillmesh.world.models.clips import (
    ROTATION,
    SCALE,
    TRANSLATION,
    Animation,
    Channel,
    Interpolation,
)

_PROPERTIES = {"translation": (TRANSLATION, 3), "rotation": (ROTATION, 4), "scale": (SCALE, 3)}
_INTERPOLATIONS: tuple[Interpolation, ...] = ("LINEAR", "STEP", "CUBICSPLINE")


def read_animation(
    entry: Entry, nodes: Nodes, morphs: dict[int, slice], buffers: Buffers, source: Source
) -> Animation:
    """Read one clip. `morphs` gives each morphing node's slice of the rig's weights."""
    channels, duration = [], 0.0
    for channel in entry.items("channels"):
        target, sampler = channel.child("target"), channel.follow("sampler", "samplers", entry)
        times = buffers.finite(sampler, "input", "SCALAR")
        source.spend(len(times) * 24, sampler.place)
        _check_times(times, sampler)
        duration = max(duration, float(times[-1]))
        if "node" not in target:  # it belongs to an extension
            continue
        node, path = target.index("node", "nodes"), target.choice("path", (*_PROPERTIES, "weights"))
        if path in _PROPERTIES:
            nodes.animate(node)
            column, width = _PROPERTIES[path]
            values = buffers.finite(sampler, "output", f"VEC{width}")
        elif node in morphs:
            column, width = morphs[node].start, morphs[node].stop - morphs[node].start
            values = buffers.finite(sampler, "output", "SCALAR")
        else:  # the node is in another scene, or has nothing to morph
            continue
        interpolation = sampler.choice("interpolation", _INTERPOLATIONS, "LINEAR")
        shape = (len(times), 3, width) if interpolation == "CUBICSPLINE" else (len(times), width)
        if values.size != np.prod(shape):
            raise LoadError(
                f"{sampler.at('output')} has {values.size} numbers, but its {len(times)} keys "
                f"need {np.prod(shape)}."
            )
        source.spend(values.size * 8, sampler.place)
        owner = node if path in _PROPERTIES else None
        channels.append(Channel(owner, column, interpolation, times, values.reshape(shape)))
    return Animation(entry.text("name", "") or None, duration, channels)


def _check_times(times: Array, sampler: Entry) -> None:
    if not len(times):
        raise LoadError(f"{sampler.at('input')} has no keys.")
    if (falls := times[1:] < times[:-1]).any():
        key = int(falls.argmax()) + 1
        raise LoadError(f"{sampler.at('input')} goes back in time at key {key}, to {times[key]:g}.")
