"""A store on a disk that cannot be written, such as a snapshot, can still be read and copied."""

import os
import subprocess
import sys
import tarfile
from contextlib import contextmanager
from pathlib import Path

import pytest

import harkback

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="It needs POSIX permissions.")


@contextmanager
def read_only(folder):
    if os.geteuid():
        subprocess.run(["chmod", "-R", "u-w", folder], check=True)
    elif subprocess.run(["mount", "--bind", "-o", "ro", folder, folder], capture_output=True).returncode:
        pytest.skip("Root can write anywhere, and cannot mount here.")
    try:
        yield
    finally:
        subprocess.run(["chmod", "-R", "u+w", folder] if os.geteuid() else ["umount", "--lazy", folder], check=True)


@pytest.mark.parametrize("state", ["closed", "open", "old"])
def test_a_read_only_store_is_searched_exported_and_backed_up_and_refuses_writes(tmp_path, state):
    home = tmp_path / "store"
    if state == "old":
        with tarfile.open(Path(__file__).parent.parent / "fixtures/releases/0.2.0.tar.xz") as archive:
            archive.extractall(home, filter="data")
    else:
        writer = harkback.open(tmp_path / "live", encoder="none")
        writer.remember("The staging deploy needs the VPN.", project="shop")
        if state == "closed":
            writer.close()
        subprocess.run(["cp", "-r", writer.home, home], check=True)
        writer.close()
    with read_only(home), harkback.open(home, encoder="none") as store:
        assert "VPN" in store.search("staging deploy", project="shop")[0].text
        assert store.export([].append)
        copy = store.backup(tmp_path / "copy.db")
        for write in (lambda: store.remember("Lost on closing."), store.backup, store.pause_curator):
            with pytest.raises(harkback.HarkbackError, match="read-only"):
                write()
    assert harkback.restore(copy.path, tmp_path / "restored").records
