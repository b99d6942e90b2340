"""Lets frames and drawables show a live view when they are a notebook cell's last value.

A view takes a screen, which the layers below may not import. So the methods that notebooks look
for are attached from here, when the package is imported.
"""

from importlib.util import find_spec
from typing import Any

from stillmesh.errors import Error


def display_in_notebooks(*classes: Any) -> None:
    for cls in classes:
        cls._ipython_display_, cls._repr_mimebundle_ = _ipython_display_, _repr_mimebundle_


def _ipython_display_(what: Any) -> None:
    """IPython tries this first, and takes `NotImplementedError` as its cue to try the other."""
    from stillmesh.screens.web.jupyter.kernel import running_shell
    from stillmesh.screens.web.jupyter.notebook import display_view

    if not (running_shell() and find_spec("anywidget")):
        raise NotImplementedError
    display_view(what)


def _repr_mimebundle_(what: Any, **_: Any) -> Any:
    """A live view of `what`, or without the notebook extra, text that says how to get one."""
    from stillmesh.screens.web.jupyter.notebook import view_of

    try:
        return view_of(what)
    except Error as error:
        return {"text/plain": f"{what!r}\n{error}"}
