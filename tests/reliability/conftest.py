import os
from pathlib import Path

import pytest
from service_fixtures import Service


@pytest.fixture
def long(request):
    return request.config.getoption("--long")


@pytest.fixture
def home():
    return Path(os.environ["HARKBACK_HOME"])


@pytest.fixture
def keyword_service(home, monkeypatch):
    """Variables override the settings file, so no request can make it fetch a model or call an LLM."""
    for name in ("ENCODER", "RERANKER", "LLM_PROVIDER"):
        monkeypatch.setenv(f"HARKBACK_{name}", "none")
    service = Service(home)
    try:
        yield service.start()
    finally:
        service.stop()
    assert "Traceback" not in service.log(), service.log()[-3000:]
