import http.client
import json
import sys
from contextlib import closing

import pytest

from harkback.service import client
from harkback.service.console import sign_in
from harkback.service.console.sign_in import Passes


@pytest.fixture
def ask(served):
    def send(method, path, **headers):
        with closing(http.client.HTTPConnection("127.0.0.1", served.port, timeout=60)) as connection:
            connection.request(method, path, None, {name.replace("_", "-"): value for name, value in headers.items()})
            response = connection.getresponse()
            return response.status, response.read(), response.headers

    return send


def test_the_printed_link_gives_a_token_that_reaches_the_operations_alone(served, cli, ask, tmp_path):
    link = cli("--home", served.home, "ui", "--no-browser").stdout.strip()
    address, code = link.split("#code=")
    assert address == f"http://127.0.0.1:{served.port}/console/"
    answer = json.loads(ask("POST", "/console/sign-in", X_Code=code)[1])
    assert answer["project"] == str(tmp_path.resolve())
    bearer = f"Bearer {answer['token']}"
    assert ask("POST", "/v1/status", Authorization=bearer)[0] == 200
    for path in ("/console-link", "/stop", "/adapter/tools", "/mcp"):
        assert ask("POST", path, Authorization=bearer)[0] == 401
    for path in (path for path in served.home.rglob("*") if path.is_file()):
        assert code.encode() not in path.read_bytes() and answer["token"].encode() not in path.read_bytes()


@pytest.mark.skipif(sys.platform == "win32", reason="The stand-in browser is a shell script.")
def test_the_browser_is_given_the_link_and_the_terminal_is_not(served, cli, tmp_path):
    (browser := tmp_path / "browser").write_text('#!/bin/sh\necho "$1" > opened\n')
    browser.chmod(0o700)
    done = cli("--home", served.home, "ui", env={"BROWSER": str(browser)})
    assert "#code=" in (tmp_path / "opened").read_text() and "#code=" not in done.stdout + done.stderr


def test_only_the_owner_gets_a_link(served, ask):
    assert ask("POST", "/console-link")[0] == 401
    assert served.post("/console-link", {}, client.ADAPTER_TOKEN)[0] == 403
    assert ask("POST", "/console/sign-in")[0] == ask("POST", "/console/sign-in", X_Code="é")[0] == 401


def test_only_the_consoles_own_files_are_served(ask):
    status, _, headers = ask("GET", "/console/")
    assert status == 200 and "default-src 'none'" in headers["Content-Security-Policy"]
    assert "unsafe" not in headers["Content-Security-Policy"]
    for path in ("/console/../site.py", "/console/%2e%2e/site.py", "/console/pages"):
        assert ask("GET", path)[0] == 404


def test_a_link_that_is_used_twice_signs_both_out():
    office = Passes()
    code = office.invite("shop").encode()
    token, project = office.redeem(code)
    assert project == "shop" and office.admits(token.encode()) and not office.admits(code)
    assert office.redeem(code) is None and not office.admits(token.encode())


def test_links_and_idle_tokens_expire():
    now = 0
    office = Passes(lambda: now)
    late, token = office.invite(None), office.redeem(office.invite(None).encode())[0].encode()
    now = sign_in.LINK_S
    assert office.redeem(late.encode()) is None
    for _ in range(3):
        assert office.admits(token)
        now += sign_in.IDLE_S - 1
    now += 1
    assert not office.admits(token)
