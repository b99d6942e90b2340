"""Time and input since the last frame."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from stillmesh.recording.picking.search import Hit
from stillmesh.screens.shown import Pixel, ShownFrame
from stillmesh.world.camera import Camera

if TYPE_CHECKING:
    from stillmesh.screens.controls.store import ControlStore
    from stillmesh.screens.controls.ui import Ui


class Requests:
    """What a program has asked of its screen through any of its ticks, and may yet ask."""

    def __init__(self) -> None:
        self.pointer_lock = False
        self.controls: ControlStore | None = None  # made at the first `tick.ui`
        # The last frame, if it had no camera. It is framed only if `tick.camera` is read.
        self.unframed: ShownFrame | None = None


class _ScreenLink:
    """A tick's ties to its screen, and the answers that it works out only when asked."""

    def __init__(self, requests: Requests | None = None) -> None:
        self.requests = requests or Requests()
        self.camera: Camera | None = None
        self.clicked_on: ShownFrame | None = None
        self.hit: Hit | None = None
        self.ui: Ui | None = None

    def __reduce__(self) -> Any:
        """A copied or pickled tick belongs to no screen."""
        return _ScreenLink, (), {"camera": self.camera, "hit": self.hit}


@dataclass(slots=True, kw_only=True)
class Tick:
    """What `poll` returns, and what `run` passes to `update`.

    Attributes:
        time: Seconds since the screen's first tick.
        dt: Seconds since the last tick.
        index: How many ticks came before this one.
        size: The screen's (width, height) in logical pixels.
        keys: The keys and mouse buttons that are down, such as "w", "space" and "mouse_left".
        pressed: Those that went down since the last tick, however briefly.
        released: Those that came up since the last tick.
        pointer: (x, y) in logical pixels from the top left.
        pointer_delta: How far it moved since the last tick.
        pointer_locked: Whether the lock that `lock_pointer` asks for holds now.
        wheel: Notches turned since the last tick; away from the user is positive.
        click: The pixel of a click or tap, in one tick; otherwise None. A drag is no click, nor is
            one on a control or while the pointer is locked.
    """

    time: float = 0.0
    dt: float = 0.0
    index: int = 0
    size: tuple[int, int] = (0, 0)
    keys: frozenset[str] = frozenset()
    pressed: frozenset[str] = frozenset()
    released: frozenset[str] = frozenset()
    pointer: tuple[float, float] = (0.0, 0.0)
    pointer_delta: tuple[float, float] = (0.0, 0.0)
    pointer_locked: bool = False
    wheel: float = 0.0
    click: tuple[float, float] | None = None
    _quit: bool = field(default=False, init=False, repr=False)
    _link: _ScreenLink = field(default_factory=_ScreenLink, init=False, repr=False, compare=False)

    @property
    def camera(self) -> Camera:
        """The camera of the viewer that acted last.

        Before any has, it is the newest viewer's, or else `orbit_start`, or else the one that
        frames the last frame shown.
        """
        link = self._link
        if link.camera is None:
            unframed = link.requests.unframed
            link.camera = unframed.main_camera if unframed else Camera.framing([[-1] * 3, [1] * 3])
        return link.camera

    @property
    def clicked(self) -> Hit | None:
        """What lay under `click` in the frame that its viewer saw, or None."""
        link = self._link
        if self.click and link.clicked_on:
            link.hit, link.clicked_on = link.clicked_on.pick(self.click), None
        return link.hit

    @property
    def ui(self) -> "Ui":
        """Sliders, buttons and other controls, shown on this tick's screen with its next frame."""
        link = self._link
        if link.ui is None:
            from stillmesh.screens.controls.store import ControlStore
            from stillmesh.screens.controls.ui import Ui

            link.requests.controls = link.requests.controls or ControlStore()
            link.ui = Ui(link.requests.controls)
        return link.ui

    def lock_pointer(self, locked: bool = True) -> None:
        """Hide the pointer and hold it in the screen, for mouse look with `pointer_delta`.

        It takes hold at the user's next click, and Escape lets go until the click after that.
        """
        self._link.requests.pointer_lock = bool(locked)

    def quit(self) -> None:
        """End `run` once this frame has been shown."""
        self._quit = True


def link_tick(
    tick: Tick,
    requests: Requests,
    camera: Camera | None,
    click: tuple[Pixel, ShownFrame | None] | None,
) -> None:
    """Tie a tick to its screen. With a click, its camera and size are those that the user saw."""
    link = tick._link
    link.requests, link.camera = requests, camera
    if click:
        tick.click, link.clicked_on = click
    if shown := link.clicked_on:
        link.camera, tick.size = shown.main_camera, shown.size


def known_camera(tick: Tick) -> Camera | None:
    """`tick.camera`, or None where that would be a mere framing."""
    return tick._link.camera


def has_quit(tick: Tick) -> bool:
    return tick._quit
