"""Where a store lives. Hooks call this, so it imports nothing heavy."""

import os
import sys

_USUAL = {"linux": ".local/share", "darwin": "Library/Application Support"}

ADDRESS = "service.address"
"""The file in a store that holds its running service's port and process id."""


def default_home() -> str:
    if chosen := os.environ.get("HARKBACK_HOME"):
        return os.path.abspath(os.path.expanduser(chosen))
    # Importing platformdirs takes as long as starting Python, so a store in the usual place is found without it.
    usual = os.path.expanduser(f"~/{_USUAL.get(sys.platform)}/harkback")
    if sys.platform in _USUAL and "XDG_DATA_HOME" not in os.environ and os.path.isdir(usual):
        return usual
    import platformdirs

    return platformdirs.user_data_dir("harkback", appauthor=False)
