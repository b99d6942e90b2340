"""Time and input since the last frame."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class Requests:
    """What a program has asked of its screen through any of its ticks."""

    pointer_lock: bool = False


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
    _quit: bool = field(default=False, init=False, repr=False)
    _requests: Requests = field(default_factory=Requests, init=False, repr=False, compare=False)

    def lock_pointer(self, locked: bool = True) -> None:
        """Hide the pointer and hold it in the screen, for mouse look with `pointer_delta`.

        It takes hold at the user's next click, and Escape lets go until the click after that.
        """
        self._requests.pointer_lock = bool(locked)

    def quit(self) -> None:
        """End `run` once this frame has been shown."""
        self._quit = True


def link_requests(tick: Tick, requests: Requests) -> None:
    """Make what the program asks through this tick reach its screen."""
    tick._requests = requests


def has_quit(tick: Tick) -> bool:
    return tick._quit
