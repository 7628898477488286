"""What docs/architecture.md says of names."""

import ast
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parent.parent
FOLDERS = "app", "kernels", "migrations", "shapegram", "worker"
SOURCES = {path.resolve() for folder in FOLDERS for path in (ROOT / folder).rglob("*.py")}


def repeated(names):
    return [name for name, count in Counter(names).items() if count > 1]


def test_no_two_classes_share_a_name():
    nodes = (node for path in SOURCES for node in ast.parse(path.read_text()).body)
    assert repeated(node.name for node in nodes if isinstance(node, ast.ClassDef) and node.name[0] != "_") == []


def test_no_two_files_share_a_name():
    assert repeated(path.name for path in SOURCES if path.name[0] != "_" and path.parent.name != "routes") == []
