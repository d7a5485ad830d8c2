"""Python loads this into every process of a drilled instance. They can then reach the drill's own servers only."""

import os
import socket
import sys

_PORTS = {int(port) for port in os.environ["DRILL_PORTS"].split(",")}
_HOSTS = (None, "127.0.0.1", b"127.0.0.1")


def _note(line: str) -> None:
    with open(os.environ["DRILL_FENCE_LOG"], "a") as log:
        log.write(f"{line}\n")


def _fence(event: str, arguments: tuple) -> None:
    if event in ("socket.connect", "socket.sendto") and arguments[0].family in (socket.AF_INET, socket.AF_INET6):
        allowed = arguments[1][0] in _HOSTS and arguments[1][1] in _PORTS
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        allowed = arguments[0] in _HOSTS
    else:
        return
    if not allowed:
        _note(f"refused {event}")
        raise ConnectionRefusedError("A drilled instance reaches only the drill's own servers.")


sys.addaudithook(_fence)
_note(f"fenced {os.getpid()}")
