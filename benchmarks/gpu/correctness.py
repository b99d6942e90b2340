"""The section that checks the catalogue against llvmpipe's values, and makes the contact sheet."""

import catalogue
import numpy as np
from PIL import Image, ImageDraw, ImageFont

import stillmesh as sm
from benchmarks.gpu import reference
from benchmarks.gpu.isolation import StepFailed, use_profile
from benchmarks.gpu.section import PROFILES, Run, Section
from benchmarks.results.report import table

SHEET = "contact-sheet.png"
COLUMNS, CAPTION_HEIGHT = 6, 22
CAPTION_COLORS = {"alike": "#1d4b2a", "skipped": "#555555", "FAILED": "#b3141e"}


def draw(scene: str, profile: str) -> tuple[np.ndarray, np.ndarray] | str:
    """A scene's picture and values, or why it cannot be made if it needs a missing extra."""
    use_profile(profile)
    try:
        return reference.draw(scene)
    except sm.Error as error:
        if isinstance(error.__cause__, ImportError):
            return str(error)
        raise


def check(run: Run, scene: str, profile: str, expected: np.ndarray | None) -> dict:
    """The `result` for one scene under one profile, with its `detail` and any `picture`."""
    try:
        drawn = run.sandbox.call(draw, scene, profile)
    except StepFailed as error:
        return {"result": "FAILED", "detail": str(error)}
    if isinstance(drawn, str):
        return {"result": "skipped", "detail": drawn}
    picture, values = drawn
    if expected is None:
        return {"result": "FAILED", "detail": "it has no reference values", "picture": picture}
    mean, share_off = reference.errors(values, expected)
    result = "alike" if reference.is_alike(mean, share_off) else "FAILED"
    detail = f"mean error {mean:.2f}, {share_off:.1%} of blocks off"
    return {"result": result, "detail": detail, "picture": picture}


def contact_sheet(tiles: list[tuple[str, str, np.ndarray | None]]) -> Image.Image:
    """A grid of pictures, each under a caption in the colour of its result."""
    width, height = catalogue.SIZE[0] + 2, catalogue.SIZE[1] + CAPTION_HEIGHT
    sheet = Image.new("RGB", (COLUMNS * width, -(-len(tiles) // COLUMNS) * height))
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(14)
    for number, (caption, result, pixels) in enumerate(tiles):
        left, top = number % COLUMNS * width, number // COLUMNS * height
        pen.rectangle((left, top, left + width - 3, top + height - 1), CAPTION_COLORS[result])
        pen.text((left + 4, top + 3), f"{caption}: {result}", "white", font)
        if pixels is not None:
            sheet.paste(Image.fromarray(pixels[..., :3]), (left, top + CAPTION_HEIGHT))
    return sheet


def report(run: Run) -> Section:
    """Draw every scene under both profiles. The sheet has the first, and any other that fails."""
    values, figures, tiles, failures, remarks = reference.load(), {}, [], [], []
    for scene in catalogue.SCENES:
        for profile in PROFILES:
            found = check(run, scene, profile, values.get(scene))
            figures.setdefault(scene, {})[profile] = found
            picture = found.pop("picture", None)
            if found["result"] == "FAILED":
                failures.append(f"{scene}, {profile} profile: {found['detail']}")
                tiles.append((f"{scene}, {profile}", "FAILED", picture))
            elif profile == PROFILES[0]:
                tiles.append((scene, found["result"], picture))
            if found["result"] != "alike":
                remarks.append([scene, profile, f"{found['result']}: {found['detail']}"])
    contact_sheet(tiles).save(run.out / SHEET)
    alike = len(figures.keys() - {scene for scene, *_ in remarks})
    text = f"{alike} of {len(figures)} scenes have llvmpipe's colour and depth under both profiles."
    if remarks:
        text += f"\n\n{table(['Scene', 'Profile', 'Result'], remarks)}"
    return Section(f"{text}\n\n![The catalogue]({SHEET})", figures, failures)
