"""Lets frames and models show a live view when they are a notebook cell's last value.

A view takes a screen, which the layers below may not import. So the method that notebooks look for
is attached from here, when the package is imported.
"""

from typing import Any

from stillmesh.errors import Error


def display_in_notebooks(*classes: Any) -> None:
    for cls in classes:
        cls._repr_mimebundle_ = _repr_mimebundle_


def _repr_mimebundle_(what: Any, **_: Any) -> Any:
    """A live view of `what`, or without the notebook extra, text that says how to get one."""
    from stillmesh.screens.web.notebook import view_of

    try:
        return view_of(what)
    except Error as error:
        return {"text/plain": f"{what!r}\n{error}"}
