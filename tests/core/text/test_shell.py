import pytest
from hypothesis import given
from hypothesis import strategies as st

from harkback.core.text import shell


def read(line):
    return [(command.program, *command.arguments) for command in shell.commands(line)]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("A=1 B='x y' go test -o /dev/null 2>&1 | tail -3", [("go", "test", "-o", "/dev/null"), ("tail", "-3")]),
        ('git commit -m "a && b; c" && git push', [("git", "commit", "-m", "a && b; c"), ("git", "push")]),
        ("cat > f <<EOF && make\nrm -rf x\nEOF\nls", [("cat",), ("make",), ("ls",)]),
        ("sudo -u app uv run --with x .venv/bin/pytest 'a b.py'", [("pytest", "a b.py")]),
        ("(cd web; make 2>log test) # rm", [("cd", "web"), ("make", "test")]),
        ('for f in $(ls); do rm "$f"; done', [("rm", "$f")]),
        ("if [ -f x ]; then make \\\n all; fi", [("make", "all")]),
        (r"C:\Python\python.exe -m pytest tests\a.py", [("pytest", r"tests\a.py")]),
        ("env; A=1; export B=2; echo 日志", [("env",), ("",), ("export", "B=2"), ("echo", "日志")]),
        ("", []),
    ],
)
def test_a_line_gives_its_programs_and_their_arguments(line, expected):
    assert read(line) == expected


def test_operators_and_redirections_belong_to_the_command_before_them():
    found = shell.commands("a | b && c 2>&1 >> log | d || e")
    assert [command.then for command in found] == ["|", "&&", "|", "||", ""]
    assert [command.redirects for command in found] == [(), (), (("2>&", "1"), (">>", "log")), (), ()]


def test_a_line_that_is_no_valid_shell_says_so():
    assert [command.garbled for command in shell.commands('make && echo "a')] == [True, True]
    assert not shell.commands("make")[0].garbled


@given(st.text(alphabet="ab-/\\'\"`$(){}[]<>&|;=#\n\x00 2错\ud800"))
def test_any_text_can_be_read(text):
    assert all(isinstance(word, str) for command in read(text) for word in command)


@pytest.mark.parametrize("piece", ["a ", "a;", "( ", "$(", "<<a\n", "a <<b ", "env A=1 ", "sudo -n "])
def test_a_huge_line_ends(piece):
    assert len(read(piece * 20_000)) <= 8_000
