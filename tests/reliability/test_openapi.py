"""Schemathesis makes requests from the service's own description of itself."""

from collections import Counter

import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode

from harkback.service import client

PLACES = {"path", "project", "cwd", "logs", "transcript_path", "agent_transcript_path"}


def confined(value, folder, key=None):
    """Whatever the service could take for a path is moved into the scratch folder."""
    if isinstance(value, dict):
        return {name: confined(item, folder, name) for name, item in value.items()}
    if isinstance(value, list):
        return [confined(item, folder, key) for item in value]
    if key in PLACES and isinstance(value, str) and value:
        return f"{folder}/x{value.replace('/', '_')}"
    return value


def test_no_generated_request_gives_a_5xx(keyword_service, home, tmp_path, long, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    keyword_service.call("remember", text="The kiln is fired with oak.")
    schema = schemathesis.openapi.from_url(f"http://127.0.0.1:{keyword_service.port}/openapi.json")
    headers = {"Authorization": f"Bearer {client.read(str(home), client.OWNER_TOKEN)}"}
    operations = [result.ok() for result in schema.get_all_operations()]
    statuses = Counter()

    def send(case):
        case.body = confined(case.body, tmp_path)
        response = case.call(headers=headers)
        statuses[response.status_code] += 1
        assert response.status_code < 500, (case.path, case.body, response.text, keyword_service.log()[-1500:])

    chosen = operations if long else operations[::8]
    for operation in chosen:
        for mode in GenerationMode:
            limits = settings(
                max_examples=12 if long else 4, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
            )
            limits(given(case=operation.as_strategy(generation_mode=mode))(send))()
    assert statuses[200] > len(chosen) < statuses[422]
    print(f"{len(chosen)} operations, {statuses.total():,} requests: {dict(sorted(statuses.items()))}")
