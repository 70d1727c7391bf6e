import subprocess
import sys
import threading

import pytest

from harkback.core import threads


@pytest.mark.parametrize("free", [1, 2, 8])
def test_spread_does_each_item_once_and_keeps_the_order(free, monkeypatch):
    monkeypatch.setattr(threads, "free", lambda: free)
    done = []
    assert threads.spread(lambda item: done.append(item) or -item, range(500)) == [-item for item in range(500)]
    assert sorted(done) == list(range(500))


def test_spread_leaves_nothing_running_when_an_item_fails(monkeypatch):
    monkeypatch.setattr(threads, "free", lambda: 2)
    begun, ended = threading.Event(), threading.Event()

    def work(item):
        if item == 0:
            begun.wait(10)
            raise KeyError
        begun.set()
        ended.wait(0.05)
        ended.set()

    with pytest.raises(KeyError):
        threads.spread(work, [0, 1])
    assert ended.is_set()


def test_work_that_no_helper_has_begun_is_done_by_the_caller():
    release = threading.Event()
    held = [threads.aside(lambda: release.wait(10)) for _ in range(8)]
    assert threads.aside(threading.get_ident)() == threading.get_ident()
    release.set()
    assert all(result() for result in held)


def test_work_is_done_while_the_interpreter_shuts_down():
    code = (
        "import atexit; from harkback.core import threads; atexit.register(lambda: print(threads.aside(lambda: 7)()))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "7"
