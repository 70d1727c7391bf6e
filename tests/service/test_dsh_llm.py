"""Learning on the service's schedule, with the real DeepSeek Harness lending its model."""

import json

from service_fixtures import eventually

SAID = "The invoices table is append-only because auditors read it."


class Patient(list):
    """A script that goes on working until the service has learned something, so that the host stays up."""

    def __init__(self, learned):
        self.learned, self.steps = learned, iter([("read", {"file_path": "a.txt"})] * 2)

    def __bool__(self):
        return True

    def pop(self, _):
        return next(self.steps, None) or (eventually(self.learned) and "Noted.")


def test_hosts_model_extracts_what_the_rules_miss(dsh, llm, service, tmp_path):
    def learned():
        return service.call("list", project=str(tmp_path), kinds=["fact"])

    def aside(request):
        asked.append(json.dumps(request))
        return json.dumps({"memories": [{"kind": "fact", "text": SAID, "turns": [1]}]})

    (service.home / "config.toml").write_text('encoder = "none"\nllm_provider = "host"\nreview_every_turns = 1\n')
    asked, llm.aside, llm.script = [], aside, Patient(learned)
    dsh(SAID)
    assert [(memory["text"], memory["extracted"]) for memory in learned()] == [(SAID, "llm")]
    assert len(asked) == 1 and SAID in asked[0]
