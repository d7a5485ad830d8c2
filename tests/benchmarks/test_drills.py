"""The drills are only as good as their count and their fence."""

import os
import subprocess
import sys
import time
from collections import Counter
from urllib.parse import urlsplit

import pytest

from benchmarks.drills import servers
from benchmarks.drills.load import compare
from benchmarks.drills.stage import FENCE, ticks_arrive
from tests.fakes.parallel import FakeParallel


def test_the_count_finds_what_was_lost_and_what_was_doubled():
    assert compare("updates", "ab", Counter("abc")) == []
    assert compare("updates", "ab", Counter("acc")) == ["1 updates lost", "1 updates doubled"]


def test_a_fenced_process_reaches_only_the_listed_servers(tmp_path):
    with FakeParallel() as listed, FakeParallel() as unlisted:
        log, ports = tmp_path / "fence.log", [urlsplit(fake.url).port for fake in (listed, unlisted)]
        env = {**os.environ, "PYTHONPATH": str(FENCE), "DRILL_PORTS": str(ports[0]), "DRILL_FENCE_LOG": str(log)}
        programs = [f"import socket; socket.create_connection(('127.0.0.1', {port}))" for port in ports]
        ends = [subprocess.run([sys.executable, "-c", one], env=env, capture_output=True) for one in programs]
    assert [end.returncode for end in ends] == [0, 1] and log.read_text().count("refused") == 1


def test_an_ordinary_folder_is_never_filled(tmp_path, monkeypatch):
    monkeypatch.setattr(type(tmp_path), "open", lambda *_, **__: pytest.fail("It began to write."))
    with pytest.raises(RuntimeError, match="small_disk"), servers.filled(tmp_path):
        pass


def test_a_recovery_counts_only_once_ticks_arrive_again(instance):
    began = time.time()
    instance.start()
    assert ticks_arrive(instance, began)
    assert not ticks_arrive(instance, time.time() + 3600, seconds=0)  # An earlier tick does not count.
