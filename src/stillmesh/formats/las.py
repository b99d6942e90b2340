"""LAS and LAZ scans, through laspy: one cloud, in the file's own coordinates."""

import io
import struct
from typing import Any

import numpy as np

from stillmesh.core.arrays import Array, read_only
from stillmesh.errors import Error, LoadError, import_extra
from stillmesh.formats import limits
from stillmesh.formats.source import Source
from stillmesh.world.meshes.geometry import Extras, Geometry
from stillmesh.world.meshes.strokes import loaded_points
from stillmesh.world.models.model import Model

_AT_ONCE = 1 << 20
_BYTES_PER_POINT = 36  # position, colour, intensity and place in the drawing order
_LARGEST_CHUNK = 1 << 24  # points, unless the file has more; the usual is 50,000
_SHORTEST_HEADER, _RECORD_HEADER = 227, 54
_AGAIN = "Copy or export it again."


def read(data: bytes, source: Source) -> Model:
    _check_header(data)
    laspy = import_extra("laspy", "las", "Reading LAS and LAZ")
    try:
        # The records after the points hold nothing that is drawn.
        with laspy.open(io.BytesIO(data), read_evlrs=False) as reader:
            _check_count(reader.header, data, source)
            positions, colors, intensities = _read_points(reader)
    except (Error, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # lazrs reports some damage by a panic, which is no Exception
        raise LoadError(
            "its points cannot be read, so it is cut short, damaged, or holds fewer than its "
            f"header says ({str(error)[:200]}). {_AGAIN}"
        ) from error
    if not len(positions):
        return Model([])
    if not max(-positions.min(), positions.max()) < limits.MAGNITUDE:
        raise LoadError(f"its header's scales or offsets are not usable numbers. {_AGAIN}")
    extras = Extras(topology="points", intensities=read_only(intensities))
    return Model([loaded_points(Geometry(positions, [], None, _as_bytes(colors), None, extras))])


def _check_header(data: bytes) -> None:
    """laspy would go on reading as many records as the header claims, even past the end."""
    if not data.startswith(b"LASF"):
        raise LoadError(f"it does not start with 'LASF', as LAS and LAZ files do. {_AGAIN}")
    if len(data) < _SHORTEST_HEADER:
        raise LoadError(f"it is cut short within its header, after {len(data)} bytes. {_AGAIN}")
    start, records = struct.unpack_from("<II", data, 96)
    if start > len(data):
        raise LoadError(
            f"it is cut short: its points start at byte {start:,}, but it has {len(data):,}. "
            + _AGAIN
        )
    if records * _RECORD_HEADER > start:
        raise LoadError(f"its header claims {records:,} records, which cannot fit. {_AGAIN}")


def _check_count(header: Any, data: bytes, source: Source) -> None:
    count = header.point_count
    if header.are_points_compressed and count:
        held = _room_in_chunks(header, data)
    else:
        held = (len(data) - header.offset_to_point_data) // header.point_format.size
    if count > held:
        raise LoadError(
            f"its header claims {count:,} points, but it holds at most {held:,}, so it is cut "
            f"short or damaged. {_AGAIN}"
        )
    source.spend(count * _BYTES_PER_POINT, f"its header claims {count:,} points, which")


def _room_in_chunks(header: Any, data: bytes) -> int:
    """How many points a LAZ file's chunks have room for.

    lazrs sets aside whatever memory their table asks for, and ends the process if it cannot.
    """
    lazrs, start = import_extra("lazrs", "las", "Reading LAZ"), header.offset_to_point_data
    wrong = LoadError(f"its table of chunks is cut short or damaged. {_AGAIN}")
    (place,) = struct.unpack_from("<q", data, start)
    if place == -1:  # a writer that could not go back put it at the very end
        (place,) = struct.unpack_from("<q", data, len(data) - 8)
    if not start < place <= len(data) - 8 or struct.unpack_from("<I", data, place + 4)[0] > place:
        raise wrong
    (stream := io.BytesIO(data)).seek(start)
    record = lazrs.LazVlr(header.vlrs.get("LasZipVlr")[0].record_data)
    counts, sizes = zip((0, 0), *lazrs.read_chunk_table(stream, record), strict=True)
    is_sound = sum(sizes) <= len(data) and record.item_size() == header.point_format.size
    if not is_sound or max(counts) > max(header.point_count, _LARGEST_CHUNK):
        raise wrong
    return int(sum(counts))


def _read_points(reader: Any) -> tuple[Array, Array | None, Array]:
    header, count, done = reader.header, reader.header.point_count, 0
    has_colors = "red" in header.point_format.dimension_names
    positions, intensities = np.empty((count, 3)), np.empty(count, np.uint16)
    colors = np.empty((count, 3), np.uint16) if has_colors else None
    while done < count:
        points = reader.read_points(_AT_ONCE)
        if not len(points):
            raise LoadError(f"its header claims {count:,} points, but it holds {done:,}. {_AGAIN}")
        part = slice(done, done := done + len(points))
        intensities[part] = points.intensity
        for axis, (name, channel) in enumerate(zip("XYZ", ("red", "green", "blue"), strict=True)):
            positions[part, axis] = points[name] * header.scales[axis] + header.offsets[axis]
            if colors is not None:
                colors[part, axis] = points[channel]
    return positions, colors, intensities


def _as_bytes(colors: Array | None) -> Array | None:
    """The fields are 16 bits wide, but many scanners fill in only 8, and some none."""
    if colors is None or not (brightest := colors.max()):
        return None
    levels = np.rint(np.arange(1 << 16) / (257 if brightest > 255 else 1)).clip(0, 255)
    narrowed: Array = levels.astype(np.uint8)[colors]
    return narrowed
