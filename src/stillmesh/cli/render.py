"""Draw models into pictures, videos or web pages.

examples:
  stillmesh render robot.glb -o robot.png
  stillmesh render robot.glb -o step.png --clip Walk --time 0.4 --camera left
  stillmesh render robot.glb -o turn.mp4               a turntable
  stillmesh render robot.glb -o walk.gif --clip Walk   the clip, played once
  stillmesh render robot.glb -o robot.html             a page that works offline
  stillmesh render parts/*.stl -o 'pictures/{name}.jpg' --size 400x300
"""

import os
from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path

import stillmesh as sm
from stillmesh.cli import options
from stillmesh.cli.console import USER_ERRORS, explain, print_error, print_line, progress
from stillmesh.cli.outputs import PAGE, PICTURES, SAMPLES, VIDEOS, kind_of, record
from stillmesh.cli.staging.studio import Studio

_NAME = "{name}"
_TURN_SECONDS = 4.0


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help=options.MODEL_HELP)
    parser.add_argument(
        "-o",
        "--output",
        default=f"{_NAME}.png",
        metavar="PATH",
        help="a .png, .jpg, .webp, .mp4, .webm, .gif or .html file, or a folder for PNGs; "
        f"{_NAME} stands for each model's name (default: {_NAME}.png)",
    )
    options.add_size(parser)
    options.add_studio(parser)
    options.add_timing(parser, "the length of a video (default: the clip's, or 4 for a turntable)")


def run(arguments: Namespace) -> int:
    jobs = list(zip(arguments.files, _destinations(arguments.files, arguments.output), strict=True))
    kind = kind_of(jobs[0][1], (*PICTURES, *VIDEOS, PAGE))
    failures = 0
    # A page is drawn by the browser, so making one needs no OpenGL.
    screen = None if kind == PAGE else sm.Offscreen(*arguments.size, samples=SAMPLES)
    try:
        for source, path in progress(jobs, "files"):
            try:
                _render(source, path, arguments, screen)
                print_line(str(path))
            except USER_ERRORS as error:
                print_error(explain(error))
                failures += 1
    finally:
        if screen:
            screen.close()
    return 1 if failures else 0


def _destinations(files: list[Path], output: str) -> list[Path]:
    is_folder = output.endswith(("/", os.sep)) or os.path.isdir(output)
    if is_folder or (len(files) > 1 and not Path(output).suffix and _NAME not in output):
        output = os.path.join(output, f"{_NAME}.png")
    if len(files) > 1 and _NAME not in output:
        raise ValueError(
            f"{len(files)} models cannot all be written to {output}. "
            f"Give a folder, or a pattern such as '{_NAME}{Path(output).suffix}'."
        )
    # Some file systems ignore case. Whatever is still alike after its suffix gets a number.
    stems = Counter(file.stem.casefold() for file in files)
    taken: set[str] = set()
    paths = []
    for file in files:
        name = wanted = (file.stem if stems[file.stem.casefold()] == 1 else file.name) or "model"
        number = 1
        while name.casefold() in taken:
            number += 1
            name = f"{wanted}-{number}"
        taken.add(name.casefold())
        paths.append(Path(output.replace(_NAME, name)))
    return paths


def _render(source: Path, path: Path, arguments: Namespace, screen: "sm.Offscreen | None") -> None:
    video = path.suffix.lower() in VIDEOS
    plays = not screen or (video and arguments.clip is not None)
    every_clip = not screen and arguments.clip is None
    studio = Studio(source, arguments, play=plays, every_clip=every_clip)
    path.parent.mkdir(parents=True, exist_ok=True)
    fps = arguments.fps
    if screen is None:
        _record_page(path, source.name, studio, arguments)
    elif video:
        turning = arguments.clip is None
        duration = arguments.duration or (_TURN_SECONDS if turning else studio.duration)
        turns = range(0, 360, 15) if turning else [0]
        studio.fit_to_outline(
            screen, [(time, degrees) for time in studio.times for degrees in turns]
        )

        def frame_at(time: float) -> sm.Frame:
            moment = (studio.start, 360 * time / duration) if turning else (studio.start + time, 0)
            frame = studio.frame(*moment)
            frame.camera = studio.camera
            return frame

        record(sm.VideoRecorder(path, *arguments.size, fps=fps), frame_at, duration, fps)
    else:
        studio.fit_to_outline(screen, [(studio.start, 0)])
        screen.render(studio.frame(studio.start), studio.camera).save(path)


def _record_page(path: Path, title: str, studio: Studio, arguments: Namespace) -> None:
    """The clip that was asked for, or else all of them, each under its name."""
    from stillmesh.screens.orbit import FittedStart
    from stillmesh.screens.recorders.html import start_clip

    fps, names = arguments.fps, studio.clip_names
    clips = range(len(names)) if names and arguments.clip is None else [studio.clip]
    with sm.HtmlRecorder(path, fps=fps, size=arguments.size, title=title) as page:
        start, bounds = studio.camera, studio.framed_bounds
        page.orbit_start = start if bounds is None else FittedStart.of(start, bounds)
        for clip in clips:
            studio.clip = clip
            if clip is not None:
                start_clip(page, names[clip])
            count = max(round((arguments.duration or studio.duration) * fps), 1)
            for index in progress(range(count), "frames"):
                page.show(studio.frame(studio.start + index / fps))
