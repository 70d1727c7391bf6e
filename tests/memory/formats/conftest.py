import json

import pytest

from harkback.memory.formats.detect import read
from harkback.memory.formats.items import Conversation, Note, Skipped


class Found:
    """Everything that a path gave, sorted by type."""

    def __init__(self, path, project="shop"):
        self.items = list(read(path, project=project))
        self.notes = [item for item in self.items if isinstance(item, Note)]
        self.drafts = [note.draft for note in self.notes]
        self.texts = [draft.text for draft in self.drafts]
        self.conversations = [item for item in self.items if isinstance(item, Conversation)]
        self.turns = [turn for conversation in self.conversations for turn in conversation.turns]
        self.said = [(turn.role, turn.text) for turn in self.turns]
        self.skipped = [item for item in self.items if isinstance(item, Skipped)]
        self.reasons = [item.reason for item in self.skipped]


@pytest.fixture
def found():
    return Found


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    for variable in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "DSH_HOME", "OPENCLAW_STATE_DIR"):
        monkeypatch.delenv(variable, raising=False)


@pytest.fixture
def write(tmp_path):
    """Write bytes or text as they are, a list as JSON Lines, and a dict as JSON."""

    def write(name, content):
        if isinstance(content, list):
            content = "".join(json.dumps(row) + "\n" for row in content)
        elif isinstance(content, dict):
            content = json.dumps(content, indent=2)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def token():
    return "gh" + "p_" + "Zq7Lm2Xw9Rt4Vb6Nk1Hc8Jd3Fg5Ps0Ya2Ue7"
