"""The arguments that pose a model by hand, checked and copied."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.checks import as_number, as_numbers, require_finite
from stillmesh.core.transforms import AFFINE_SLACK
from stillmesh.world.instances.placements import check_ids
from stillmesh.world.models.rig import Rig

_MOST_NAMES_LISTED = 30
_LAST_ROW = np.array([0.0, 0.0, 0.0, 1.0])


class Overrides(NamedTuple):
    """What one pose sets by hand."""

    nodes: dict[int, Array] | None = None  # local matrices
    joints: Array | None = None  # (J,)
    links: Array | None = None  # (L, 4, 4)
    ids: Array | None = None  # (L,)


def check_overrides(
    rig: Rig, clip: Any, nodes: Any, joints: Any, links: Any, ids: Any
) -> Overrides:
    """The arguments of `Model.pose`."""
    if links is not None:
        if clip is not None or nodes is not None or joints is not None:
            raise ValueError(
                "links was given with a clip, nodes or joints. It places every link: pass it alone."
            )
        links = check_links(rig, links)
        require_finite(links, "links")
    if joints is not None:
        joints = check_joints(rig, joints)
        require_finite(joints, "joints")
    if ids is not None:
        ids = check_ids(ids, "ids").astype(np.uint32)
        if ids.shape != (len(rig.names),):
            raise ValueError(
                f"ids has shape {ids.shape}, expected ({len(rig.names)},): one for each of "
                "model.links. For one id, pass id= to draw."
            )
    return Overrides(None if nodes is None else _check_nodes(rig, nodes), joints, links, ids)


def check_joints(rig: Rig, joints: Any, *, many: bool = False) -> Array:
    """A float64 copy of (J,) joint values, or with `many` of (N, J)."""
    indices = rig.kinematics.indices
    if isinstance(joints, Mapping) and not many:
        values = rig.kinematics.rest.copy()
        for name, value in joints.items():
            if name not in indices:
                known = listing(list(indices))
                raise ValueError(f"joints names {name!r}, but the model's joints are: {known}.")
            values[indices[name]] = as_number(value, f"joints[{name!r}]")
        return values
    values = as_numbers(joints, "joints").astype(np.float64)
    if values.shape[many:] != (len(indices),):
        wanted = f"(N, {len(indices)})" if many else f"({len(indices)},)"
        cure = ""
        if values.shape[-1:] == (len(indices),):
            cure = " One pose is model.pose(joints=), and many are draw_many(model, joints=)."
        raise ValueError(
            f"joints has shape {values.shape}, expected {wanted}: a value for each of "
            f"{listing(list(indices))}.{cure}"
        )
    return values


def check_links(rig: Rig, links: Any, *, many: bool = False) -> Array:
    """A float64 copy of (L, 4, 4) link matrices, or with `many` of (N, L, 4, 4)."""
    if _is_simulation(links):
        links = _from_simulations([links], len(rig.names))[slice(None) if many else 0]
    elif many and isinstance(links, list | tuple) and links and all(map(_is_simulation, links)):
        links = _from_simulations(links, len(rig.names))
    matrices = as_numbers(links, "links").astype(np.float64)
    if many and matrices.shape == (0,):  # an empty list of simulations
        matrices = matrices.reshape(0, len(rig.names), 4, 4)
    if matrices.shape[many:] != (len(rig.names), 4, 4):
        wanted = f"({'N, ' * many}{len(rig.names)}, 4, 4)"
        raise ValueError(
            f"links has shape {matrices.shape}, expected {wanted}: a matrix for each of "
            f"{listing(list(rig.names))}."
        )
    # A NaN passes here, so that one simulation that has diverged does not stop a whole batch.
    if (wrong := np.abs(matrices[..., 3, :] - _LAST_ROW) > AFFINE_SLACK).any():
        where = np.argwhere(wrong)[0, :-1].tolist()
        raise _not_affine(matrices[tuple(where)], f"links{where}")
    return matrices


def check_matrix(value: Any, name: str) -> Array:
    """A float64 copy of one finite, affine 4x4 matrix."""
    matrix = as_numbers(value, name).astype(np.float64)
    if matrix.shape != (4, 4):
        raise ValueError(f"{name} has shape {matrix.shape}, expected (4, 4).")
    require_finite(matrix, name)
    x, y, z, w = matrix[3].tolist()
    if abs(x) + abs(y) + abs(z) + abs(w - 1) > AFFINE_SLACK:
        raise _not_affine(matrix, name)
    return matrix


def listing(names: Sequence[object]) -> str:
    """Names for an error message, cut short if there are many."""
    more = len(names) - _MOST_NAMES_LISTED
    shown = ", ".join(map(repr, names[:_MOST_NAMES_LISTED])) or "none"
    return f"{shown} and {more} more" if more > 0 else shown


def _check_nodes(rig: Rig, nodes: Any) -> dict[int, Array]:
    if not isinstance(nodes, Mapping):
        raise TypeError(f"nodes is {nodes!r:.60}, expected a dict of names and 4x4 matrices.")
    for name in nodes:
        if name not in rig.names:
            known = listing(list(rig.names))
            raise ValueError(f"nodes names {name!r}, but the model's nodes are: {known}.")
    return {rig.names[name]: check_matrix(m, f"nodes[{name!r}]") for name, m in nodes.items()}


def _not_affine(matrix: Array, name: str) -> ValueError:
    return ValueError(
        f"{name} has the last row {matrix[3].tolist()}, expected [0, 0, 0, 1]. "
        "The translation goes in the last column, so perhaps transpose it."
    )


def _is_simulation(value: Any) -> bool:
    """Whether it is an `MjData`, or a wrapper of one. This needs no import of mujoco."""
    return hasattr(value, "xmat") and hasattr(value, "xpos")


def _from_simulations(simulations: Sequence[Any], links: int) -> Array:
    positions = [data.xpos for data in simulations]
    if wrong := set(map(len, positions)) - {links}:
        raise ValueError(
            f"links is an MjData of {wrong.pop()} bodies, but the model has {links} links. "
            "Make the model with sm.Model.from_mujoco, from the MjModel of that data."
        )
    matrices = np.empty((len(simulations), links, 4, 4))
    matrices[..., :3, :3] = np.reshape([data.xmat for data in simulations], (-1, links, 3, 3))
    matrices[..., :3, 3], matrices[..., 3, :] = positions, _LAST_ROW
    if not matrices[:, -1, 0, :3].any(axis=1).all():
        raise ValueError(
            "links is an MjData whose bodies are not placed yet. "
            "Call mujoco.mj_forward(model, data) or mujoco.mj_step first."
        )
    return matrices
