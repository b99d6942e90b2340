"""Results as Markdown tables."""

from benchmarks.results.pictures import is_same
from benchmarks.results.targets import evaluate

COLUMNS = {
    "Frame, ms": ("frame_ms", 1),
    "Mean, ms": ("mean_ms", 1),
    "Own cost, ms": ("own_ms", 1),
    "In units": ("own_units", 1),
    "Set-up, s": ("setup_s", 1),
    "Memory, MB": ("memory_bytes", 1e6),
    "Draw calls": ("draw_calls", 1),
    "Upload, KB": ("uploaded_bytes", 1e3),
}
PROBES = {
    "import_ms": "`import stillmesh` after NumPy, ms",
    "first_image_s": "From the first import to the first image, s",
    "draw_tuple_us": "`frame.draw` with a tuple, µs",
    "draw_numpy_row_us": "`frame.draw` with a NumPy row, µs",
    "draw_placed_and_tinted_us": "`frame.draw` with position, rotation, scale and colour, µs",
    "move_one_bytes": "Moving one of a million instances, bytes uploaded",
}


def number(value):
    return f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:.3g}"


def table(head, rows):
    """The first and last columns hold words, and those between hold numbers."""
    rows = [[cell.replace("|", "\\|") for cell in row] for row in (head, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:-1]), "-" * widths[-1]]
    lines = []
    for first, *middle, last in (rows[0], rule, *rows[1:]):
        cells = [first.ljust(widths[0]), *map(str.rjust, middle, widths[1:]), last]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def remarks(result):
    if result["status"] != "ok":
        return f"{result['status']}: {result['detail']}"
    said = []
    if found := result.get("picture"):
        said.append(
            f"{'same as' if is_same(found) else 'NOT the same as'} {found['against']}: "
            f"mean error {found['mean_error']:.2f}, {found['share_differing']:.2%} differ, "
            f"{found['share_off']:.2%} by over 8"
        )
    if "own_detail" in result:
        said.append(f"no own cost: {result['own_detail']}")
    return "; ".join(said)


def scene_table(scene, figures):
    rows = []
    for name, result in figures.items():
        cells = [
            number(result[key] / per) if key in result else "" for key, per in COLUMNS.values()
        ]
        rows.append([name, *cells, remarks(result)])
    return f"## {scene}\n\n{table(['Contestant', *COLUMNS, 'Picture'], rows)}\n"


def closing_tables(results):
    parts = []
    if probes := results.get("probes"):
        rows = [[label, number(probes[key])] for key, label in PROBES.items()]
        parts.append(f"## probes\n\n{table(['What', 'Measured'], rows)}\n")
    if capacity := results.get("capacity"):
        parts.append(
            f"## capacity\n\n{capacity['vertices']:,} static vertices at 60 frames a second.\n"
        )
    rows = [
        [
            target.what,
            number(target.measured) + target.unit,
            number(target.at_most) + target.unit,
            "met" if target.is_met else "MISSED",
        ]
        for target in evaluate(results)
    ]
    if rows:
        parts.append(f"## targets\n\n{table(['Target', 'Measured', 'At most', 'Result'], rows)}\n")
    return "\n".join(parts)


def markdown(results):
    about = "\n".join(f"- {key}: {value}" for key, value in results["about"].items())
    scenes = [scene_table(scene, figures) for scene, figures in results["scenes"].items()]
    return "\n".join([f"# Benchmark results\n\n{about}\n", *scenes, closing_tables(results)])
