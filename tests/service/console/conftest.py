import os
from contextlib import ExitStack

import pytest
from service_fixtures import Service

from harkback.benchmarks.speed.console import chromium
from harkback.core.errors import InputError
from harkback.service.cli.ui import invite


@pytest.fixture(scope="module")
def browser():
    """One module has it, as Playwright keeps an event loop running that other tests' own would collide with."""
    with ExitStack() as stack:
        try:
            launched = stack.enter_context(chromium())
        except InputError as error:
            (pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip)(str(error))
        yield launched


@pytest.fixture(scope="package")
def served(tmp_path_factory, encoder):
    """Each test keeps to a project of its own in this store."""
    service = Service(tmp_path_factory.mktemp("console") / "store")
    yield service.start()
    service.stop()
    assert "Traceback" not in service.log()


@pytest.fixture
def project(request):
    return request.node.name[:60]


@pytest.fixture
def remember(served, project):
    return lambda text, **more: served.call("remember", text=text, project=project, **more)["id"]


@pytest.fixture(scope="module")
def tab(browser):
    """One serves a whole module, as a new one takes as long as a test. With it come the faults of its scripts."""
    context = browser.new_context()
    context.set_default_timeout(20_000)
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("console", lambda said: said.type == "error" and "Failed to load" not in said.text and faults.append(said))
    return page, faults


@pytest.fixture
def visit(tab, served, project):
    """Signs in and opens a page. A script's error or a breach of the content security policy fails the test."""
    page, faults = tab
    faults.clear()
    page.set_viewport_size({"width": 1120, "height": 600})

    def open_page(address="search", *, project=project, service=served):
        if page.url == "about:blank":
            page.goto(invite(str(service.home), str(project))["link"])
            page.wait_for_function("() => document.querySelector('#prompt')")
        if not page.url.endswith(f"#/{address}"):
            page.evaluate(
                "to => new Promise(done => { addEventListener('hashchange', done); location.hash = to })",
                f"#/{address}",
            )
        page.wait_for_function("() => !document.querySelector('[aria-busy=true]')")
        return page

    yield open_page
    page.goto("about:blank")
    (served.home / "config.toml").unlink(missing_ok=True)
    assert faults == []
