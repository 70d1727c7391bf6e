import http.client
import json
import random
import stat
import subprocess
import sys
from urllib.request import urlopen

import jsonschema
import pytest

from harkback.service import client
from harkback.service.operations import OPERATIONS
from harkback.service.web.app import MOST_BODY_BYTES


@pytest.fixture
def ask(shared_service):
    def send(method, path, body=None, token=client.OWNER_TOKEN, **headers):
        if token:
            headers.setdefault("Authorization", f"Bearer {client.read(str(shared_service.home), token)}")
        connection = http.client.HTTPConnection("127.0.0.1", shared_service.port, timeout=60)
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        answer = response.status, response.read().decode()
        connection.close()
        return answer

    return send


def test_every_operation_is_described_and_an_answer_fits_its_schema(ask, shared_service):
    described = json.loads(ask("GET", "/openapi.json", token=None)[1])
    assert {f"/v1/{name}" for name in OPERATIONS} <= described["paths"].keys()
    shared_service.call("remember", text="The kiln fires at 1200 degrees.", project="kiln")
    hits = shared_service.call("search", query="kiln", project="kiln")
    schema = described["paths"]["/v1/search"]["post"]["responses"]["200"]["content"]["application/json"]["schema"]
    assert hits
    jsonschema.validate(hits, schema | {"components": described["components"]})


def test_nothing_of_the_store_is_had_without_the_token(ask):
    for path in ("/v1/status", "/adapter/tool", "/mcp", "/stop", "/metrics", "/nowhere"):
        assert ask("POST", path, token=None)[0] == 401
        assert ask("POST", path, Authorization="Bearer é")[0] == 401
    assert ask("GET", "/health", token=None)[0] == 200


def test_the_adapters_token_reaches_no_operation(ask):
    for path in (*(f"/v1/{name}" for name in OPERATIONS), "/stop", "/metrics"):
        assert ask("POST", path, token=client.ADAPTER_TOKEN)[0] == 403
    assert ask("POST", "/adapter/../v1/status", token=client.ADAPTER_TOKEN)[0] == 404


def test_a_foreign_host_or_origin_is_refused(ask, shared_service):
    port = shared_service.port
    for headers in ({"Host": f"shop.test:{port}"}, {"Origin": "http://localhost:1"}, {"Origin": "null"}):
        assert ask("POST", "/v1/status", **headers)[0] == 403
    assert ask("POST", "/v1/status", Host=f"localhost:{port}", Origin=f"http://localhost:{port}")[0] == 200


@pytest.mark.parametrize(
    ("path", "body", "status", "said"),
    [
        ("search", b'{"query": "x", "limit": 0}', 422, "limit"),
        ("search", b"{}", 422, "query"),
        ("search", b'{"query": "x", "vector": [NaN]}', 422, "vector"),
        ("search", b'{"query": "x", "\\ud83d": 1}', 422, ""),
        ("search", b"[1]", 422, "dictionary"),
        ("search", b"{", 400, "JSON"),
        ("search", b'"\xff"', 400, "UTF-8"),
        pytest.param("search", b"[" * 100_000, 400, "JSON", id="deep"),
        ("search", b'{"query": "x", "project": "."}', 422, "project"),
        ("remember", b'{"text": "x", "project": "src/shop"}', 422, "absolute"),
        ("remember_many", b'{"memories": [{"text": "x", "project": "./shop"}]}', 422, "project"),
        ("restore", b'{"path": "old.db"}', 422, "absolute"),
        ("get", b'{"id": "none"}', 404, "none"),
        ("nothing", b"{}", 404, "/v1/nothing"),
    ],
)
def test_a_bad_request_gets_a_4xx_that_names_the_fault(ask, path, body, status, said):
    got, answer = ask("POST", f"/v1/{path}", body)
    assert got == status and said in json.loads(answer)["message"]


def test_a_body_is_limited_however_it_is_sent(ask):
    assert ask("POST", "/v1/search", b" " * (MOST_BODY_BYTES + 1))[0] == 413
    assert ask("POST", "/v1/search", iter([b" " * MOST_BODY_BYTES, b" "]))[0] == 413


def test_metrics_count_requests_and_records(ask, shared_service):
    shared_service.call("remember", text="The meter runs.", project="meter")
    page = ask("GET", "/metrics")[1]
    assert 'harkback_request_seconds_count{path="/v1/remember",status="200"}' in page
    assert 'harkback_records{status="active"}' in page


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes.")
def test_the_services_files_are_the_owners_alone(shared_service):
    for name in (client.OWNER_TOKEN, client.ADAPTER_TOKEN, client.ADDRESS, client.LOG):
        assert stat.S_IMODE((shared_service.home / name).stat().st_mode) == 0o600


def test_the_cli_asks_the_service_and_loads_nothing_heavy(shared_service, tmp_path, cli):
    shared_service.call("remember", text="The otter index is rebuilt weekly.", project=str(tmp_path))
    command = [sys.executable, "-X", "importtime", "-m", "harkback", "search", "otter"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert "rebuilt weekly" in done.stdout and "numpy" not in done.stderr and "pydantic" not in done.stderr
    assert "No record has the id 'none'" in cli("show", "none", check=False).stderr


def test_a_commands_own_variables_hold_while_the_service_is_up(shared_service, tmp_path, cli):
    shared_service.call("remember", text="Be brief.", kind="preference", project=str(tmp_path))
    assert "Be brief." in cli("profile").stdout
    assert cli("profile", env={"HARKBACK_ENABLED": "false"}).stdout == ""


def test_no_junk_in_any_field_gives_a_5xx(service):
    """Operations that name files are left out, as junk would be taken as a place to write."""
    uid = service.call("remember", text="The kiln fires at 1200 degrees.", project="kiln")["id"]
    junk = [
        None,
        True,
        -1,
        1,
        10**30,
        1e308,
        "",
        " ",
        "kiln",
        "\ud83d\x00",
        "9999-12-31",
        uid,
        [],
        [uid],
        [[]],
        {"a": {}},
    ]
    chance = random.Random(0)
    for name, operation in OPERATIONS.items():
        fields = operation.request.model_fields
        for _ in range(0 if "path" in fields else 3 * len(fields)):
            values = {field: chance.choice(["kiln", uid]) for field, info in fields.items() if info.is_required()}
            values[chance.choice(list(fields))] = chance.choice(junk)
            assert service.post(f"/v1/{name}", values)[0] < 500, (name, values, service.log()[-600:])


def test_the_consoles_address_may_lack_its_last_slash(shared_service):
    with urlopen(f"http://127.0.0.1:{shared_service.port}/console") as page:
        assert page.url.endswith("/console/")
