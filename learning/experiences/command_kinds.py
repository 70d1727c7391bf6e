"""What a command is for, and which stack it belongs to."""

import re
from functools import lru_cache
from itertools import accumulate

from harkback.core.records import Trait
from harkback.learning.experiences import shell

CHECKS = ("test", "lint", "types", "ci")
"""These change nothing."""

_RUNNER = (
    r"(?:(?:npm|pnpm|yarn|bun|turbo|nx|make|just|task|mise|rake|cargo|go|mix|dotnet|swift|flutter|deno|composer|mvnw?"
    r"|gradlew?) (?:(?:--filter|-F|-C|-w|--prefix|workspace) \S+ |-\S+ |run |clean )*|(?=\S+\.sh\b))"
)
_TEST_PROGRAMS = (
    r"pytest|unittest|jest|vitest|mocha|rspec|phpunit|ctest|tox|playwright test|python3? manage\.py test|node --test"
)
# For each purpose: the scripts or targets of a runner, and the programs that do nothing else.
_PURPOSES = {
    name: re.compile(rf"(?:{_RUNNER}(?:{targets})|{programs})(?![a-z])")
    for name, targets, programs in (
        ("types", "type-?check|check[-:]types|types", r"mypy|pyright|tsc|ty check|cargo check"),
        ("test", "tests?|e2e|spec|nextest|jest|vitest", _TEST_PROGRAMS),
        ("format", "format|fmt", r"ruff format|black|isort|prettier|gofmt|clang-format"),
        ("lint", "lint|clippy|vet|check", r"ruff check|eslint|flake8|pylint|rubocop|golangci-lint|pre-commit run"),
        ("build", "build|compile|package", r"docker (?:compose )?build|cmake --build|(?:uv|poetry|vite) build|make$"),
        ("reinstall", "reinstall", r"(?:uv tool|pipx) (?:(?:un|re)?install|upgrade)"),
        ("install", "install|ci|setup", r"uv sync|(?:poetry|bundle|pdm) install|(?:uv )?pip3? install -[re]|yarn$"),
        ("generate", "gen|generate|codegen", r"(?:prisma|buf) generate|protoc"),
        ("migrate", "(?:db:)?migrate", r"alembic upgrade|prisma migrate|python3? manage\.py migrate|rails db:migrate"),
        ("serve", "dev|start|serve", r"docker[ -]compose up|uvicorn|flask run|python3? manage\.py runserver"),
        ("deploy", "deploy", r"kubectl apply|helm upgrade|terraform apply|(?:fly|vercel|wrangler|cdk) deploy"),
        ("release", "release|publish", r"twine upload|(?:uv|poetry) publish|gh release create|docker push"),
        ("ci", "ci-local", r"act(?= .*-j)"),
    )
}
_GIT = re.compile(r"git (?:-C \S+ )?(commit|push|submodule(?= update))")
_MANAGERS = {
    "npm": "javascript", "pnpm": "javascript", "yarn": "javascript", "bun": "javascript", "uv": "python",
    "poetry": "python", "pdm": "python", "pipenv": "python", "cargo": "rust",
}  # fmt: skip
_LANGUAGES = _MANAGERS | {
    "python": "python", "python3": "python", "pytest": "python", "pip": "python", "ruff": "python", "mypy": "python",
    "node": "javascript", "npx": "javascript", "go": "go", "mvn": "java", "bundle": "ruby", "dotnet": "csharp",
}  # fmt: skip
_VERBOSITY = re.compile(r" (?:-[vqxs]+|--(?:verbose|quiet|silent|tb|no-header|color)\S*)(?= |$)")


@lru_cache(maxsize=512)
def purpose(part: shell.Part) -> str | None:
    if git := _GIT.match(part.core):
        return git[1]
    return next((name for name, pattern in _PURPOSES.items() if pattern.match(part.core)), None)


def naming_words(part: shell.Part) -> int:
    """How many words, from the program on, say what a command is for: two of `npm test -- a.js`."""
    found = _PURPOSES[name].match(part.core) if (name := purpose(part)) in _PURPOSES else None
    lengths = accumulate(len(word) + 1 for word in (part.program, *part.words[part.start + 1 :]))
    return 1 + sum(length <= found.end() for length in lengths) if found else 1


def quiet(command: str) -> str:
    """Without the options that only change how much is printed."""
    return _VERBOSITY.sub("", command)


def manager(part: shell.Part) -> str | None:
    """The package manager that a command uses on the project itself."""
    first, _, rest = part.text.partition(" ")
    return first if first in _MANAGERS and not re.search(r"^(?:tool|cache|dlx)\b| (?:-g|--global)\b", rest) else None


def stack(command: str) -> dict[Trait, str]:
    traits: dict[Trait, str] = {}
    for part in shell.actions(command):
        if language := _LANGUAGES.get(part.text.partition(" ")[0]) or _LANGUAGES.get(part.program):
            traits["language"] = language
        if name := manager(part):
            traits["package_manager"] = name
    return traits
