"""The settings of DeepSeek Harness: a copy of the plugin, and a row in the patch that every profile reads."""

import json
import shutil
import subprocess
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from harkback.service import client
from harkback.service.connecting.probe import PATIENCE_S, PROMPT, Probe
from harkback.service.connecting.settings_files import SettingsFile, connecting
from harkback.service.hosts.sessions import PROBE, PROBE_ANSWER
from harkback.service.tools import registry
from harkback.store import Store

BUNDLE = Path(__file__).parent / "data"
_ROW = "harkback"


def manifest(home: str) -> str:
    """What the plugin must know before the service is up."""
    return json.dumps({"home": home, "command": client.command(home), "tools": registry.described()}, indent=2) + "\n"


def files(folder: Path, home: str, *, chosen: bool = False) -> list[SettingsFile]:
    """The plugin, its manifest and the patch. The first is a copy, as the package moves when Python is upgraded."""
    plugin, described = folder / "harkback" / "plugin.mjs", folder / "harkback" / "manifest.json"
    entry = json.dumps(
        {"insert": [{"id": _ROW, "name": str(plugin), "config": {"manifest": str(described)}}]}, ensure_ascii=False
    )
    return [
        SettingsFile(plugin, lambda _: (BUNDLE / plugin.name).read_text("utf-8"), lambda _: "", own=True),
        SettingsFile(described, lambda _: manifest(home), lambda _: "", own=True),
        SettingsFile(folder / "cordis.patch.yml", partial(_with_entry, entry), _without_entry),
    ]


def installed_home(described: SettingsFile) -> str | None:
    try:
        return str(json.loads(described.text())["home"])
    except (ValueError, KeyError, TypeError):
        return None


def refresh(store: Store) -> None:
    """After an upgrade, bring the installed plugin and its tools up to date."""
    if place := store.serving.connected().get("dsh"):
        plugin, described, _ = files(Path(place.folder), str(store.home))
        if installed_home(described) == str(store.home):
            for edit in filter(None, map(connecting, (plugin, described))):
                edit.apply()


def drive(node: str, plugin: Path, described: Path, steps: list[dict[str, Any]], timeout_s: float) -> Any:
    """Send prompts through the plugin under Node.js. Returns the text and the time of each."""
    job = json.dumps({"plugin": str(plugin), "config": {"manifest": str(described)}, "steps": steps})
    done = subprocess.run(
        [node, str(BUNDLE / "drive.mjs")], input=job, capture_output=True, encoding="utf-8", timeout=timeout_s
    )
    if done.returncode:
        raise ValueError(next((line for line in done.stderr.splitlines() if "Error" in line), done.stderr[-200:]))
    return json.loads(done.stdout)


def probes(plugin: SettingsFile, described: SettingsFile, patch: SettingsFile) -> dict[str, Probe]:
    return {"plugin": partial(_probe, plugin, described, patch)}


def _probe(plugin: SettingsFile, described: SettingsFile, patch: SettingsFile) -> str:
    if not patch.is_connected():
        raise ValueError(f"{patch.path} has no row for the plugin")
    for file in (plugin, described):
        if not file.is_current():
            raise ValueError(f"{file.path} is missing, changed, or belongs to another store or installation")
    node = shutil.which("node")
    if not node or subprocess.run([node, "-e", "process.getBuiltinModule('fs')"], capture_output=True).returncode:
        return "Its files are in place. Without Node.js 20.16 or later it can be run only by the host."
    (step,) = drive(node, plugin.path, described.path, [{"header": {"id": PROBE}, "prompt": PROMPT}], PATIENCE_S)
    if step["text"] != PROBE_ANSWER:
        raise ValueError("The plugin loads, but gets no answer")
    return f"A prompt was answered in {step['ms']:.0f} ms."


# The patch is edited as text, as it holds comments and `!!js` expressions that no round trip would keep.


def _entries(text: str) -> yaml.SequenceNode | None:
    try:
        root = yaml.compose(text, yaml.SafeLoader)
    except yaml.YAMLError as error:
        raise ValueError(" ".join(str(error).split()[:30])) from None
    if root is None or (isinstance(root, yaml.ScalarNode) and not root.value):
        return None
    if not isinstance(root, yaml.SequenceNode):
        raise ValueError("it is not a list of patch entries")
    return root


def _field(node: yaml.Node, name: str) -> Any:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return next((value.value for key, value in pairs if key.value == name), None)


def _ours(root: yaml.SequenceNode | None) -> yaml.Node | None:
    for entry in root.value if root else ():
        rows = _field(entry, "insert")
        if isinstance(rows, list) and any(_field(row, "id") == _ROW for row in rows):
            if len(rows) > 1:
                raise ValueError(f"the row {_ROW} shares an `insert` with others; give it one of its own")
            found: yaml.Node = entry
            return found
    return None


def _end(node: yaml.Node) -> int:
    """Where a node's own text ends. A block's mark runs on over the comments that follow it."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        return _end(node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1])
    return int(node.end_mark.index)


def _with_entry(entry: str, text: str) -> str:
    root = _entries(text)
    if ours := _ours(root):
        new = text[: ours.start_mark.index] + entry + text[_end(ours) :]
    elif root and root.flow_style and root.value:
        new = f"{text[: _end(root.value[-1])]}, {entry}{text[_end(root.value[-1]) :]}"
    else:
        if root and root.flow_style:
            text, root = text[: root.start_mark.index] + text[root.end_mark.index :].removeprefix("\n"), None
        end = root.end_mark.index if root else len(text)
        before = text[:end] if text[:end].endswith("\n") or not end else f"{text[:end]}\n"
        new = f"{before}{' ' * (root.start_mark.column if root else 0)}- {entry}\n{text[end:]}"
    _entries(new)
    return new


def _without_entry(text: str) -> str:
    root = _entries(text)
    if root is None or (ours := _ours(root)) is None:
        return text
    place, start, end = root.value.index(ours), ours.start_mark.index, _end(ours)
    if not root.flow_style:
        start = text.rfind("\n", 0, text.rfind("-", 0, start)) + 1
        end = text.find("\n", end) + 1 or len(text)
    elif place:
        start = _end(root.value[place - 1])
    elif len(root.value) > 1:
        end = root.value[1].start_mark.index
    new = text[:start] + text[end:]
    # The host refuses a patch that holds only comments.
    return "" if not new.strip() else new if _entries(new) else f"{new}[]\n"
