"""Fails if a folder imports from one that is not below it."""

import ast
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).parent.parent
LEVELS = {
    "core": 0, "models": 1, "indexing": 2, "retrieval": 3, "memory": 4, "learning": 5, "api": 6, "service": 7,
    "benchmarks": 7,
}  # fmt: skip


def imported_folders(path: Path) -> Iterator[tuple[int, str]]:
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                package, folder, *_ = f"{prefix}{alias.name}.".split(".")
                if package == "harkback":
                    yield node.lineno, folder if folder in LEVELS else "api"


def faults(root: Path) -> Iterator[str]:
    for own, level in LEVELS.items():
        for path in sorted((root / own).rglob("*.py")):
            for line, folder in imported_folders(path):
                # `python -m harkback` has to live in the top package, and nothing imports it.
                if LEVELS[folder] > level and path.name != "__main__.py":
                    yield f"{path.relative_to(root)}:{line}: {own} must not import {folder}\n"


if __name__ == "__main__":
    sys.exit("".join(faults(ROOT)) or None)
