"""A view's outputs in a notebook: the widget, and the picture that stands in once that is gone."""

import re
import secrets
from collections import defaultdict
from functools import cache
from typing import Any

_RUN_THE_CELL = "Run the cell to make this view live."
_JPEG = re.compile(r"data:image/jpeg;base64,[A-Za-z0-9+/=]+")
# Of the widget's output and the one after it, Jupyter shows the first only while its view is live.
_EITHER_OUTPUT = (
    "<style>"
    ".jp-OutputArea-child:has(.sm-live)+.jp-OutputArea-child:has(.sm-poster),"
    ".jp-OutputArea-child:has(+.jp-OutputArea-child .sm-poster):not(:has(.sm-live))"
    "{display:none!important}"
    "</style>"
)


class Poster:
    """The output after a widget's. It is saved with the notebook, where a widget is not."""

    def __init__(self) -> None:
        self._id = secrets.token_hex(16)
        self._picture: str | None = ""  # None where the front end would show it beside the view
        self._is_displayed = False

    def display(self) -> None:
        from IPython.display import display

        self._is_displayed = True
        display(self._data(), raw=True, display_id=self._id)  # type: ignore[no-untyped-call]

    def update(self, picture: object) -> None:
        """Take a page's picture, as a data URL. None empties the output."""
        from IPython.display import update_display

        is_sound = picture is None or (isinstance(picture, str) and _JPEG.fullmatch(picture))
        if is_sound and picture != self._picture:
            self._picture = None if picture is None else str(picture)
            if self._is_displayed:
                update_display(self._data(), raw=True, display_id=self._id)  # type: ignore[no-untyped-call]

    def _data(self) -> dict[str, str]:
        if self._picture is None:
            return {"text/plain": ""}
        image = self._picture and f'<img src="{self._picture}" alt="The last picture of this view">'
        html = f'{_EITHER_OUTPUT}<div class="sm-poster">{image}<p>{_RUN_THE_CELL}</p></div>'
        return {"text/html": html, "text/plain": _RUN_THE_CELL}


class Displayed:
    """Keeps views alive while a cell's output shows them, though no variable may refer to them."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._views: dict[str | None, set[object]] = defaultdict(set)  # by cell id, where known
        if shell:
            shell.events.register("pre_run_cell", self._clear_cell)

    def add(self, view: object) -> None:
        request = getattr(self._shell, "parent_header", None) or {}
        self._views[request.get("metadata", {}).get("cellId")].add(view)

    def discard(self, view: object) -> None:
        for views in list(self._views.values()):
            views.discard(view)

    def _clear_cell(self, info: Any) -> None:
        if cell := getattr(info, "cell_id", None):
            self._views.pop(cell, None)


@cache
def displayed_in(shell: Any) -> Displayed:
    return Displayed(shell)
