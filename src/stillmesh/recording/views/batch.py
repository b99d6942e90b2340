"""The arguments of `render_many`, checked: which frame and which camera each view has."""

from collections.abc import Iterable
from typing import Any, TypeVar

from stillmesh.core.arrays import Array
from stillmesh.core.checks import as_count, require_type
from stillmesh.recording.frame import Frame, seal
from stillmesh.recording.framing import earlier_camera, with_cameras
from stillmesh.recording.sealed import Recording
from stillmesh.recording.views.cameras import Cameras, check_poses, move_camera
from stillmesh.world.camera import Camera, model_of

_T = TypeVar("_T")


class ViewBatch:
    """The views of one call.

    Attributes:
        recordings: One for all the views, or one for each.
        count: How many views there are.
    """

    def __init__(
        self,
        frames: Any,
        cameras: Any,
        world_to_camera: Any,
        count: Any,
        previous: Any = None,
        previous_camera: Any = None,
    ) -> None:
        given = _one_or_many(frames, "frames", Frame)
        self._cameras = [None] if cameras is None else _one_or_many(cameras, "cameras", Camera)
        self._poses = None if world_to_camera is None else check_poses(world_to_camera)
        lengths = {"frames has": len(given), "cameras has": len(self._cameras)}
        earlier = [] if previous is None else _one_or_many(previous, "previous", Frame)
        self._earlier_cameras: list[Any] = [None]
        if previous_camera is not None:
            self._earlier_cameras = _one_or_many(previous_camera, "previous_camera", Camera)
        if previous is not None:
            lengths["previous has"] = len(earlier)
            lengths["previous_camera has"] = len(self._earlier_cameras)
        self._earlier = [seal(frame) for frame in earlier]
        lengths = {name: length for name, length in lengths.items() if length != 1}
        if self._poses is not None:
            lengths["world_to_camera has"] = len(self._poses)
            if len(self._cameras) > 1:
                raise ValueError(
                    f"cameras has {len(self._cameras)}, but world_to_camera moves one camera. "
                    "Pass one, or leave out world_to_camera."
                )
        if count is not None:
            lengths["count is"] = as_count(count, "count", 0)
        if len(set(lengths.values())) > 1:
            found = ", ".join(f"{name} {length}" for name, length in lengths.items())
            raise ValueError(f"The numbers of views differ: {found}. Give one, or one for each.")
        if all(frame is given[0] for frame in given):
            given = given[:1]
        self.recordings = [seal(frame) for frame in given]
        last = max((p.calls.last_view for each in self.recordings for p in each.passes), default=-1)
        self.count: int = next(iter(lengths.values()), max(last + 1, 1))
        if last >= self.count:
            raise ValueError(
                f"A draw's views holds {last}, but there are only {self.count} views, counted from "
                "0. Pass more frames or cameras or a higher count, or lower views."
            )
        if self._poses is not None and not all(map(self._to_move, range(len(given)))):
            raise ValueError(
                "world_to_camera was given, but there is no camera to move. Pass one as cameras, "
                "for its lens, or give the frame one."
            )

    def recording(self, view: int) -> Recording:
        """The frame of a view, without the rows of other views."""
        return self._whole(view).in_view(view)

    def camera(self, view: int) -> Camera | None:
        """What replaces the camera of a view's first pass."""
        if self._poses is not None and (camera := self._to_move(view)):
            return move_camera(camera, self._poses[view])
        return self._cameras[view % len(self._cameras)]

    def previous(self, view: int) -> tuple[Recording, Camera | None] | None:
        """For flow: a view's previous frame, and what replaces the camera of its first pass."""
        if not self._earlier:
            return None
        earlier = self._earlier[view % len(self._earlier)].in_view(view)
        given = self._earlier_cameras[view % len(self._earlier_cameras)]
        return earlier, earlier_camera(earlier, given, self.camera(view))

    def cameras(self, views: Array, size: tuple[int, int]) -> Cameras | None:
        """The cameras of views whose frames have one pass that draws anything.

        None if `world_to_camera` does not reach that pass, or if a lens bends its picture.
        """
        alike = len(self.recordings) == len(self._cameras) == 1 and self._to_move(0)
        cameras = []
        for view in views[: 1 if alike else None].tolist():
            recording, given = self._whole(view), self._to_move(view)
            ((_, camera),) = with_cameras(recording if given else self.recording(view), given, size)
            if model_of(camera) or (self._poses is not None and camera is not given):
                return None
            cameras.append(camera)
        unmoved = Cameras.of(cameras, size[0] / size[1])
        return unmoved if self._poses is None else unmoved.moved(self._poses[views])

    def _whole(self, view: int) -> Recording:
        return self.recordings[view % len(self.recordings)]

    def _to_move(self, view: int) -> Camera | None:
        return self._cameras[view % len(self._cameras)] or self._whole(view).passes[0].camera


def _one_or_many(value: Any, name: str, kind: type[_T]) -> list[_T]:
    if isinstance(value, kind):
        return [value]
    if not isinstance(value, Iterable) or isinstance(value, str):
        raise TypeError(f"{name} is {value!r:.60}, expected sm.{kind.__name__} or a list of them.")
    values = list(value)
    for index, each in enumerate(values):
        if not isinstance(each, kind):
            require_type(each, f"{name}[{index}]", kind)
    return values
