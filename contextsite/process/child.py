"""What every child process does first."""

import logging.config
import os
import signal
import sys
import threading

from contextsite import environment, logs


def begin(*, with_django: bool = True) -> None:
    environment.load_dotenv()
    logging.config.dictConfig(logs.config())
    if os.environ.pop("CONTEXT_SUPERVISED", ""):
        threading.Thread(target=_stop_with_supervisor, daemon=True).start()
    if with_django:
        import django

        os.environ["DJANGO_SETTINGS_MODULE"] = "contextsite.settings"
        django.setup()


def _stop_with_supervisor() -> None:
    # Our standard input is a pipe from the supervisor, and ends even if that is killed outright.
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)
    threading.Event().wait(5)
    os._exit(1)
