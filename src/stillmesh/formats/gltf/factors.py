"""glTF's factors and linear colours, as materials and lights take them."""

from stillmesh.core.color import to_srgb


def saturate(value: float) -> float:
    return min(max(value, 0.0), 1.0)


def srgb_of(linear: list[float]) -> list[float]:
    # Rounded so that white stays exactly 1.
    return [round(value, 12) for value in to_srgb(linear).tolist()]
