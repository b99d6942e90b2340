"""Write the WebGL2 host's layout.js from packet/layout.py. Run it after changing the layout."""

import json
from pathlib import Path

from stillmesh.packet import layout

TARGET = Path(__file__).parents[1] / "src/stillmesh/hosts/webgl/layout.js"
COPIED = """
    MAGIC VERSION HEADER CHECKED_FROM CHECKSUM_COLUMNS ENDS_FRAME CLEAR_COLOR CLEAR_DEPTH TOPOLOGIES
    WRAPS FILTERS BLEND_FACTORS VERTEX_STRIDES TEXTURE_UNITS BLOCKS BLOCK_BINDINGS MAIN_CAMERA_ID
    VERTEX_OFFSETS
"""


def layout_js():
    values = {name: getattr(layout, name) for name in COPIED.split()}
    values["TARGET_KINDS"] = {kind.name: kind.value for kind in layout.TargetKind}
    values["PIXEL_LAYOUTS"] = [pixel._asdict() for pixel in layout.PIXEL_LAYOUTS]
    values["ATTRIBUTES"] = [attribute._asdict() for attribute in layout.ATTRIBUTES]
    values["COMMANDS"] = [
        {"name": name, "kinds": "".join(kind for _, kind in layout.fields_of(name))}
        for name in layout.COMMANDS
    ]
    lines = ["// Written by scripts/write_js_layout.py from packet/layout.py. Do not edit.", ""]
    lines += [f"export const {name} = {literal(value)};" for name, value in values.items()]
    return "\n".join(lines) + "\n"


def literal(value):
    if len(json.dumps(value)) <= 70:
        return json.dumps(value)
    if isinstance(value, dict):
        rows = [f"  {json.dumps(key)}: {json.dumps(row)},\n" for key, row in value.items()]
        return "{\n" + "".join(rows) + "}"
    return "[\n" + "".join(f"  {json.dumps(row)},\n" for row in value) + "]"


if __name__ == "__main__":
    TARGET.write_text(layout_js(), "utf-8", newline="\n")
