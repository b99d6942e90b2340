"""Results as a chart: whole frames beside the experts, own costs beside the natural variants."""

from matplotlib.figure import Figure

from benchmarks.results.report import number
from benchmarks.results.targets import FRAME_OVER_BEST_EXPERT

ROWS = [
    ("frame_ms", "expert", "Whole frame in ms: plain stillmesh and hand-tuned peers"),
    ("own_ms", "natural", "Own CPU cost in ms: plain stillmesh and peers with an object per mesh"),
]
PEERS = {
    "raylib": "raylib",
    "panda3d": "Panda3D",
    "three": "three.js",
    "vtk": "VTK",
    "pygfx": "pygfx",
}
OURS, THEIRS = "#e4572e", "#8fa3b5"


def draw_bars(axes, figures, labels, key):
    values = [figures.get(name, {}).get(key) for name in labels]
    colors = [OURS if name.startswith("stillmesh") else THEIRS for name in labels]
    bars = axes.barh(list(labels.values()), [value or 0 for value in values], color=colors)
    texts = [
        number(value) if value else figures.get(name, {}).get("status", "ok").replace("ok", "")
        for name, value in zip(labels, values, strict=True)
    ]
    axes.bar_label(bars, texts, padding=3, fontsize=9)
    axes.set_xlim(0, 1.35 * max(value or 0.01 for value in values))
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.set_xticks([])
    axes.tick_params(length=0)
    axes.spines[["top", "right", "bottom"]].set_visible(False)


def save(results, stem):
    """Write `stem`.svg and `stem`.png, if any of the scenes with peer targets was run."""
    scenes = [scene for scene in FRAME_OVER_BEST_EXPERT if scene in results["scenes"]]
    if not scenes:
        return
    figure = Figure(figsize=(max(7, 1.5 + 1.4 * len(scenes)), 5.5), layout="constrained")
    for strip, (key, kind, title) in zip(figure.subfigures(2), ROWS, strict=True):
        labels = {"stillmesh": "stillmesh", "stillmesh-gpu": "stillmesh, GPU plan"}
        labels |= {"opengl": "OpenGL"} if kind == "expert" else {}
        labels |= {f"{peer}-{kind}": label for peer, label in PEERS.items()}
        strip.suptitle(title, x=0.01, ha="left", fontweight="bold", fontsize=11)
        panels = strip.subplots(1, len(scenes), sharey=True, squeeze=False)[0]
        for axes, scene in zip(panels, scenes, strict=True):
            draw_bars(axes, results["scenes"][scene], labels, key)
            axes.set_title(scene, loc="left", fontsize=10)
    figure.savefig(stem.with_suffix(".svg"), metadata={"Date": None})
    figure.savefig(stem.with_suffix(".png"), dpi=120)
