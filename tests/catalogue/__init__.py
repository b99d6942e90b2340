"""The scenes that both hosts must draw alike at `SIZE`. Every visual feature has one."""

from catalogue.clouds import *  # noqa: F403
from catalogue.drawing import *  # noqa: F403
from catalogue.lenses import *  # noqa: F403
from catalogue.light import *  # noqa: F403
from catalogue.props import *  # noqa: F403
from catalogue.shading import *  # noqa: F403
