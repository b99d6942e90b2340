"""A window's panel of controls: its rows, and what the pointer and the keys do to them."""

from collections.abc import Callable, Iterator
from typing import Any

from stillmesh.recording import overlay
from stillmesh.screens.controls import painting
from stillmesh.screens.controls.control import LONGEST_TEXT, Description
from stillmesh.screens.controls.painting import Row
from stillmesh.screens.controls.store import ControlStore
from stillmesh.screens.shown import Pixel
from stillmesh.world.materials.texture import Texture

# In logical pixels.
_WIDTH, _MARGIN, _RIM, _ROOM_BELOW, _NARROW = 264, 8, 4, 48, 600
_ROWS_PER_TILE = 6
_CHANGEABLE = ("note", "plot")  # each is a tile of its own, as it may change with every frame
_FOCUSABLE = ("slider", "checkbox", "button", "choice", "text", "color")
_STEPS = {"left": -1, "down": -1, "right": 1, "up": 1}


class WindowPanel:
    """The controls in the top right corner. Methods that take input return whether they used it."""

    def __init__(self, store: ControlStore, clipboard: Callable[[], str]) -> None:
        self._store, self._clipboard = store, clipboard
        self._folded: dict[tuple[str, ...], bool] = {}  # by each group's path; () is the panel
        self._opened: int | None = None  # the choice or colour whose rows are unfolded
        self._focus: int | None = None
        self._selection = 0, 0  # in the text that has the focus; its end is the caret
        self._held: Row | None = None
        self._first_row = 0  # how many are scrolled out of sight
        self._area = 0, 0, 0, 0  # left, top, right and bottom
        self._rows: list[Row] = []
        self._tiles: list[tuple[list[Row], float, overlay.Box]] = []
        self._overlays: list[overlay.Overlay] = []
        self._made_from: tuple[Any, ...] = ()

    def overlays(self, size: tuple[int, int], scale: float) -> list[overlay.Overlay]:
        panel = self._store.panel
        if panel and () not in self._folded:
            self._folded[()] = size[0] < _NARROW
        state = self._opened, self._focus, self._selection, self._held, self._first_row
        source = panel, size, scale, self._folded.copy(), state
        if source != self._made_from:
            self._made_from = source
            self._overlays = self._lay_out(size, scale) if panel else []
            self._rows = self._rows if panel else []
        return self._overlays

    def covers(self, pointer: Pixel) -> bool:
        left, top, right, bottom = self._area
        return bool(self._rows) and left <= pointer[0] < right and top <= pointer[1] < bottom

    def press(self, pointer: Pixel) -> bool:
        row = self._row_at(pointer[1]) if self.covers(pointer) else None
        self._focus, self._held = None, row
        if row is None:
            return self.covers(pointer)
        if row.kind == "group":
            self._folded[row.key] = row.state
        elif row.kind == "option":
            self._store.edit(row.key, row.label)
            self._opened = None
        elif row.kind in _FOCUSABLE:
            self._take_focus(row.key)
            self._activate(row.key)
        self.drag(pointer)
        return True

    def drag(self, pointer: Pixel) -> None:
        row = self._held
        if not row or not (now := self._store.panel.get(row.key)):
            return
        left = self._area[0] + 1 + painting.PADDING + row.indent + 6
        right = self._area[2] - 1 - painting.PADDING - 6
        share = min(max((pointer[0] - left) / max(right - left, 1), 0), 1)
        if row.kind == "slider":
            self._store.edit(row.key, now["low"] * (1 - share) + now["high"] * share)
        elif row.kind == "channel":
            levels = bytearray.fromhex(now["value"][1:])
            levels[row.state] = round(255 * share)
            self._store.edit(row.key, f"#{levels.hex()}")

    def release(self) -> None:
        self._held = None

    def scroll(self, notches: float) -> None:
        self._first_row = max(0, self._first_row + (-2 if notches > 0 else 2 if notches else 0))

    def key(self, name: str, *, shift: bool, command: bool) -> bool:
        """A text takes every key. Other controls take only their own, so that a game goes on."""
        number = self._focus
        if number is None or not (now := self._store.panel.get(number)):
            return False
        if name == "escape" or (name == "enter" and now["kind"] == "text"):
            self._focus = self._opened = None
        elif name == "tab":
            order = [row.key for row in self._all_rows(_WIDTH) if row.kind in _FOCUSABLE] or [
                number
            ]
            at = order.index(number) if number in order else 0
            self._take_focus(order[(at + (-1 if shift else 1)) % len(order)])
        elif now["kind"] == "text":
            self._edit_text(now["value"], name, command)
        elif now["kind"] == "slider" and name in (*_STEPS, "home", "end"):
            low, high = now["low"], now["high"]
            moved = now["value"] + _STEPS.get(name, 0) * (now["step"] or (high - low) / 100)
            self._store.edit(
                number, {"home": low, "end": high}.get(name, min(max(moved, low), high))
            )
        elif now["kind"] == "choice" and name in ("up", "down"):
            at = now["options"].index(now["value"]) - _STEPS[name]
            self._store.edit(number, now["options"][min(max(at, 0), len(now["options"]) - 1)])
        elif now["kind"] != "slider" and name in ("space", "enter"):
            self._activate(number)
        else:
            return False
        return True

    def type(self, characters: str) -> None:
        now = self._store.panel.get(self._focus or 0)
        if self._focus and now and now["kind"] == "text":
            start, end = self._selection
            text = (now["value"][:start] + characters + now["value"][end:])[:LONGEST_TEXT]
            self._store.edit(self._focus, text)
            self._selection = (min(start + len(characters), len(text)),) * 2

    def _edit_text(self, text: str, name: str, command: bool) -> None:
        start, end = self._selection
        places = {
            "left": max(end - 1, 0),
            "right": min(end + 1, len(text)),
            "home": 0,
            "end": len(text),
        }
        if name in places:
            self._selection = places[name], places[name]
        elif name in ("backspace", "delete"):
            if start == end:
                self._selection = (places["left"], end) if name == "backspace" else (end, end + 1)
            self.type("")
        elif command and name == "a":
            self._selection = 0, len(text)
        elif command and name == "v":
            self.type(" ".join(self._clipboard().splitlines()))

    def _take_focus(self, number: int) -> None:
        self._focus, now = number, self._store.panel.get(number)
        end = len(now["value"]) if now and now["kind"] == "text" else 0
        self._selection = end, end

    def _activate(self, number: int) -> None:
        now = self._store.panel.get(number, {"kind": None})
        if now["kind"] in ("button", "checkbox"):
            self._store.edit(number, not now.get("value"))
        elif now["kind"] in ("choice", "color"):
            self._opened = None if self._opened == number else number

    def _row_at(self, y: float) -> Row | None:
        bottom = self._area[1] + _RIM
        for row in self._rows:
            bottom += row.height
            if y < bottom:
                return row
        return None

    def _all_rows(self, width: int) -> Iterator[Row]:
        """Those that are not folded away, with each group's together."""
        contents: dict[tuple[str, ...], list[Any]] = {(): []}
        for number, description in self._store.panel.items():
            path = description["groups"]
            for depth in range(1, len(path) + 1):
                if path[:depth] not in contents:
                    contents[path[:depth]] = []
                    contents[path[: depth - 1]].append(path[:depth])
            contents[path].append((number, description))

        def rows_of(path: tuple[str, ...]) -> Iterator[Row]:
            is_open, indent = not self._folded.get(path), painting.INDENT * max(len(path) - 1, 0)
            label = path[-1] if path else "Controls"
            yield Row("group", path, label, painting.HEIGHTS["group"], indent, {}, is_open)
            for item in contents[path] if is_open else ():
                if isinstance(item[0], int):
                    yield from self._control_rows(item[0], item[1], indent, width)
                else:
                    yield from rows_of(item)

        return rows_of(())

    def _control_rows(
        self, number: int, now: Description, indent: int, width: int
    ) -> Iterator[Row]:
        kind, is_open, has_focus = now["kind"], number == self._opened, number == self._focus
        height = painting.HEIGHTS.get(kind, painting.USUAL_HEIGHT)
        state: Any = is_open
        if kind == "note":
            state = painting.wrapped(now["value"], width - 2 * painting.PADDING - indent)
            height = painting.LINE * len(state) + 6
        elif kind == "text":
            state = has_focus and self._selection
        elif kind == "button":
            state = bool(self._held and self._held.key == number)
        yield Row(kind, number, now["label"], height, indent, now, state, has_focus)
        for name in now["options"] if is_open and kind == "choice" else ():
            yield Row(
                "option", number, name, painting.HEIGHTS["option"], indent, {}, name == now["value"]
            )
        for index in range(3) if is_open and kind == "color" else ():
            yield Row("channel", number, "", painting.HEIGHTS["channel"], indent, now, index)

    def _lay_out(self, size: tuple[int, int], scale: float) -> list[overlay.Overlay]:
        width = max(min(96 if self._folded[()] else _WIDTH, size[0] - 2 * _MARGIN), 64)
        title, *rest = self._all_rows(width)
        below = max(_ROOM_BELOW, 0.55 * size[1] if size[0] < _NARROW else 0)  # for the picture
        room = size[1] - _MARGIN - below - 2 * _RIM - title.height
        self._first_row = min(self._first_row, len(rest) - _count_within(rest[::-1], room))
        self._rows = [
            title,
            *rest[self._first_row :][: _count_within(rest[self._first_row :], room)],
        ]
        height = sum(row.height for row in self._rows) + 2 * _RIM
        left, right = size[0] - _MARGIN - width - 2, size[0] - _MARGIN
        self._area = left, _MARGIN, right, _MARGIN + height
        boxes: list[overlay.Overlay] = [
            overlay.rect((left, _MARGIN), (width + 2, height), painting.EDGE, 6),
            overlay.rect((left + 1, _MARGIN + 1), (width, height - 2), painting.BACKGROUND, 5),
            *self._tile_boxes(width, scale),
        ]
        if len(self._rows) <= len(rest):
            start, share = self._first_row / len(rest), (len(self._rows) - 1) / len(rest)
            thumb = (right - 5, _MARGIN + _RIM + (height - 2 * _RIM) * start)
            boxes.append(overlay.rect(thumb, (3, (height - 2 * _RIM) * share), "#9aa3b3", 1.5))
        return boxes

    def _tile_boxes(self, width: int, scale: float) -> Iterator[overlay.Box]:
        """A few rows go into each image, so that a change repaints little and draws stay few."""
        runs: list[list[Row]] = []
        for row in self._rows:
            is_alone = row.kind in _CHANGEABLE or (runs and runs[-1][0].kind in _CHANGEABLE)
            if not runs or is_alone or len(runs[-1]) == _ROWS_PER_TILE:
                runs.append([])
            runs[-1].append(row)
        old, self._tiles, top = self._tiles, [], _MARGIN + _RIM
        for run in runs:
            box = next((box for *made, box in old if made == [run, width * scale]), None)
            if box is None:
                pixels = painting.paint(run, width, scale)
                size = pixels.shape[1] / scale, pixels.shape[0] / scale
                box = overlay.image(Texture(pixels), (0, 0), size, "white")
            self._tiles.append((run, width * scale, box))
            # On whole pixels, or the text would blur.
            x, y = (round(value * scale) / scale for value in (self._area[0] + 1, top))
            yield box._replace(x=x, y=y)
            top += sum(row.height for row in run)


def _count_within(rows: list[Row], room: float) -> int:
    """How many of the first rows fit a height. One that is too tall is still shown."""
    for count, row in enumerate(rows):
        room -= row.height
        if room < 0:
            return max(count, 1)
    return len(rows)
