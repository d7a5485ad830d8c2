"""Processes started one by one, and a browser's way of sending a form."""

import re
import subprocess
import sys
from contextlib import ExitStack

import httpx

from tests.instance import ROOT
from tests.support import eventually


class Processes(ExitStack):
    """Stops what it started."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.started = folder, []

    def start(self, command, env):
        log = self.folder / f"process-{len(self.started)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                list(map(str, command)),
                env={**env, "PYTHONPATH": str(ROOT)},
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        process.log = log
        self.started.append(process)
        self.callback(stop, process)
        return process

    def alone(self, name, env, *arguments):
        return self.start([sys.executable, "-P", "-m", f"contextsite.process.{name}", *arguments], env)

    def wait_for(self, url, **options):
        def answers():
            for process in self.started:
                assert not process.poll(), process.log.read_text()
            try:
                return httpx.get(f"{url}/healthz", **options).status_code == 200
            except httpx.TransportError:
                return False

        eventually(answers, 180)


def stop(process):
    process.terminate()
    return process.wait(60)


def client_at(address, url, **transport):
    """A client whose connections come from that loopback address."""
    return httpx.Client(base_url=url, transport=httpx.HTTPTransport(local_address=address, **transport), timeout=60)


def send_form(client, path, headers=None, **fields):
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', client.get(path).text)[1]
    origin = {"Origin": str(client.base_url).rstrip("/")}
    return client.post(path, data={"csrfmiddlewaretoken": token, **fields}, headers=origin | (headers or {}))


def forged(address):
    return {"X-Forwarded-For": address, "X_Forwarded_For": address, "X-Real-IP": address, "Forwarded": f"for={address}"}
