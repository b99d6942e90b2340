"""How a frame or a model displays itself as a notebook cell's last value."""

from typing import Any

from stillmesh.errors import Error


def mimebundle(what: Any) -> Any:
    """A live view of it, or without the notebook extra, text that says how to get one."""
    from stillmesh.screens.notebook import view_of

    try:
        return view_of(what)
    except Error as error:
        return {"text/plain": f"{what!r}\n{error}"}
