import json
import re
from pathlib import Path

from harkback.core.records import KINDS, STATUSES
from harkback.learning.skills import edit
from harkback.memory.admin import config
from harkback.memory.reports import provenance
from harkback.memory.upkeep import suggestions
from harkback.memory.write import approval_policy
from harkback.service.console.site import STATIC

CHINESE = json.loads((STATIC / "zh.json").read_text("utf-8"))
SERVICE = json.loads((STATIC / "zh-service.json").read_text("utf-8"))
SCRIPTS = "\n".join(path.read_text("utf-8") for path in STATIC.rglob("*.js"))
LIBRARY = "\n".join(
    path.read_text("utf-8")
    for folder in (Path(approval_policy.__file__).parent.parent, Path(edit.__file__).parent.parent)
    for path in folder.rglob("*.py")
)


def in_the_pages():
    return set(re.findall(r'\bt\(\s*"([^"]+)"', SCRIPTS))


def in_the_settings():
    settings = config.defaults()
    choices = [each.choices for each in settings if each.choices and each.name != "guard_exempt_rules"]
    described = {text for each in settings for text in (each.explanation, each.unit, each.group) if text}
    return described.union(*choices)


def in_records():
    actions = re.findall(r'(?:writer\.change\([\w.]+, |action=|action: str = )"([a-z ]+)"', LIBRARY)
    waits = re.findall(r'"(it [^"]+|manual mode)"', Path(approval_policy.__file__).read_text("utf-8"))
    return {*KINDS, *STATUSES, *actions, *waits, *suggestions._REASONS.values(), *provenance._SHOWN_FIELDS}


def test_no_text_lacks_its_chinese():
    wanted = in_the_pages() | in_the_settings() | in_records()
    assert {"Settings", "characters", "it is an instruction", "forget"} <= wanted
    assert sorted(wanted - CHINESE.keys()) == []


def test_no_sentence_outlives_its_english():
    known = in_the_pages() | in_the_settings()
    assert [text for text in CHINESE if " " in text and text not in known and text not in LIBRARY] == []


def test_a_translation_fills_in_the_same_values():
    for english, chinese in CHINESE.items():
        assert set(re.findall(r"\{\w+\}", english)) == set(re.findall(r"\{\w+\}", chinese)), english
    for english, chinese in SERVICE.items():
        assert set(re.findall(r"\{\w+\}", english)) >= set(re.findall(r"\{\w+\}", chinese)), english


def test_no_script_turns_text_into_markup():
    assert not re.findall(r"innerHTML|outerHTML|insertAdjacentHTML|DOMParser|document\.write|\beval\(", SCRIPTS)
