"""Where a store lives. Hooks call this, so it imports nothing heavy."""

import os


def default_home() -> str:
    if chosen := os.environ.get("HARKBACK_HOME"):
        return os.path.abspath(os.path.expanduser(chosen))
    import platformdirs

    return platformdirs.user_data_dir("harkback", appauthor=False)
