import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harkback.learning.experiences import error_lines, shell

SAME = [
    ("/bin/bash: line 1: pytest: command not found", "zsh: command not found: pytest"),
    (
        "src/a.ts(12,3): error TS2307: Cannot find module 'zod'.",
        "lib/deep/b.ts(140,19): error TS2307: Cannot find module 'zod'.",
    ),
    (
        "a.c:3:10: fatal error: zlib.h: No such file or directory\nmake: *** [Makefile:4: a.o] Error 1",
        "/ci/b.c:71:1: fatal error: zlib.h: No such file or directory\nmake[2]: *** [Makefile:9: b.o] Error 1",
    ),
    (
        "2026-01-04T10:00:01Z ERROR: lock /tmp/run-1/x.lock is held by pid 4411 after 1.2s",
        "2026-03-09T23:59:59Z ERROR: lock /var/tmp/b/y.lock is held by pid 97 after 310ms",
    ),
    (
        "[10:00:01] Error: connect ECONNREFUSED 127.0.0.1:5432\n    at TCP.done (node:net:1555:16)",
        "[23:12:44] Error: connect ECONNREFUSED 127.0.0.1:5432\n    at TCP.done (node:net:1607:9)",
    ),
    (
        "FileNotFoundError: [Errno 2] No such file or directory: '/home/a/shop/.env'",
        "E   FileNotFoundError: [Errno 2] No such file or directory: 'C:\\Users\\b\\shop\\.env'",
    ),
    (
        "ImportError: cannot import name 'x' from 'y' (/home/a/My Projects/y.py)",
        "ImportError: cannot import name 'x' from 'y' (/srv/y.py)",
    ),
    ("错误：无法打开 /home/a/数据.db，第 3 行", "错误：无法打开 /srv/b/数据.db，第 41 行"),
    ("main.go:12:2: no required module provides package x", "cmd/a/run.go:7:9: no required module provides package x"),
]
DIFFERENT = [
    ("ModuleNotFoundError: No module named 'yaml'", "ModuleNotFoundError: No module named 'requests'"),
    ("Error: Cannot find module '@a/core'", "Error: Cannot find module '@b/core'"),
    ("Error: connect ECONNREFUSED 127.0.0.1:5432", "Error: connect ECONNREFUSED 127.0.0.1:6379"),
    ("Error: request failed with status code 403", "Error: request failed with status code 500"),
    ("cp: /a/.env: No such file or directory", "cp: /a/schema.sql: No such file or directory"),
    ("a.ts(1,1): error TS2307: Wrong.", "a.ts(1,1): error TS2345: Wrong."),
    ("Sphinx error:\nroot file not found", "Sphinx error:\nthe builder is not registered"),
    ("ERROR:\nThe file exists.", "ERROR:\nThe text was not found."),
    ("cc: no rule\nmake: *** [all] Error 1", "ld: cannot find -lz\nmake: *** [all] Error 1"),
    (
        "npm ERR! code ERESOLVE\nnpm ERR! ERESOLVE unable to resolve dependency tree",
        "npm ERR! code E404\nnpm ERR! 404 Not Found - GET https://registry.example/x",
    ),
    (
        "error: linking with `cc` failed: exit status: 1\n  = note: /usr/bin/ld: cannot find -lssl",
        "error: linking with `cc` failed: exit status: 1\n  = note: /usr/bin/ld: cannot find -lpq",
    ),
]


@pytest.mark.parametrize(("one", "other"), SAME)
def test_an_error_is_the_same_wherever_and_whenever_it_happens(one, other):
    assert error_lines.error_line(one) == error_lines.error_line(other) != ""


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_different_errors_stay_apart(one, other):
    assert error_lines.error_line(one) != error_lines.error_line(other)


def test_of_chained_exceptions_the_last_counts():
    output = "Traceback (most recent call last):\nKeyError: 'a'\n\nDuring handling…\nRuntimeError: DB_URL is not set"
    assert error_lines.error_line(output) == "RuntimeError: DB_URL is not set"


@pytest.mark.parametrize(
    "command",
    [
        "ls -la",
        "cd a && cat b | grep c",
        "git status",
        "git -C x log -3",
        "sed -n 1,9p a",
        "node --version",
        "pip list",
    ],
)
def test_looking_around_is_no_action(command):
    assert shell.actions(command) == ()


@pytest.mark.parametrize(
    "command", ["sed -i s/a/b/ c", "echo A=1 >> .env", "find . -name '*.pyc' -delete", "ls && make", "pytest -v"]
)
def test_what_changes_or_runs_something_is_an_action(command):
    assert len(shell.actions(command)) == 1


@given(st.text(alphabet="ab/\\.:'\"`$()<>&|;=\n 1错"))
def test_any_text_gives_one_short_line(text):
    for line in (error_lines.error_line(f"Error: {text}"), shell.short(text)):
        assert len(line) <= 200
        assert "\n" not in line


@pytest.mark.parametrize("piece", ["a", "/a", "a.", "1", " ", '"', "<<a\n", "A=1 ", "( ", "sudo ", "\\"])
def test_repetitive_text_does_not_hang(piece):
    start = time.process_time()
    error_lines.error_line(f"error: {piece * 2000}")
    shell.short(f"git {piece * 2000}")
    shell.short(piece * 2000)
    assert time.process_time() - start < 2
