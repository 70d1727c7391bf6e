"""Which language injected text is in."""

import locale
import os
from typing import Literal

Language = Literal["en", "zh"]


def resolve(setting: Literal["auto", "en", "zh"]) -> Language:
    if setting != "auto":
        return setting
    chosen = next(filter(None, map(os.environ.get, ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))), None)
    return "zh" if (chosen or locale.getlocale()[0] or "").lower().startswith(("zh", "chinese")) else "en"
