"""What the service says reaches a reader of Chinese in Chinese."""

import ast
import re
from pathlib import Path

import pytest
from browsing import click, expect

from harkback.memory import engine

ROOT = Path(engine.__file__).parent.parent
REACHED = (
    "core/settings.py", "core/requests/types.py", "indexing/storage/errors.py", "memory/admin/config.py",
    "memory/admin/purge.py", "memory/review/*.py", "memory/sync/*.py", "memory/upkeep/*.py", "memory/write/*.py",
    "memory/reports/*.py", "learning/llm/*.py", "learning/summaries/*.py", "learning/skills/[eqw]*.py",
)  # fmt: skip
"""The files whose errors a page can show."""
GIVE_REASONS = {"change", "_change", "add", "held", "archive", "_close"}
SENTENCES = {"fault": "7.", "finding.explanation": "7.", "advice": ""}
ENGLISH = re.compile(r"\b[A-Za-z]{2,} [a-z]+ [a-z]{2,}\b")


def spelled(node):
    """A string of the source, with a stand-in for each value."""
    if isinstance(node, ast.FormattedValue):
        value = ast.unparse(node.value)
        return "forgotten" if re.search("status$|fate|what", value) else SENTENCES.get(value, "7")
    if isinstance(node, ast.JoinedStr):
        return "".join(map(spelled, node.values))
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def messages():
    """The errors that are raised, and the reasons that are written to the history."""
    for path in (path for part in ("core", "indexing", "memory", "learning") for path in (ROOT / part).rglob("*.py")):
        is_reached = any(map(path.match, REACHED))
        if not is_reached and not re.search(r"writer\.|\.archive\(", path.read_text("utf-8")):
            continue
        for call in (node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Call)):
            name = getattr(call.func, "id", None) or getattr(call.func, "attr", "")
            if name in GIVE_REASONS or (is_reached and name.endswith("Error")):
                yield from filter(ENGLISH.search, map(spelled, call.args))


@pytest.fixture
def page(visit, served):
    served.call("config_set", name="language", value="zh")
    return visit()


def english_in(texts):
    return [text for text in texts if ENGLISH.search(re.sub("`.*?`", "", text))]


def test_errors_and_reasons_are_in_chinese(page, remember, served):
    said = sorted(set(messages()))
    assert len(said) > 100 and "its time is up" in said
    translate = "async (all) => all.map((await import('./words.js')).said)"
    assert "\n".join(english_in(page.evaluate(translate, said))) == "", "zh-service.json lacks these."
    served.call("forget", id=(uid := remember("The ferry leaves at noon.")))
    attempt = """async ([operation, values]) => {
        const [{ call }, { explained }] = [await import("./service.js"), await import("./parts/notices.js")];
        return call(operation, values).then(() => "", explained);
    }"""
    for operation, values, cause in (
        ("config_set", {"name": "recall_max_chars", "value": "12"}, "不能小于 200。"),
        ("config_set", {"name": "recall_max_items", "value": "51"}, "不能大于 50。"),
        ("config_set", {"name": "llm_timeout_s", "value": "0"}, "必须大于 0。"),
        ("config_set", {"name": "recall_max_items", "value": "三"}, "整数"),
        ("config_set", {"name": "llm_timeout_s", "value": "高"}, "数字"),
        ("config_set", {"name": "llm_url", "value": "localhost"}, "开头"),
        ("config_set", {"name": "encoder", "value": "./nowhere"}, "不是含有模型的文件夹"),
        ("config_set", {"name": "channels", "value": []}, "不能为空"),
        ("remember", {"text": " ", "importance": 2}, "不能为空"),
        ("remember", {"text": "x", "tags": ["x" * 5000]}, "上限"),
        ("remember", {"text": "x", "expires": "明天"}, "日期无效"),
        ("correct", {"id": uid, "text": "It leaves at one."}, "“已遗忘”，无法更正"),
    ):
        shown = page.evaluate(attempt, [operation, values])
        assert cause in shown and english_in([shown]) == []


def test_a_history_a_proposal_and_a_learning_report_are_in_chinese(page, visit, served, project):
    uid = served.call("remember", text="渡轮中午开。", project=project, source="cli")["id"]
    served.call("rollback", run=served.call("history", id=served.call("pin", id=uid)["id"])[0]["run"])
    served.call("forget", id=uid, author="agent", reason="过时了")
    expect(visit(f"record/{uid}").locator(".history")).to_contain_text("命令行")
    shown = [page.locator(".history").inner_text().replace("HTTP", ""), visit("review").locator(".item").inner_text()]
    for name, value in (("llm_provider", "openai"), ("llm_interval_s", 0)):
        served.call("config_set", name=name, value=value)
    turns = [{"role": "user", "text": "From now on, always book the ferry a week ahead."}]
    served.call("capture", session="ferry", turns=turns, project=project)
    served.call("evolve", depth="review")
    click(visit("activity"), "学习报告")
    expect(page.locator(".event").first).to_contain_text("必须同时设置 llm_url 和 llm_model")
    assert "撤销第" in shown[0] and "过时了" in shown[1] and not re.findall("[a-z]{2,}", "".join(shown))
