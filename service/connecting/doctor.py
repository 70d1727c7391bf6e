"""`harkback doctor` for the hosts: a real event through each adapter, as it is installed."""

import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from harkback.core.hosts import HOSTS
from harkback.memory.admin.health import Check
from harkback.service import client
from harkback.service.connecting.hosts import connected
from harkback.service.connecting.probe import PATIENCE_S, MendedOtherwiseError, Probe
from harkback.service.hosts.sessions import PROBE
from harkback.store import Store


def checks(store: Store) -> Iterator[Check]:
    home = str(store.home)
    hosts = connected(store)
    if not hosts:
        yield Check("hosts", True, f"None is connected. `harkback connect HOST` takes {', '.join(HOSTS)}.")
        return
    yield _checked("service", f"See {store.home / client.LOG}, or run `harkback serve`.", partial(_service, home))
    for found in hosts:
        host = found.host
        where = f" with {host.variable} set to {found.folder}" if found.place.chosen else ""
        for name, probe in found.probes(home).items():
            yield _checked(f"{host.name} {name}", f"Run `harkback connect {host.name}`{where}.", probe)
    if not store.settings.enabled:
        yield Check("switch", False, "Memory is switched off. `harkback config set enabled true` turns it on.")


def _checked(name: str, mend: str, probe: Probe) -> Check:
    try:
        return Check(name, True, probe())
    except MendedOtherwiseError as error:
        return Check(name, False, str(error))
    except (ValueError, OSError, subprocess.SubprocessError) as error:
        return Check(name, False, f"{str(error).rstrip('. ')}. {mend}")


def _service(home: str) -> str:
    if not client.is_starting(home):
        # An earlier failure must not keep this attempt from being made.
        Path(home, client.STARTING).unlink(missing_ok=True)
    deadline = time.time() + PATIENCE_S
    try:
        with closing(client.reach(home, deadline)) as link:
            _probe(link, deadline)
    except OSError:
        last = "".join(Path(home, client.LOG).read_text("utf-8", "replace").strip().splitlines()[-1:])
        raise ValueError(f"It does not answer. Its last words: {last or 'none'}") from None
    return f"Version {link.version} answers at http://127.0.0.1:{link.port} (process {link.pid})."


def _probe(link: client.Link, deadline: float) -> None:
    status, body = link.post(
        "/adapter/dsh", json.dumps({"header": {"id": PROBE}}).encode(), client.ADAPTER_TOKEN, deadline
    )
    if status != 200:
        raise ValueError(json.loads(body)["message"])
