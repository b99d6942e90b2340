"""Writing pictures to a video file so that whatever has reached the disk can be played."""

import struct
from fractions import Fraction
from pathlib import Path
from typing import Any

from stillmesh.core.arrays import Array
from stillmesh.errors import import_extra
from stillmesh.screens.recorders.atomic_output import Encoder

GIF_FPS = 50  # players slow anything faster down to 10
_BT709, _BT601, _SRGB, _LIMITED_RANGE = 1, 6, 13, 1
# The codec, its options and the container's. An MP4 is written in fragments, and made whole last.
_FORMATS = {
    ".mp4": (
        "libx264",
        {"crf": "18", "preset": "fast", "bf": "0"},
        {"movflags": "hybrid_fragmented", "frag_duration": "500000"},
    ),
    ".webm": (
        "libvpx-vp9",
        {"crf": "24", "b": "0", "cpu-used": "5", "row-mt": "1"},
        {"cluster_time_limit": "500"},
    ),
}
SUFFIXES = (*_FORMATS, ".gif")


def open_encoder(path: Path, size: tuple[int, int], fps: float) -> Encoder:
    """An encoder of (H, W, 3) uint8 sRGB pictures, in the format of the path's suffix."""
    return _Gif(path, fps) if path.suffix.lower() == ".gif" else _Movie(path, size, fps)


class _Movie:
    """Writes MP4 or WebM through PyAV."""

    def __init__(self, path: Path, size: tuple[int, int], fps: float) -> None:
        self._av: Any = import_extra("av", "video", f"Recording {path.suffix}")
        kind = path.suffix.lower()
        codec, options, layout = _FORMATS[kind]
        self._file = self._av.open(
            str(path), "w", kind[1:], container_options={**layout, "flush_packets": "1"}
        )
        rate = Fraction(fps).limit_denominator(1001)
        self._stream = self._file.add_stream(codec, rate, options)
        # H.264 can halve the resolution of colour only at even sizes.
        self._format = "yuv444p" if kind == ".mp4" and (size[0] | size[1]) & 1 else "yuv420p"
        encoder = self._stream.codec_context
        encoder.width, encoder.height, encoder.pix_fmt = *size, self._format
        # BT.601 is FFmpeg's default matrix, so readers that ignore these tags are right too.
        encoder.colorspace, encoder.color_range = _BT601, _LIMITED_RANGE
        encoder.color_primaries, encoder.color_trc = _BT709, _SRGB
        self._path, self._count = path, 0

    def add(self, pixels: Array) -> None:
        frame = self._av.VideoFrame.from_ndarray(pixels, "rgb24")
        # Going straight from RGB to halved colour, PyAV 14 reads past the end of an odd row.
        first = "yuv444p" if frame.width & 1 else self._format
        frame = frame.reformat(format=first, dst_colorspace="ITU601").reformat(format=self._format)
        frame.pts = self._count
        self._count += 1
        self._write(frame)

    def finish(self) -> None:
        try:
            with self._file:
                if self._count:
                    self._write(None)
        except OSError:
            if self._path.suffix.lower() == ".mp4":
                _drop_torn_fragment(self._path)
            raise

    def _write(self, frame: Any) -> None:
        try:
            self._file.mux(self._stream.encode(frame))
        except self._av.FFmpegError as error:
            raise OSError(error.errno, error.strerror) from error


def _drop_torn_fragment(path: Path) -> None:
    """Cut an MP4 after its last whole box of pictures: decoders fail on half a picture."""
    start, whole, length = 0, 0, path.stat().st_size
    with path.open("r+b") as file:
        while start + 8 <= length:
            file.seek(start)
            size, kind = struct.unpack(">I4s", file.read(8))
            start += size
            if size < 8 or start > length:
                break
            whole = start if kind == b"mdat" else whole
        if whole:
            file.truncate(whole)


class _Gif:
    """Writes a GIF. Each picture has its own palette, so none is held back until the end."""

    def __init__(self, path: Path, fps: float) -> None:
        self._file = path.open("wb", buffering=0)
        self._fps = fps
        self._count = 0
        self._end = 0  # of the last whole picture

    def add(self, pixels: Array) -> None:
        from PIL import GifImagePlugin, Image

        image = Image.fromarray(pixels).quantize(256)
        # Delays are whole hundredths of a second. Rounding the sum keeps the clock true.
        start, end = (round(100 * (self._count + step) / self._fps) for step in (0, 1))
        blocks = GifImagePlugin.getdata(
            image, duration=10 * (end - start), include_color_table=True
        )
        header = [] if self._count else GifImagePlugin.getheader(image, info={"loop": 0})[0]
        unwritten = memoryview(b"".join([*header, *blocks]))
        while unwritten:
            unwritten = unwritten[self._file.write(unwritten) :]
        self._count, self._end = self._count + 1, self._file.tell()

    def finish(self) -> None:
        with self._file as file:
            file.truncate(file.seek(self._end))
            file.write(b";")
