"""What a host tells its planner, as plain values."""

from typing import NamedTuple


class Capabilities(NamedTuple):
    """The limits and kind of a host's driver."""

    max_size: int  # of a texture or a target, in pixels along a side
    max_samples: int
    software: bool = False  # whether the driver draws on the CPU
    subpixel_bits: int = 4  # of the grid that it moves corners to; OpenGL promises this many
    # Whether a GPU takes flat values from a triangle's last corner at no cost, as software does.
    last_corner_is_free: bool = False
    shifts_points: bool = False  # by an eighth of a pixel to the right and down, as softpipe does


class ShaderReport(NamedTuple):
    """Whether a group of programs, made from one custom shader, compiled."""

    group: int
    error: str | None  # the compiler's log, if the group has failed
