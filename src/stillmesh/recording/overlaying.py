"""The calls that draw over the picture."""

import os
from typing import Any

from numpy.typing import ArrayLike

from stillmesh.core.color import ColorLike
from stillmesh.recording import overlay


class Overlaying:
    """The methods of `Frame` that draw text and shapes over the picture, in logical pixels."""

    _overlays: list[overlay.Overlay]

    def text(
        self,
        string: str,
        position: ArrayLike,
        *,
        size: float = 16,
        color: ColorLike = "white",
        anchor: str = "top-left",
        font: str | os.PathLike[str] | None = None,
    ) -> None:
        """Draw text over the picture, in logical pixels from the top left.

        Args:
            anchor: The point of the text that lies at `position`: "top-left", "top", "top-right",
                "left", "center", "right", "bottom-left", "bottom" or "bottom-right".
            font: The path of a .ttf or .otf file. The default is DejaVu Sans.
        """
        self._overlays.append(overlay.text(string, position, size, color, anchor, font))

    def rect(
        self, position: ArrayLike, size: ArrayLike, color: ColorLike = "white", *, radius: float = 0
    ) -> None:
        """Fill a rectangle over the picture, from its top left corner. `radius` rounds it."""
        self._overlays.append(overlay.rect(position, size, color, radius))

    def circle(self, center: ArrayLike, radius: float, color: ColorLike = "white") -> None:
        """Fill a circle over the picture."""
        self._overlays.append(overlay.circle(center, radius, color))

    def image(
        self,
        image: Any,
        position: ArrayLike,
        size: ArrayLike | None = None,
        *,
        color: ColorLike = "white",
    ) -> None:
        """Draw a `Texture`, or anything that one is made from, over the picture.

        Only a `Texture` is uploaded just once.
        """
        self._overlays.append(overlay.image(image, position, size, color))
