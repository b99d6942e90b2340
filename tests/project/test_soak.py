"""The long runs are not part of the tests, so a rename could break them unnoticed."""

import ast
import importlib
from pathlib import Path

import pytest

SCRIPTS = sorted(Path(__file__).parents[2].glob("soak/*.py"))


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.name)
def test_all_that_a_soak_script_imports_from_stillmesh_is_there(script):
    found = []
    for node in ast.walk(ast.parse(script.read_bytes())):
        if isinstance(node, ast.Import):
            names = [each.name for each in node.names if each.name.startswith("stillmesh")]
            found += map(importlib.import_module, names)
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("stillmesh"):
            module = importlib.import_module(node.module)
            found += [getattr(module, each.name) for each in node.names]
    assert found
