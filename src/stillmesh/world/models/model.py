"""Several meshes that are drawn as one thing."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property, partial
from types import MappingProxyType
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike

from stillmesh.core.arrays import Array, read_only
from stillmesh.core.checks import as_number
from stillmesh.core.tracking import Tracked, snapshot_of
from stillmesh.core.transforms import as_matrices
from stillmesh.world.camera import Camera
from stillmesh.world.instances.part import Deformation, Item, Part
from stillmesh.world.lighting import PointLight, SpotLight, Sun
from stillmesh.world.materials.material import Material
from stillmesh.world.meshes.geometry import Geometry, Topology, extras_of
from stillmesh.world.meshes.lod import Lod, map_meshes, with_levels
from stillmesh.world.meshes.mesh import Mesh, mesh_from
from stillmesh.world.models.bounds import exact_bounds
from stillmesh.world.models.builder import RigBuilder, matrices_of
from stillmesh.world.models.clips import Animation
from stillmesh.world.models.deforming import DeformBounds, deformed_positions
from stillmesh.world.models.overrides import check_matrix, check_overrides, listing
from stillmesh.world.models.pose import Pose, RestPose
from stillmesh.world.models.rig import Deformer, Rig, to_world
from stillmesh.world.scene.snapshot import SceneIdentity
from stillmesh.world.scene.storage.row_log import FrozenRows
from stillmesh.world.scene.storage.row_store import fixed_rows, fixed_scene

Light: TypeAlias = Sun | PointLight | SpotLight
_Part: TypeAlias = "Mesh | Geometry | Lod | Model"
# For each name, the material of every leaf that any variant changes.
Variants: TypeAlias = Mapping[str, Mapping[int, Material]]

# With more rows than this, a model keeps its placements on the GPU, as a scene does.
_RESIDENT_ABOVE = 64


class Model(Tracked[RestPose]):
    """Meshes that are drawn as one thing: a file from `sm.load`, or parts of several materials.

    It follows its meshes, so their edits show in the next frame.

    Args:
        parts: Meshes, geometries, LOD chains or models, each alone or paired with its position or
            its 4x4 matrix. Models bring their links, joints and clips, in the order of the parts;
            a name that is taken already gets '#' and its index added.
    """

    def __init__(self, parts: "Iterable[_Part | tuple[_Part, ArrayLike]]") -> None:
        if not isinstance(parts, Iterable) or isinstance(parts, str):
            raise TypeError(
                f"parts is {parts!r:.60}, expected a list of meshes. Files are opened with sm.load."
            )
        builder = RigBuilder()
        origin = None
        meshes: dict[Geometry, Mesh] = {}
        for index, entry in enumerate(parts):
            placed = isinstance(entry, tuple | list) and len(entry) == 2
            part, place = entry if placed else (entry, np.eye(4))  # type: ignore[misc]
            if not isinstance(part, Mesh | Geometry | Lod | Model):
                raise TypeError(
                    f"parts[{index}] is {entry!r:.60}, expected a Mesh, Geometry, Lod or Model, "
                    "alone or paired with a position or a 4x4 matrix."
                )
            name = f"the place of parts[{index}]"
            matrix = check_matrix(as_matrices(place, name), name)
            if isinstance(part, Model):
                builder.add_model(part._leaves, part._rig, part._animations, matrix)
                continue
            if isinstance(part, Geometry):
                part = meshes.setdefault(part, mesh_from(part))
            if origin is None:
                origin = builder.add_node(None)
            builder.add_part(part, origin, matrix)
        self._assemble(builder.leaves, builder.rig(), builder.animations)

    def _assemble(
        self, leaves: Sequence[Mesh | Lod], rig: Rig, animations: Sequence[Animation] = ()
    ) -> None:
        """`rig.layout.item` indexes `leaves`. A mesh is listed once for each way that it bends."""
        self._leaves, self._rig, self._animations = leaves, rig, tuple(animations)
        self._clips: dict[Any, Animation] = {c.name: c for c in reversed(animations) if c.name}
        self._cameras: tuple[Camera, ...] = ()
        self._lights: tuple[Light, ...] = ()
        self._variants: Variants = {}
        with np.errstate(all="ignore"):
            self._rows, _, self._skins = rig.place(to_world(rig.rest[None], rig.generations))
        self._identity = SceneIdentity()
        self._stored: FrozenRows | None = None
        # The rest pose of each deforming item, with the id of the geometry that it was made for.
        self._rest_poses: dict[int, tuple[int, Deformation]] = {}
        self._deform_bounds: dict[int, DeformBounds] = {}  # by geometry id
        self._bounds: tuple[RestPose, Array] | None = None
        for leaf in leaves:
            self._follow(leaf)

    @property
    def bounds(self) -> Array:
        """The exact (2, 3) minimum and maximum of the vertices, with no clip playing."""
        frozen = self._freeze()
        if self._bounds is None or self._bounds[0] is not frozen:
            self._bounds = frozen, exact_bounds(frozen, self._rig.unbounded)
        return self._bounds[1]

    @property
    def triangle_count(self) -> int:
        """How many triangles there are, counting each instance and a LOD chain's finest level."""
        return self._count("triangles")

    @property
    def meshes(self) -> tuple[Mesh, ...]:
        """Each of its meshes once. Edit one, or assign its material, to change the model."""
        chains = (leaf.meshes if isinstance(leaf, Lod) else (leaf,) for leaf in self._leaves)
        return tuple(dict.fromkeys(mesh for chain in chains for mesh in chain))

    @property
    def animations(self) -> tuple[Animation, ...]:
        """The file's clips in its order, each with a `name` and a `duration` in seconds."""
        return self._animations

    @property
    def cameras(self) -> tuple[Camera, ...]:
        """The file's cameras, in the model's space."""
        return self._cameras

    @property
    def lights(self) -> tuple[Light, ...]:
        """The file's lights, exposed for `Lighting(lights=...)`. Suns come first, by brightness."""
        return self._lights

    @property
    def variants(self) -> tuple[str, ...]:
        """The names of the file's sets of materials, which `with_variant` takes."""
        return tuple(self._variants)

    @cached_property
    def nodes(self) -> Mapping[str, Array]:
        """The read-only 4x4 local matrix of each node at rest, by the names that `pose` takes."""
        rest = read_only(self._rig.rest.copy())
        return MappingProxyType({name: rest[node] for name, node in self._rig.names.items()})

    @cached_property
    def joints(self) -> Mapping[str, tuple[float, float]]:
        """The (low, high) of each joint that `pose` takes, in file order; infinite if unlimited.

        These are the hinges and sliders that mimic no other joint, in radians and in the file's
        unit of length.
        """
        coordinates = self._rig.kinematics.coordinates
        return MappingProxyType({each.name: (each.low, each.high) for each in coordinates})

    @cached_property
    def links(self) -> tuple[str, ...]:
        """The names of a robot's links or bodies, or of another model's nodes, in file order."""
        return tuple(self._rig.names)

    def pose(
        self,
        clip: str | int | None = None,
        time: float = 0,
        *,
        nodes: Mapping[str, ArrayLike] | None = None,
        loop: bool = True,
        joints: Mapping[str, float] | ArrayLike | None = None,
        links: Any = None,
        ids: ArrayLike | None = None,
    ) -> Pose:
        """The model at one moment: a drawable with `bounds`, which uploads no geometry.

        Args:
            clip: A name, an index or one of `animations`. None leaves the nodes at rest.
            time: Seconds into the clip.
            nodes: 4x4 local matrices by node name, which replace the clip's or the resting ones.
            loop: Whether time wraps around the clip's duration. Otherwise its ends are held.
            joints: Values by name, or (J,) in the order of `joints`. They are not held to their
                limits. A joint that is left out is 0, or at MJCF's `qpos0`.
            links: (L, 4, 4) matrices in the model's space, in the order of `links`, or an `MjData`.
                They place every link, so they go without a clip, nodes or joints.
            ids: (L,) ids, one for each link, for id images and `pick`. A draw's own id wins.
        """
        animation = None if clip is None else self._find_clip(clip)
        time = as_number(time, "time")
        if loop and animation is not None and animation.duration > 0:
            time %= animation.duration
        if nodes is None and joints is None and links is None and ids is None:
            return Pose(self, animation, time, None)
        return Pose(
            self, animation, time, check_overrides(self._rig, clip, nodes, joints, links, ids)
        )

    def with_lod(self, pixels: float = 1) -> "Model":
        """This model with automatic levels of detail, as `Lod.auto` builds them.

        It follows the same meshes and is posed as before. Skinned and morphed meshes keep their
        one level.

        Args:
            pixels: How far the surface, or a pattern on it, may move in the picture.
        """
        rigid = set(range(len(self._leaves))) - {each.item for each in self._rig.deformers}
        chains = with_levels([self._leaves[item] for item in sorted(rigid)], pixels)
        replaced = dict(zip(sorted(rigid), chains, strict=True))
        return self._with_leaves([replaced.get(i, leaf) for i, leaf in enumerate(self._leaves)])

    def with_materials(self, **fields: Any) -> "Model":
        """This model with these fields of every `Material` replaced, such as `color="red"`.

        It shares the geometry and is posed as before. Its meshes are its own, so later edits to
        either model leave the other alone.
        """
        known = [field.name for field in dataclasses.fields(Material)]
        if unknown := [name for name in fields if name not in known]:
            raise TypeError(f"{unknown[0]!r} is no field of Material. Use: {', '.join(known)}.")
        # Checked once, so that an image becomes one texture for all the materials.
        checked = Material(**fields)
        values = {name: getattr(checked, name) for name in fields}

        @cache
        def restyle(mesh: Mesh) -> Mesh:
            own = mesh.copy()
            own.material = dataclasses.replace(mesh.material, **values)
            return own

        model = self._with_leaves(
            [map_meshes(x, restyle) if isinstance(x, Lod) else restyle(x) for x in self._leaves]
        )
        model._variants = {
            name: {leaf: dataclasses.replace(each, **values) for leaf, each in materials.items()}
            for name, materials in self._variants.items()
        }
        return model

    def with_variant(self, name: str) -> "Model":
        """This model in one of its `variants`.

        It shares the geometry and is posed as before. Its meshes are its own.
        """
        if not isinstance(name, str) or name not in self._variants:
            raise ValueError(
                f"variant is {name!r:.80}, but the model's variants are: {listing(self.variants)}."
            )

        @cache
        def restyle(material: Material | None, mesh: Mesh) -> Mesh:
            own = mesh.copy()
            own.material = material or mesh.material
            return own

        leaves: list[Mesh | Lod] = []
        for number, leaf in enumerate(self._leaves):
            change = partial(restyle, self._variants[name].get(number))
            leaves.append(map_meshes(leaf, change) if isinstance(leaf, Lod) else change(leaf))
        return self._with_leaves(leaves)

    @classmethod
    def from_mujoco(cls, model: Any) -> "Model":
        """Copy a `mujoco.MjModel`: its visible geoms, materials, textures and cameras.

        Its links are the bodies, so `pose(links=data)` shows an `MjData`. Planes are drawn, but
        lie outside `bounds`.
        """
        from stillmesh.world.models.mujoco_import.bodies import read_mujoco

        leaves, rig, cameras = read_mujoco(model)
        return assemble_model(leaves, rig, (), cameras, (), cls)

    def _with_leaves(self, leaves: Sequence[Mesh | Lod]) -> "Model":
        rest = self._rig, self._animations, self._cameras, self._lights
        return assemble_model(leaves, *rest, type(self), self._variants)

    def _find_clip(self, clip: Any) -> Animation:
        clips = self._animations
        if isinstance(clip, str):
            if clip in self._clips:
                return self._clips[clip]
        elif isinstance(clip, int | np.integer):
            if -len(clips) <= clip < len(clips):
                return clips[clip]
        elif not isinstance(clip, Animation):
            raise TypeError(
                f"clip is {clip!r:.60}, expected a name or an index. Time comes second."
            )
        elif clip in clips:
            return clip
        known = listing([each.name or index for index, each in enumerate(clips)])
        raise ValueError(f"clip is {clip!r}, but the model's clips are: {known}.")

    def _count(self, topology: Topology) -> int:
        uses = np.bincount(self._rig.layout.column("item"), minlength=len(self._leaves)).tolist()
        finest = (_item_of(leaf).levels[0].geometry for leaf in self._leaves)
        return sum(
            count * len(geometry.indices)
            for count, geometry in zip(uses, finest, strict=True)
            if extras_of(geometry).topology == topology
        )

    def _snapshot(self) -> RestPose:
        items: list[Item] = [_item_of(leaf) for leaf in self._leaves]
        known, self._deform_bounds, in_order = self._deform_bounds, {}, []
        for deformer in self._rig.deformers:
            (part,) = items[deformer.item].levels
            geometry = part.geometry
            items[deformer.item] = Part(geometry, part.material, self._at_rest(deformer, geometry))
            bounds = self._deform_bounds.get(geometry.id) or known.get(geometry.id)
            self._deform_bounds[geometry.id] = bounds = bounds or DeformBounds(geometry)
            in_order.append(bounds)
        group = RestPose(items, self._rows, rig=self._rig, deform_bounds=in_order)
        if len(self._rows) > _RESIDENT_ABOVE:
            self._stored = self._stored or fixed_rows(items, self._rows)
            group.resident = fixed_scene(self._identity, self._stored, items)
        return group

    def _at_rest(self, deformer: Deformer, geometry: Geometry) -> Deformation:
        item, skin, targets = deformer
        known = self._rest_poses.get(item)
        if known is None or known[0] != geometry.id:
            joints = None if skin is None else self._skins[skin][0]
            weights = None if targets is None else self._rig.weights[targets].astype(np.float32)
            points = deformed_positions(geometry, joints, weights)
            box = (*points.min(axis=0).tolist(), *points.max(axis=0).tolist())
            known = self._rest_poses[item] = geometry.id, Deformation(box, joints, weights)
        return known[1]

    def __reduce__(self) -> tuple[Any, ...]:
        parts = self._leaves, self._rig, self._animations, self._cameras, self._lights
        return assemble_model, (*parts, type(self), self._variants)

    def __repr__(self) -> str:
        counts = f"{len(self.meshes)} meshes, {self.triangle_count} triangles"
        return f"<Model: {counts}, {len(self._animations)} clips>"


def assemble_model(
    leaves: Sequence[Mesh | Lod],
    rig: Rig,
    animations: Sequence[Animation] = (),
    cameras: Sequence[Camera] = (),
    lights: Sequence[Light] = (),
    cls: type[Model] = Model,
    variants: Variants | None = None,
) -> Model:
    """A model from checked parts, as a file reader has them. `rig.layout.item` indexes `leaves`."""
    model = cls.__new__(cls)
    model._assemble(leaves, rig, animations)
    model._variants = variants or {}
    set_cameras_and_lights(model, cameras, lights)
    return model


def with_meshes(model: Model, change: Callable[[Mesh], Mesh]) -> Model:
    """The same model, with what `change` returns in place of each mesh that is not in a chain."""
    return model._with_leaves([change(x) if isinstance(x, Mesh) else x for x in model._leaves])


def set_cameras_and_lights(
    model: Model, cameras: Sequence[Camera], lights: Sequence[Light]
) -> None:
    """For a reader that needs the model's bounds before it can place them."""
    model._cameras, model._lights = tuple(cameras), tuple(lights)


def parts_at_rest(model: Model) -> tuple[list[Mesh | Lod], Array]:
    """Each placed part and its (R, 4, 4) matrix, for a reader that puts one file inside another."""
    leaves = [model._leaves[item] for item in model._rows.column("item").tolist()]
    return leaves, matrices_of(model._rows)


def _item_of(leaf: Mesh | Lod) -> Item:
    return snapshot_of(cast(Tracked[Item], leaf))
