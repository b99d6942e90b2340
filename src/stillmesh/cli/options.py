"""Options that several commands share."""

import math
import os
import re
from argparse import ArgumentParser, ArgumentTypeError

import stillmesh as sm
from stillmesh.cli.staging.framing import SIDES

Vector = tuple[float, float, float]
MODEL_HELP = "a .glb, .gltf, .obj, .stl, .ply, .las, .laz, .dae, .urdf or MJCF .xml file"


def add_size(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--size", type=_size, default=(1280, 720), metavar="WxH", help="default: 1280x720"
    )


def add_root(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--root",
        type=_folder,
        metavar="FOLDER",
        help="the folder that a model's textures and other files lie within "
        "(default: its own, or a robot's package)",
    )


def add_screen(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--browser", action="store_true", help="use a browser even if there is a display"
    )
    parser.add_argument(
        "--port", type=_port, default=0, help="serve the browser on this port, not on any free one"
    )
    parser.add_argument(
        "--host",
        help="serve the browser on this interface, such as 0.0.0.0 for a phone on the same network "
        "(default: this machine alone)",
    )


def add_timing(parser: ArgumentParser, duration_help: str) -> None:
    parser.add_argument("--duration", type=_positive, metavar="SECONDS", help=duration_help)
    parser.add_argument("--fps", type=_positive, default=30, help="frames a second (default: 30)")


def add_studio(parser: ArgumentParser) -> None:
    add_root(parser)
    add = parser.add_argument
    add(
        "--camera",
        type=_camera,
        help=f"a side ({', '.join(SIDES)}), a position X,Y,Z, or a camera of the file by number",
    )
    add("--target", type=_point, metavar="X,Y,Z", help="what it looks at (default: the centre)")
    add(
        "--up",
        type=str.lower,
        choices=("x", "y", "z"),
        help="the axis that is up (default: z for robots, COLLADA, STL, LAS and LAZ, otherwise y)",
    )
    add("--clip", help="the name or number of an animation clip")
    add("--time", type=seconds, metavar="SECONDS", help="the moment of the clip to start from")
    add(
        "--lighting",
        choices=("studio", "file", "none"),
        default="studio",
        help="our lights, the file's own, or plain base colours (default: studio)",
    )
    add(
        "--environment",
        metavar="FILE",
        help="an .hdr, .exr or picture of all directions, to light the model and stand behind it",
    )
    add("--variant", metavar="NAME", help="one of the file's sets of materials")
    add(
        "--background",
        type=_color,
        metavar="COLOR",
        help="a CSS name, a hex colour or 'transparent' (default: grey, or the environment)",
    )


def seconds(text: str) -> float:
    if not (number := _number(text)) >= 0:
        raise ArgumentTypeError(f"{text!r} is not a number of seconds, such as 1.5")
    return number


def _number(text: str) -> float:
    """NaN unless the text is a finite number."""
    try:
        return float(text) if math.isfinite(float(text)) else math.nan
    except ValueError:
        return math.nan


def _positive(text: str) -> float:
    if not 0 < (number := _number(text)) <= 1e6:
        raise ArgumentTypeError(f"{text!r} is not a number above 0 and up to a million")
    return number


def _size(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"([1-9]\d*)[xX,]([1-9]\d*)", text)):
        raise ArgumentTypeError(f"{text!r} is not a width and height, such as 800x600")
    return int(match[1]), int(match[2])


def _folder(text: str) -> str:
    if not os.path.isdir(text):
        raise ArgumentTypeError(f"{text!r} is not a folder")
    return text


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) < 65536):
        raise ArgumentTypeError(f"{text!r} is not a port from 0 to 65535")
    return int(text)


def _point(text: str) -> Vector:
    numbers = [_number(part) for part in text.split(",")]
    if len(numbers) != 3 or any(map(math.isnan, numbers)):
        raise ArgumentTypeError(f"{text!r} is not a point, such as 3,2,-5")
    return numbers[0], numbers[1], numbers[2]


def _camera(text: str) -> str | int | Vector:
    if "," in text:
        return _point(text)
    if not (text.isdecimal() or text.lower() in SIDES):
        raise ArgumentTypeError(f"{text!r} is not X,Y,Z, a number or one of {', '.join(SIDES)}")
    return int(text) if text.isdecimal() else text.lower()


def _color(text: str) -> str:
    # A shell takes # for a comment, so people leave it out.
    color = f"#{text}" if re.fullmatch(r"[0-9a-fA-F]{6}", text) else text
    try:
        sm.Frame(background=color)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None
    return color
