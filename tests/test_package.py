import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
FOLDERS = ("core", "indexing", "learning", "memory", "models", "retrieval", "service")


def files(top):
    found = (path for folder in FOLDERS for path in (top / folder).rglob("*") if path.is_file())
    return {path.relative_to(top).as_posix() for path in found if "__pycache__" not in path.parts}


def test_a_build_has_every_file_of_the_tree_and_none_of_an_earlier_build(tmp_path):
    removed = tmp_path / "harkback" / "service" / "operations" / "__init__.py"
    removed.parent.mkdir(parents=True)
    removed.touch()
    command = [sys.executable, "setup.py", "--quiet", "build", "--build-lib", tmp_path]
    subprocess.run(command, cwd=ROOT, check=True)
    # Claude Code takes its plugin from the clone.
    assert files(tmp_path / "harkback") == {name for name in files(ROOT) if "/claude-plugin/" not in name}
