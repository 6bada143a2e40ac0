"""A package takes from another only what that one's `__init__` lists."""

import ast
import importlib
from pathlib import Path

import petabval

ROOT = Path(petabval.__file__).parent


def trespasses(source, own):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("petabval."):
            _, package, *inner = node.module.split(".")
            if package != own and (ROOT / package).is_dir():
                public = [] if inner else importlib.import_module(node.module).__all__
                yield from (f"{node.module}.{a.name}" for a in node.names if a.name not in public)


def test_packages_keep_out_of_each_others_modules():
    assert list(trespasses("from petabval.hidden.chain import Chain", "repairs"))
    for path in ROOT.glob("*/**/*.py"):
        own = path.relative_to(ROOT).parts[0]
        assert not list(trespasses(path.read_text(encoding="utf-8"), own)), path
