"""The rules that keep the source readable."""

import ast
from pathlib import Path

import stillmesh

ROOT = Path(stillmesh.__file__).parent
TREES = {
    path.relative_to(ROOT).as_posix(): ast.parse(path.read_bytes()) for path in ROOT.rglob("*.py")
}
TUPLE_METHODS = {"_asdict", "_fields", "_make", "_replace"}
# Each has its reason beside it in the source.
ALLOWED_REACHES = {
    ("recording/frame.py", "_frozen"),
    ("screens/web/jupyter/kernel.py", "_recv_callback"),
    ("world/meshes/trimesh_import.py", "_cache"),
}


def is_own(node):
    return isinstance(node.value, ast.Name) and node.value.id in ("self", "cls")


def defined_names(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            yield node.name
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, ast.Attribute) and is_own(node) and isinstance(node.ctx, ast.Store):
            yield node.attr


def test_no_module_reaches_into_the_private_attributes_of_another():
    reaches = set()
    for name, tree in TREES.items():
        known = TUPLE_METHODS | set(defined_names(tree))
        for node in ast.walk(tree):
            if isinstance(node, ast.Attribute) and not is_own(node) and node.attr not in known:
                is_inherited = ast.unparse(node.value) == "super()"
                if node.attr.startswith("_") and not node.attr.endswith("__") and not is_inherited:
                    reaches.add((name, node.attr))
    assert reaches <= ALLOWED_REACHES


def test_every_module_and_class_has_a_docstring():
    bare = [
        (name, getattr(node, "name", ""))
        for name, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Module | ast.ClassDef) and not ast.get_docstring(node)
    ]
    assert bare == []


def test_no_folder_is_a_heap():
    folders = [ROOT, *(path for path in ROOT.rglob("*/") if path.name != "__pycache__")]
    counts = {folder.name: sum(map(Path.is_file, folder.iterdir())) for folder in folders}
    assert {name: count for name, count in counts.items() if count > 16} == {}
