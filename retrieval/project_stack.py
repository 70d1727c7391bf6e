"""Reads a project's languages, frameworks and package managers from its manifests."""

import os
import re
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path

from harkback.core.records import Trait

Stack = tuple[tuple[Trait, frozenset[str]], ...]

_ALIASES = {
    "js": "javascript", "node": "javascript", "nodejs": "javascript", "node.js": "javascript", "ts": "typescript",
    "py": "python", "python3": "python", "golang": "go", "c#": "csharp", "c++": "cpp", "next.js": "next",
    "nextjs": "next", "vue.js": "vue", "vuejs": "vue", "react.js": "react", "reactjs": "react", "mvn": "maven",
    "spring boot": "spring", "spring-boot": "spring", "ruby on rails": "rails", "pytorch": "torch",
}  # fmt: skip
_PYTHON = "django flask fastapi starlette tornado torch tensorflow streamlit"
_JVM = "spring quarkus micronaut ktor android"
# For each manifest: its languages, the package manager when no lock file names one, and the frameworks to look for.
_MANIFESTS = {
    "package.json": ("javascript typescript", "", "react vue svelte angular next nuxt express nestjs electron astro"),
    "deno.json": ("javascript typescript", "deno", ""),
    "pyproject.toml": ("python", "", _PYTHON),
    "requirements.txt": ("python", "pip", _PYTHON),
    "setup.py": ("python", "pip", _PYTHON),
    "Pipfile": ("python", "pipenv", _PYTHON),
    "environment.yml": ("python", "conda", _PYTHON),
    "Cargo.toml": ("rust", "cargo", "actix axum rocket tauri bevy"),
    "go.mod": ("go", "go", "gin echo fiber"),
    "pom.xml": ("java kotlin", "maven", _JVM),
    "build.gradle": ("java kotlin", "gradle", _JVM),
    "build.gradle.kts": ("java kotlin", "gradle", _JVM),
    "Gemfile": ("ruby", "bundler", "rails sinatra"),
    "composer.json": ("php", "composer", "laravel symfony"),
    "pubspec.yaml": ("dart", "pub", "flutter"),
    "Package.swift": ("swift", "swiftpm", "vapor"),
    "mix.exs": ("elixir", "mix", "phoenix"),
    "CMakeLists.txt": ("c cpp", "", "qt"),
    ".csproj": ("csharp", "nuget", "aspnetcore"),
}
_LOCKS = {
    "package-lock.json": "npm", "pnpm-lock.yaml": "pnpm", "pnpm-workspace.yaml": "pnpm", "yarn.lock": "yarn",
    "bun.lock": "bun", "bun.lockb": "bun", "uv.lock": "uv", "poetry.lock": "poetry", "pdm.lock": "pdm",
}  # fmt: skip
_DECLARED = re.compile(r'"packagemanager"\s*:\s*"([a-z]+)@|\[tool\.(poetry|uv|pdm)\b')
_FRAMEWORKS = frozenset(name for _, _, names in _MANIFESTS.values() for name in names.split())
_PASSED_OVER = frozenset({"node_modules", "vendor", "target", "build", "dist", "venv", "docs", "examples", "tests"})
_MOST_FOLDERS = 60
_WORD = re.compile(r"[a-z][a-z0-9]+")


def canonical(compatibility: Mapping[Trait, str]) -> dict[Trait, str]:
    names = {trait: value.strip().lower() for trait, value in compatibility.items()}
    return {trait: _ALIASES.get(name, name) for trait, name in names.items()}


def stack_of(project: str | None) -> Stack:
    """What a project is known to use. A trait that its manifests leave open is absent, and rules nothing out."""
    if project is None or not (root := Path(project)).is_absolute():
        return ()
    try:
        # A new lock file shows at once in the folder's own time. An edit within a file shows within seconds.
        return _read(root, root.stat().st_mtime_ns, int(time.monotonic() / 10))
    except OSError:
        return ()


def described(project: str | None) -> list[str]:
    """The languages, frameworks and package managers that a project's manifests are sure of."""
    stack = dict(stack_of(project))
    pairs = {frozenset(names.split()) for names, _, _ in _MANIFESTS.values()}
    languages = ["/".join(sorted(pair)) for pair in pairs if pair <= stack.get("language", frozenset())]
    frameworks = stack.get("framework", frozenset()) & _FRAMEWORKS
    return list(dict.fromkeys([*sorted(languages), *sorted(frameworks), *sorted(stack.get("package_manager", ()))]))


def mismatch(compatibility: Mapping[Trait, str], stack: Stack) -> bool:
    return any(trait in compatibility and compatibility[trait] not in values for trait, values in stack)


@lru_cache(maxsize=64)
def _read(root: Path, *_freshness: int) -> Stack:
    found: defaultdict[Trait, set[str]] = defaultdict(set)
    mentioned: set[str] = set()
    for path in _files(root):
        if path.name in _LOCKS:
            found["package_manager"].add(_LOCKS[path.name])
        elif manifest := _MANIFESTS.get(path.name) or _MANIFESTS.get(path.suffix):
            languages, manager, frameworks = manifest
            with path.open(encoding="utf-8", errors="replace") as file:
                text = file.read(200_000).lower()
            words = set(_WORD.findall(text.replace("springframework", "spring")))
            mentioned |= words
            found["language"].update(languages.split())
            found["framework"].update(words.intersection(frameworks.split()))
            found["package_manager"].update(filter(None, [manager, *map("".join, _DECLARED.findall(text))]))
    if found["framework"]:
        # A framework that is not listed here is no mismatch if a manifest names it.
        found["framework"] |= mentioned - _FRAMEWORKS
    return tuple((trait, frozenset(values)) for trait, values in found.items() if values)


def _files(root: Path) -> Iterator[Path]:
    """The files of the root and of the folders up to two below it, where a monorepo keeps its packages."""
    folders = [(root, 0)]
    for folder, depth in folders:
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError:
            continue
        for entry in entries:
            if entry.is_file():
                if entry.name in _LOCKS or entry.name in _MANIFESTS or entry.name.endswith(".csproj"):
                    yield Path(entry)
            elif depth < 2 and len(folders) < _MOST_FOLDERS and entry.name[0] != "." and entry.name not in _PASSED_OVER:
                folders.append((Path(entry), depth + 1))
