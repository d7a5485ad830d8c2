import errno
import os
import socket
import sys
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.core.management.base import BaseCommand
from django.db import connections

from contextsite import config, database, environment
from contextsite.errors import BadSetting
from contextsite.identity import accounts, links
from contextsite.process import instance, supervisor

EVERYWHERE = ("0.0.0.0", "::")


class Command(BaseCommand):
    help = "Migrate, then run the web server, the worker and beat."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--demo", action="store_true", help="Open a fictional week in a separate data folder.")

    def handle(self, *args: Any, host: str, port: int, demo: bool, **options: Any) -> None:
        _check_port(host, port)
        instance.claim(settings.CONTEXT_HOME)
        _check_redis()
        database.migrate()
        config.check_all()
        if demo:
            call_command("seed_demo")
        shown = "127.0.0.1" if host in EVERYWHERE else f"[{host}]" if ":" in host else host
        (settings.CONTEXT_HOME / "address").write_text(f"http://{shown}:{port}")
        os.environ.update(
            CONTEXT_GREETING=_greeting(host),
            CONTEXT_BIND_HOST="" if host in EVERYWHERE else host,
            CONTEXT_HOME=str(settings.CONTEXT_HOME),
        )
        if "site-packages" not in settings.PACKAGE_DIR.parts:
            # A checkout runs its own code, whether or not it is installed.
            paths = [str(settings.PACKAGE_DIR.parent), environment.read("PYTHONPATH")]
            os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
        connections.close_all()
        if sys.platform == "win32":
            supervisor.supervise(host, str(port))
        else:
            sys.stdout.flush()
            # Replacing this process gives back the memory that Django took.
            os.execv(sys.executable, [sys.executable, "-P", "-m", supervisor.__name__, host, str(port)])


def _greeting(host: str) -> str:
    url = environment.site_url()
    lines = [f"Context is running at {url}"]
    if accounts.owner().has_usable_password():
        lines.append("  Forgot your password? Run: contextsite login_link")
    else:
        lines.append(f"  Sign in with this one-time link: {links.owner_link()}")
    lines += [f"  Guests leave updates at {url}/leave/", f"  Your data is in {settings.CONTEXT_HOME}"]
    if host in EVERYWHERE and not settings.CONTEXT_URL:
        lines.append("  To reach it from another machine, set CONTEXT_URL to the address that you will use.")
    return "\n".join(lines)


def _check_port(host: str, port: int) -> None:
    if not 0 < port < 65536:
        raise BadSetting("--port must be from 1 to 65535.")
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise BadSetting(f"Port {port} is already in use. Stop what holds it, or pass another --port.") from None
        raise BadSetting(f"Cannot listen on {host} port {port}: {error.strerror}.") from None


def _check_redis() -> None:
    if settings.REDIS_URL:
        import redis

        try:
            redis.Redis.from_url(settings.REDIS_URL, socket_connect_timeout=3, socket_timeout=3).ping()
        except (redis.RedisError, ValueError) as error:
            raise BadSetting(f"Cannot reach Redis at REDIS_URL: {error}") from None
